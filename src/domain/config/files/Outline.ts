/** A parsed file with positions in place of its keys and values. It holds no secret, and means nothing without the file. */
import type { ConfigNode } from "./ConfigNode.js"

type Stretch = readonly [start: number, end: number]

/**
 * A stretch of the file, the digits of an escape in it, or two pieces in a row. A string is one space or control character
 * that the file has in another form, such as `\t`.
 */
type Piece = Stretch | { readonly hex: Stretch } | { readonly first: Piece; readonly rest: Piece } | string

export type Outline =
  | { readonly line: number; readonly text: Piece | null; readonly plain: boolean }
  | { readonly line: number; readonly items: ReadonlyArray<Outline> }
  | { readonly line: number; readonly keys: ReadonlyArray<Piece>; readonly values: ReadonlyArray<Outline> }

/** Each one searches the file. */
const mostPieces = 10_000

const characterOf = (hex: string): string => String.fromCodePoint(Math.min(Number.parseInt(hex, 16), 0x10ffff))

/** By the character that each stands for. Python writes all but ASCII this way, in passwords too. */
const escapesIn = (source: string): ReadonlyMap<string, Piece> =>
  new Map(
    Array.from(source.matchAll(/\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/g), ({ 0: written, index }) => [
      characterOf(written.slice(2)),
      { hex: [index + 2, index + written.length] }
    ])
  )

/** Near the middle. A surrogate pair is split only when it stands alone. */
const halfOf = (text: string): number => {
  const half = text.length >> 1
  return text.length > 2 && (text.codePointAt(half - 1) ?? 0) > 0xffff ? half + 1 : half
}

/** Absent for a file of too many pieces. */
export const outlineOf = (root: ConfigNode, source: string): Outline | undefined => {
  const escapes = escapesIn(source)
  let pieces = 0
  const pieceOf = (text: string): Piece => {
    if (++pieces > mostPieces) return ""
    const start = source.indexOf(text)
    if (start !== -1) return [start, start + text.length]
    const half = halfOf(text)
    return (
      escapes.get(text) ??
      (half === 0 ? text : { first: pieceOf(text.slice(0, half)), rest: pieceOf(text.slice(half)) })
    )
  }
  const outline = (node: ConfigNode): Outline => {
    const { line } = node
    if (node.kind === "scalar") return { line, text: node.text === null ? null : pieceOf(node.text), plain: node.plain }
    if (node.kind === "list") return { line, items: node.items.map(outline) }
    return { line, keys: Array.from(node.entries.keys(), pieceOf), values: Array.from(node.entries.values(), outline) }
  }
  const whole = outline(root)
  return pieces > mostPieces ? undefined : whole
}

/** The tree that `outlineOf` was given, if `source` is the same. */
export const fillOutline = (root: Outline, source: string): ConfigNode => {
  const textOf = (piece: Piece): string => {
    if (typeof piece === "string") return piece
    if ("hex" in piece) return characterOf(textOf(piece.hex))
    return "first" in piece ? textOf(piece.first) + textOf(piece.rest) : source.slice(piece[0], piece[1])
  }
  const fill = (outline: Outline): ConfigNode => {
    const { line } = outline
    if ("text" in outline)
      return { kind: "scalar", line, plain: outline.plain, text: outline.text === null ? null : textOf(outline.text) }
    if ("items" in outline) return { kind: "list", line, items: outline.items.map(fill) }
    const entries = new Map<string, ConfigNode>()
    outline.values.forEach((value, at) => {
      entries.set(textOf(outline.keys[at] ?? ""), fill(value))
    })
    return { kind: "map", line, entries }
  }
  return fill(root)
}
