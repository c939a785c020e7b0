/** Adds to and takes from JSON text, and leaves every other character as it is. `jsonc-parser`'s own edits do not. */
import type { Node, ParseError } from "jsonc-parser"
import { createScanner, findNodeAtLocation, parseTree } from "jsonc-parser"
import { lineFinder } from "../config/files/Problem.js"
import { lineEndingOf } from "../text/encoding.js"

export type Path = ReadonlyArray<string | number>

const nodeAt = (text: string, path: Path): Node | undefined => {
  const root = parseTree(text)
  return root && findNodeAtLocation(root, [...path])
}

const endOf = ({ offset, length }: Node): number => offset + length

const toValue = ({ type, children = [], value }: Node): unknown =>
  type === "object"
    ? Object.fromEntries(children.map((property) => (property.children ?? []).map(toValue)))
    : type === "array"
      ? children.map(toValue)
      : value

export const valueAt = (text: string, path: Path): unknown => {
  const node = nodeAt(text, path)
  return node && toValue(node)
}

/** Why the text is not an object with a `type`, or nothing, at `keys`. It never quotes the text. */
export const faultIn = (
  text: string,
  hasComments: boolean,
  keys: ReadonlyArray<string>,
  type: "array" | "object"
): string | undefined => {
  const errors: Array<ParseError> = []
  let node = parseTree(text, errors, { disallowComments: !hasComments })
  const lineOf = lineFinder(text)
  if (errors[0] !== undefined)
    return `line ${lineOf(errors[0].offset)} is not valid JSON${hasComments ? "" : " (this file takes no comments)"}`
  for (let depth = 0; node !== undefined; depth++) {
    const wanted = depth === keys.length ? type : "object"
    const name = depth === 0 ? "its top level" : `"${keys.slice(0, depth).join(".")}" on line ${lineOf(node.offset)}`
    if (node.type !== wanted) return `${name} is not an ${wanted}`
    if (depth === keys.length) break
    const [first, second]: Array<Node> = (node.children ?? []).filter(
      ({ children }) => children?.[0]?.value === keys[depth]
    )
    if (second !== undefined) return `line ${lineOf(second.offset)} repeats the key "${keys[depth]}"`
    node = first?.children?.[1]
  }
  return undefined
}

const lineBefore = (text: string, offset: number): string => text.slice(text.lastIndexOf("\n", offset) + 1, offset)

const indentAt = (text: string, offset: number): string => /^[ \t]*/.exec(lineBefore(text, offset))?.[0] ?? ""

/** Puts a member last, laid out as its neighbours are. */
const addMember = (text: string, container: Node, key: string | undefined, value: unknown): string => {
  const eol = lineEndingOf(text)
  const last = container.children?.at(-1)
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `
  if (last !== undefined && lineBefore(text, last.offset).trim() !== "")
    return `${text.slice(0, endOf(last))}, ${label}${JSON.stringify(value)}${text.slice(endOf(last))}`
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  "
  const outer = indentAt(text, container.offset)
  const indent = last === undefined ? outer + unit : indentAt(text, last.offset)
  const member = `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll("\n", eol + indent)
  // Behind any comment that follows the last member.
  const at = text.slice(0, endOf(container) - 1).trimEnd().length
  const head = last === undefined ? text.slice(0, at) : `${text.slice(0, endOf(last))},${text.slice(endOf(last), at)}`
  const closesAlone = last !== undefined || text.slice(at, endOf(container)).includes("\n")
  return head + member + (closesAlone ? "" : eol + outer) + text.slice(at)
}

/** Sets a key that is absent, and makes the objects above it. */
export const addKey = (text: string, keys: ReadonlyArray<string>, value: unknown): string => {
  const [above, key = ""] = [keys.slice(0, -1), keys.at(-1)]
  const container = nodeAt(text, above)
  return container === undefined ? addKey(text, above, { [key]: value }) : addMember(text, container, key, value)
}

export const addItem = (text: string, keys: ReadonlyArray<string>, value: unknown): string => {
  const list = nodeAt(text, keys)
  return list === undefined ? addKey(text, keys, [value]) : addMember(text, list, undefined, value)
}

const withoutCommaAfter = (text: string, offset: number): string => {
  const scanner = createScanner(text, true)
  scanner.setPosition(offset)
  scanner.scan()
  return text.slice(0, scanner.getTokenOffset()) + text.slice(scanner.getTokenOffset() + 1)
}

const removeMember = (text: string, member: Node): string => {
  const siblings = member.parent?.children ?? []
  const isLast = siblings.at(-1) === member
  const rest = (isLast ? text : withoutCommaAfter(text, endOf(member))).slice(endOf(member))
  const head = text.slice(0, member.offset)
  // The line before may end in a comment, which must not swallow what follows on this one.
  const keepsLine = lineBefore(text, member.offset).trim() === "" && !/^[ \t]*[\r\n]/.test(rest)
  const cut = (keepsLine ? head : head.trimEnd()) + rest
  const previous = isLast ? siblings.at(-2) : undefined
  return previous === undefined ? cut : withoutCommaAfter(cut, endOf(previous))
}

/** Whether the object or array at `path` has no member and no comment. */
export const isHollow = (text: string, path: Path): boolean => {
  const node = nodeAt(text, path)
  return node?.children !== undefined && text.slice(node.offset + 1, endOf(node) - 1).trim() === ""
}

/** Removes a value, and each container that this leaves hollow, short of the top. */
export const remove = (text: string, path: Path): string => {
  const node = nodeAt(text, path)
  if (node?.parent === undefined) return text
  const cut = removeMember(text, node.parent.type === "property" ? node.parent : node)
  const above = path.slice(0, -1)
  return isHollow(cut, above) ? remove(cut, above) : cut
}
