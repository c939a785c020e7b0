/** `config set` and `config unset` as pure functions from a file's bytes to its new bytes. */
import * as Either from "effect/Either"
import { fromLatin1, toLatin1 } from "../text/bytes.js"
import { decodeText, encodeText, notUtf8, undecodedLine } from "../text/encoding.js"
import type { Leaf } from "./ConfigLayer.js"
import { leavesOf, nodeFromText, settingFor, writtenLayer } from "./ConfigLayer.js"
import { EditRefused } from "./errors.js"
import type { ConfigNode, Value } from "./files/ConfigNode.js"
import { isValueMap, textNode } from "./files/ConfigNode.js"
import { setInDotenv, unsetInDotenv } from "./files/editDotenv.js"
import type { YamlEdit } from "./files/editYaml.js"
import { appendInYaml, removeInYaml, setInYaml, unsetInYaml } from "./files/editYaml.js"
import { describeProblem, maxFileBytes } from "./files/Problem.js"
import { parseDotenv } from "./files/parseDotenv.js"
import { parseYaml } from "./files/parseYaml.js"
import type { FileRead } from "./files/SourceFile.js"
import { dotenvFormat, problemOf, yamlFormat } from "./files/SourceFile.js"
import { decode } from "./kinds.js"
import { referencesIn } from "./references.js"
import { bootstrapVariables } from "./secrets/variables.js"
import { canonicalKey, isVariableKey, isWithin, sections, shorthands } from "./settings.js"

export interface Edit {
  readonly key: string
  /** `undefined` removes the key. */
  readonly value: string | undefined
  /** The value is an item to add to the key's list, or to take from it. */
  readonly item?: "add" | "remove"
}

type Refusable<A> = Either.Either<A, EditRefused>

const refuse = (fault: EditRefused["fault"], reason: string): Refusable<never> =>
  Either.left(new EditRefused({ fault, reason }))

const toNode = (value: Value): ConfigNode => {
  if (isValueMap(value)) {
    return { kind: "map", line: 1, entries: new Map(Object.entries(value).map(([name, item]) => [name, toNode(item)])) }
  }
  if (Array.isArray(value)) return { kind: "list", line: 1, items: value.map(toNode) }
  return { ...textNode(String(value)), plain: typeof value !== "string" }
}

/** The node to write for a user's text. The key's own type decides what the text means. */
const nodeToWrite = (key: string, text: string): Refusable<ConfigNode> => {
  if (key.split(".").includes("")) return refuse("invalid", `'${key}' is not a key. Write it like terminal.backend.`)
  if (sections.has(key))
    return refuse("invalid", `'${key}' is a section. Set one of its keys; \`hermes config get ${key}\` lists them.`)
  const node = nodeFromText(key, text)
  const setting = settingFor(key)
  // A reference has no type until it is filled in.
  if (setting?.kind.shape === "scalar" && referencesIn(text).length > 0) return Either.right(node)
  const invalid = leavesOf(key, node, { source: "config" }).find((leaf) => leaf.invalid !== undefined)?.invalid
  if (invalid !== undefined) return refuse("invalid", invalid.message)
  if (setting === undefined) return Either.right(node)
  const value = decode(setting.kind, node)
  return value === undefined
    ? refuse("invalid", `${key} must be ${setting.kind.expected}.`)
    : Either.right(toNode(value))
}

const leavesIn = (file: string, text: string): Refusable<ReadonlyArray<Leaf>> =>
  Either.mapBoth(parseYaml(file, text), {
    onLeft: (problem) => new EditRefused({ fault: "unreadable", reason: describeProblem(problem) }),
    onRight: (root) => writtenLayer("config", file, root, { policy: new Map(), harmless: new Map() }).leaves
  })

const summary = (leaves: ReadonlyArray<Leaf>, keep: (key: string) => boolean): string =>
  JSON.stringify(
    leaves
      .filter(({ key }) => keep(key))
      .map(({ key, value }) => JSON.stringify([key, value]))
      .sort()
  )

/** The key's list after the change, or `undefined` if that changes nothing. A value that is no list is not ours to replace. */
const changedList = (before: ReadonlyArray<Leaf>, { key, value, item }: Edit): Refusable<Array<string> | undefined> => {
  const leaf = before.find((each) => each.key === key)
  if (leaf?.invalid !== undefined) return refuse("unreadable", describeProblem(leaf.invalid))
  const items = [leaf?.value ?? []].flat().map(String)
  const others = items.filter((each) => each !== value)
  if (item === "remove") return Either.right(others.length === items.length ? undefined : others)
  return Either.right(others.length === items.length ? [...items, value ?? ""] : undefined)
}

const editYaml = (file: string, text: string, edit: Edit): Refusable<string> =>
  Either.gen(function* () {
    const { key, value, item } = edit
    const before = yield* leavesIn(file, text)
    const list = item === undefined ? undefined : yield* changedList(before, edit)
    if (item !== undefined && list === undefined) return text
    const node = value === undefined ? undefined : yield* nodeToWrite(key, list ? JSON.stringify(list) : value)
    if (node !== undefined && node.kind !== "map" && before.some((leaf) => leaf.key.startsWith(`${key}.`))) {
      return yield* refuse("conflict", `'${key}' holds other keys in ${file}. Set one of those, or unset it first.`)
    }
    const target: YamlEdit = { key, spelling: canonicalKey, shorthand: shorthands.get(key.split(".")[0] ?? "") }
    const changeItem = { add: appendInYaml, remove: removeInYaml }
    const spliced = item && changeItem[item](text, target, textNode(value ?? ""))
    const edited = node === undefined ? unsetInYaml(text, target) : (spliced ?? setInYaml(text, target, node))
    // The proof that the splice was right: the key is as in a file of its own, and no other key moved.
    const alone = node === undefined ? [] : yield* leavesIn(file, setInYaml("", target, node))
    const after = Either.getOrUndefined(leavesIn(file, edited))
    const own = (other: string): boolean => isWithin(other, key)
    const others = (other: string): boolean => !own(other)
    if (
      after !== undefined &&
      summary(after, own) === summary(alone, own) &&
      summary(after, others) === summary(before, others)
    ) {
      return edited
    }
    return yield* refuse(
      "conflict",
      `'${key}' cannot be changed in ${file} without touching another key (they share an anchor, or one holds the other). Use \`hermes config edit\`.`
    )
  })

const editDotenv = (file: string, text: string, { key, value }: Edit): Refusable<string> => {
  if (value === undefined) return Either.right(unsetInDotenv(text, key))
  if (bootstrapVariables.has(key)) return refuse("invalid", `A .env file cannot set ${key}. Export it instead.`)
  const edited = setInDotenv(text, key, value)
  const { entries, skipped } = parseDotenv(file, edited)
  if (entries.findLast(({ name }) => name === key)?.value === value) return Either.right(edited)
  // An unclosed quote further up would swallow the new line.
  return refuse(
    "unreadable",
    describeProblem(skipped[0] ?? { file, message: "a quote is not closed. Fix the quotes." })
  )
}

export const fileFor = (key: string): "env" | "config" => (isVariableKey(key) ? "env" : "config")

const nonAscii = /[\x80-\xff]+/g

/** Puts the bytes of `old` that did not decode back in their places. There is no result if the edit took or added any. */
const withUndecoded = (old: Uint8Array, edited: Uint8Array): Uint8Array | undefined => {
  const isMarked = (run: string): boolean => new TextDecoder().decode(fromLatin1(run)).includes("\ufffd")
  const [kept = [], places = []] = [old, edited].map((bytes) => toLatin1(bytes).match(nonAscii)?.filter(isMarked))
  if (kept.length !== places.length) return undefined
  let next = 0
  return fromLatin1(toLatin1(edited).replace(nonAscii, (run) => (isMarked(run) ? (kept[next++] ?? run) : run)))
}

/** The file's new bytes, in its own encoding. `undefined` means that there is nothing to change. */
export const applyEdit = (file: string, read: FileRead, edit: Edit): Refusable<Uint8Array | undefined> =>
  Either.gen(function* () {
    if (read.state === "oversize" || read.state === "unreadable")
      return yield* refuse("unreadable", describeProblem(problemOf(file, read)))
    const old = read.state === "read" ? read.bytes : new Uint8Array()
    const decoded = decodeText(old)
    const isEnv = fileFor(edit.key) === "env"
    const badLine = undecodedLine(decoded)
    const problem = badLine && (isEnv ? dotenvFormat : yamlFormat).parse(file, decoded).problem
    if (problem) return yield* refuse("unreadable", describeProblem(problem))
    const edited = yield* (isEnv ? editDotenv : editYaml)(file, decoded.text, edit)
    if (edited === decoded.text) return undefined
    const encoded = encodeText(edited, decoded.encoding)
    const canKeep = decoded.encoding.charset === "utf-8" && !edit.value?.includes("\ufffd")
    const bytes = decoded.isLossy ? canKeep && withUndecoded(old, encoded) : encoded
    if (!bytes)
      return yield* refuse("conflict", `${file}:${badLine}: the edit could lose a part of a comment that ${notUtf8}`)
    return bytes.length > maxFileBytes ? yield* refuse("conflict", `${file} would grow past the 4 MiB limit.`) : bytes
  })
