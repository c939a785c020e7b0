/**
 * Edits YAML by splicing its text, so that comments, order, quoting and spacing elsewhere stay as they are. `yaml` only
 * finds the places, because its Document API rewrites indentation, spacing and line endings, and its CST API can set a
 * scalar but not add or remove a key.
 */
import type { Pair, ParsedNode, YAMLMap } from "yaml"
import { isAlias, isMap, isScalar, isSeq } from "yaml"
import { lineEndingOf } from "../../text/encoding.js"
import type { ConfigNode } from "./ConfigNode.js"
import { booleanOf } from "./ConfigNode.js"
import { parseSyntax } from "./parseYaml.js"

type Entry = Pair<ParsedNode, ParsedNode | null>

/** The canonical spelling of a dotted key, so that `Terminal.Backend` in a file is found as `terminal.backend`. */
type Spelling = (key: string) => string

/** Text that YAML 1.1 and 1.2 both read as this same text when it has no quotes, in a list too. */
const isSafePlain = (text: string): boolean =>
  /^[\p{L}/_~][\p{L}\p{N}_./@+=:~-]*$/u.test(text) &&
  !text.endsWith(":") &&
  !/^(y|n|yes|no|on|off|true|false|null|~)$/i.test(text)

const renderText = (text: string): string =>
  isSafePlain(text)
    ? text
    : JSON.stringify(text).replace(
        /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
        (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`
      )

/** One line of YAML. A plain scalar that looks like a number or a boolean is written as one. */
const render = (node: ConfigNode): string => {
  if (node.kind === "list") return `[${node.items.map(render).join(", ")}]`
  if (node.kind === "map") {
    return `{${Array.from(node.entries, ([key, item]) => `${renderText(key)}: ${render(item)}`).join(", ")}}`
  }
  if (node.text === null) return "null"
  const typed =
    node.plain && (booleanOf(node.text) !== undefined || /^-?(0|[1-9]\d*)(\.\d*[1-9]|\.0)?$/.test(node.text))
  return typed ? node.text : renderText(node.text)
}

const flowEntry = ([head = "", ...rest]: ReadonlyArray<string>, value: string): string =>
  `${renderText(head)}: ${rest.length === 0 ? value : `{${flowEntry(rest, value)}}`}`

const blockLines = (path: ReadonlyArray<string>, value: string, indent: number): Array<string> =>
  path.map(
    (key, depth) =>
      `${" ".repeat(indent + 2 * depth)}${renderText(key)}:${depth === path.length - 1 ? ` ${value}` : ""}`
  )

const lineStart = (text: string, at: number): number =>
  at === 0 ? 0 : Math.max(text.lastIndexOf("\n", at - 1), text.lastIndexOf("\r", at - 1)) + 1

const lineStop = (text: string, at: number): number => at + text.slice(at).search(/[\r\n]|$/)

const splice = (text: string, start: number, end: number, insert: string): string =>
  text.slice(0, start) + insert + text.slice(end)

/** Where a node's own text ends, before trailing comments and blank lines. */
const contentEnd = (text: string, node: ParsedNode): number => {
  if (!isScalar(node) && !isAlias(node) && !node.flow) {
    const last = node.items.at(-1)
    if (last !== undefined) return "key" in last ? entryEnd(text, last) : contentEnd(text, last)
  }
  const written = text.slice(0, node.range[1])
  // In a `|+` block the blank lines at the end are part of the value.
  const keepsBlankLines = /^[|>]\d?\+/.test(text.slice(node.range[0], node.range[0] + 3))
  return (keepsBlankLines ? written.replace(/(\r\n|\n|\r)$/, "") : written.trimEnd()).length
}

const entryEnd = (text: string, entry: Entry): number => contentEnd(text, entry.value ?? entry.key)

const isEmpty = (node: ParsedNode | null): boolean => node === null || node.range[0] === node.range[1]

const afterColon = (text: string, entry: Entry): number => text.indexOf(":", entry.key.range[1]) + 1

interface Located {
  /** The deepest map on the way to the key. */
  readonly map: YAMLMap.Parsed
  /** Its entry on the way to the key, if it has one. */
  readonly entry: Entry | undefined
  /** What is left of the key below `entry`, or below `map` when there is no entry. */
  readonly rest: ReadonlyArray<string>
}

/** A key may be spelt nested, dotted or both, so each entry on the way is tried and an exact find is preferred. */
const locate = (map: YAMLMap.Parsed, prefix: string, key: string, spelling: Spelling): Located => {
  let best: Located = { map, entry: undefined, rest: key.slice(prefix.length).split(".") }
  for (const entry of map.items) {
    if (!isScalar(entry.key)) continue
    const here = spelling(`${prefix}${String(entry.key.value)}`)
    if (here === key) return { map, entry, rest: [] }
    if (!key.startsWith(`${here}.`)) continue
    const found = isMap(entry.value)
      ? locate(entry.value, `${here}.`, key, spelling)
      : { map, entry, rest: key.slice(here.length + 1).split(".") }
    if (found.rest.length < best.rest.length) best = found
  }
  return best
}

const replaceValue = (text: string, entry: Entry, value: string): string => {
  const old = entry.value
  const colon = afterColon(text, entry)
  if (old === null || isEmpty(old)) return splice(text, colon, colon, ` ${value}`)
  const end = contentEnd(text, old)
  if (lineStart(text, old.range[0]) <= colon) return splice(text, old.range[0], end, value)
  // The old value is a block below its key. What follows the colon (an anchor, a comment) stays.
  const stop = lineStop(text, colon)
  const comment = text.slice(colon, stop).search(/\s*#|\s*$/) + colon
  return splice(text, comment, end, ` ${value}${text.slice(comment, stop)}`)
}

const appendLines = (text: string, at: number, lines: ReadonlyArray<string>): string => {
  const stop = lineStop(text, at)
  return splice(text, stop, stop, lines.map((line) => lineEndingOf(text) + line).join(""))
}

const columnOf = (text: string, map: YAMLMap.Parsed): number => {
  const start = lineStart(text, map.items[0]?.key.range[0] ?? 0)
  return text.slice(start).search(/[^ ]/)
}

/** Turns a value that is not a map (nothing, an alias, or a scalar) into one that holds the new key. */
const growInto = (
  text: string,
  { map, rest }: Located,
  entry: Entry,
  value: string,
  kept: string | undefined
): string => {
  const old = entry.value
  const carried = isAlias(old) ? [`<<: *${old.source}`] : kept === undefined ? [] : [kept]
  if (map.flow) return replaceValue(text, entry, `{${[...carried, flowEntry(rest, value)].join(", ")}}`)
  const indent = columnOf(text, map) + 2
  const colon = afterColon(text, entry)
  const bare = old === null || isEmpty(old) ? text : splice(text, colon, contentEnd(text, old), "")
  const lines = [...carried.map((line) => " ".repeat(indent) + line), ...blockLines(rest, value, indent)]
  return appendLines(bare, colon, lines)
}

const withoutLines = (text: string, start: number, end: number): string => {
  const stop = lineStop(text, end)
  const next = stop + (/^(\r\n|\n|\r)/.exec(text.slice(stop))?.[0].length ?? 0)
  return splice(text, lineStart(text, start), next, "")
}

export interface YamlEdit {
  readonly key: string
  readonly spelling: Spelling
  /** For a section that may be written as one scalar (`model: x`), the key that the scalar stands for. */
  readonly shorthand?: string | undefined
}

/** `text` must parse. The caller checks the result, since an anchor can tie one value to another. */
export const setInYaml = (text: string, { key, spelling, shorthand }: YamlEdit, node: ConfigNode): string => {
  const value = render(node)
  const root = parseSyntax(text)
  if (!isMap(root)) {
    const ending = lineEndingOf(text)
    const rest = root === null ? text : splice(text, root.range[0], root.range[1], "")
    return `${rest}${/(^|[\r\n])$/.test(rest) ? "" : ending}${blockLines(key.split("."), value, 0).join(ending)}${ending}`
  }
  const found = locate(root, "", key, spelling)
  const { map, entry, rest } = found
  if (entry === undefined) {
    const last = map.items.at(-1)
    if (!map.flow) return appendLines(text, contentEnd(text, map), blockLines(rest, value, columnOf(text, map)))
    const at = last === undefined ? map.range[0] + 1 : entryEnd(text, last)
    return splice(text, at, at, `${last === undefined ? "" : ", "}${flowEntry(rest, value)}`)
  }
  if (rest.length === 0) return replaceValue(text, entry, value)
  if (shorthand === undefined || !isScalar(entry.value) || isEmpty(entry.value)) {
    return growInto(text, found, entry, value, undefined)
  }
  if (rest.join(".") === shorthand) return replaceValue(text, entry, value)
  return growInto(text, found, entry, value, `${shorthand}: ${text.slice(entry.value.range[0], entry.value.range[1])}`)
}

/** Adds an item to a list, in the list's own style. It gives nothing when the key has no list with items to follow. */
export const appendInYaml = (text: string, { key, spelling }: YamlEdit, item: ConfigNode): string | undefined => {
  const root = parseSyntax(text)
  const { entry, rest } = isMap(root) ? locate(root, "", key, spelling) : { entry: undefined, rest: [] }
  const list = entry?.value
  const last = isSeq(list) && rest.length === 0 ? list.items.at(-1) : undefined
  if (!isSeq(list) || last === undefined) return undefined
  const end = contentEnd(text, last)
  if (list.flow) return splice(text, end, end, `, ${render(item)}`)
  const indent = text.slice(lineStart(text, list.range[0])).search(/[^ ]/)
  return appendLines(text, end, [`${" ".repeat(indent)}- ${render(item)}`])
}

/** Removes an item's own lines, so that the others keep their comments. It gives nothing unless others remain in a block list. */
export const removeInYaml = (text: string, { key, spelling }: YamlEdit, item: ConfigNode): string | undefined => {
  const root = parseSyntax(text)
  const { entry, rest } = isMap(root) ? locate(root, "", key, spelling) : { entry: undefined, rest: [] }
  const list = entry?.value
  if (!isSeq(list) || list.flow || rest.length > 0 || item.kind !== "scalar") return undefined
  const going = list.items.filter((each) => isScalar(each) && each.value === item.text)
  if (going.length === 0 || going.length === list.items.length) return undefined
  return going.reduceRight((left, each) => withoutLines(left, each.range[0], contentEnd(text, each)), text)
}

/** Removes the item at `index` from a list that has others. The caller checks the result. */
export const removeItemInYaml = (text: string, { key, spelling }: YamlEdit, index: number): string => {
  const root = parseSyntax(text)
  const list = isMap(root) ? locate(root, "", key, spelling).entry?.value : undefined
  const item = isSeq(list) ? list.items[index] : undefined
  if (!isSeq(list) || item === undefined) return text
  if (!list.flow) return withoutLines(text, item.range[0], contentEnd(text, item))
  const [previous, next] = [list.items[index - 1], list.items[index + 1]]
  return previous === undefined
    ? splice(text, item.range[0], next?.range[0] ?? item.range[1], "")
    : splice(text, contentEnd(text, previous), contentEnd(text, item), "")
}

/** Removes the key's own lines. A key that only arrives through an alias is left for the caller to notice. */
export const unsetInYaml = (text: string, { key, spelling, shorthand }: YamlEdit): string => {
  const root = parseSyntax(text)
  if (!isMap(root)) return text
  const { map, entry, rest } = locate(root, "", key, spelling)
  if (entry === undefined || (rest.length > 0 && !(rest.join(".") === shorthand && isScalar(entry.value)))) return text
  const end = entryEnd(text, entry)
  if (map.flow) return splice(text, entry.key.range[0], end + (/^\s*,\s*/.exec(text.slice(end))?.[0].length ?? 0), "")
  return withoutLines(text, entry.key.range[0], end)
}
