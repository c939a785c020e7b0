/** A parsed file with positions in place of its keys and values. It holds no secret, and means nothing without the file. */
import type { ConfigNode } from "./ConfigNode.js"

/** A stretch of the file, two pieces in a row, or a character that the file only escapes. */
type Piece = readonly [start: number, end: number] | { readonly first: Piece; readonly rest: Piece } | string

export type Outline =
  | { readonly line: number; readonly text: Piece | null; readonly plain: boolean }
  | { readonly line: number; readonly items: ReadonlyArray<Outline> }
  | { readonly line: number; readonly keys: ReadonlyArray<Piece>; readonly values: ReadonlyArray<Outline> }

/** Each one searches the file. */
const mostPieces = 10_000

/** Absent for a file of too many pieces. */
export const outlineOf = (root: ConfigNode, source: string): Outline | undefined => {
  let pieces = 0
  const pieceOf = (text: string): Piece => {
    if (++pieces > mostPieces) return ""
    const start = source.indexOf(text)
    if (start !== -1) return [start, start + text.length]
    const half = text.length >> 1
    return half === 0 ? text : { first: pieceOf(text.slice(0, half)), rest: pieceOf(text.slice(half)) }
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
  const textOf = (piece: Piece): string =>
    typeof piece === "string"
      ? piece
      : "first" in piece
        ? textOf(piece.first) + textOf(piece.rest)
        : source.slice(piece[0], piece[1])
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
