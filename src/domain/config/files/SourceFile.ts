import * as Either from "effect/Either"
import type { DecodedText } from "../../text/encoding.js"
import { decodeText, isUndecoded, notUtf8 } from "../../text/encoding.js"
import { keysByVariable, settingsByKey } from "../settings.js"
import type { ConfigNode, MapNode } from "./ConfigNode.js"
import { emptyMap } from "./ConfigNode.js"
import type { Problem } from "./Problem.js"
import type { Dotenv, DotenvEntry } from "./parseDotenv.js"
import { emptyDotenv, parseDotenv } from "./parseDotenv.js"
import { parseYaml } from "./parseYaml.js"

/** What the file system gave for a path. */
export type FileRead =
  | { readonly state: "absent" }
  | { readonly state: "read"; readonly bytes: Uint8Array }
  | { readonly state: "oversize" }
  | { readonly state: "unreadable"; readonly cause: string }

export interface SourceFile<A> {
  readonly path: string
  readonly state: "absent" | "good" | "malformed" | "unreadable"
  /** For a file with a problem: its last good content in this process, else whatever could be read. */
  readonly content: A
  readonly problem?: Problem
}

export interface Format<A> {
  readonly empty: A
  readonly parse: (file: string, text: DecodedText) => { readonly content: A; readonly problem?: Problem | undefined }
}

export const undecoded = (file: string, line: number): Problem => ({ file, line, message: `this line ${notUtf8}` })

/** The lines of the keys and values that did not decode. Comments are no part of a node. */
const undecodedIn = (node: ConfigNode): Array<number> => {
  if (node.kind === "scalar") return node.text?.includes("\ufffd") ? [node.line] : []
  if (node.kind === "list") return node.items.flatMap((item) => undecodedIn(item))
  return [...node.entries].flatMap(([key, item]) => (key.includes("\ufffd") ? item.line : undecodedIn(item)))
}

export const yamlFormat: Format<MapNode> = {
  empty: emptyMap,
  parse: (file, { text, isLossy }) =>
    Either.match(parseYaml(file, text), {
      onLeft: (problem) => ({ content: emptyMap, problem }),
      onRight: (content) => {
        const [line] = isLossy ? undecodedIn(content) : []
        return line === undefined ? { content } : { content: emptyMap, problem: undecoded(file, line) }
      }
    })
}

/** Without one of its variables, a bot stays off or hears fewer people. */
const setsPolicy = (variable: string): boolean => {
  const key = keysByVariable.get(variable)
  return key !== undefined && settingsByKey.get(key)?.variableWins !== true
}

/**
 * Skipping a broken `TERMINAL_*` line could move commands to the host, so such a line makes the file malformed. So does
 * a name or a value that did not decode.
 */
export const dotenvFormat: Format<Dotenv> = {
  empty: emptyDotenv,
  parse: (file, decoded) => {
    const { entries: all, skipped } = parseDotenv(file, decoded.text)
    const isLost = ({ name, value }: DotenvEntry): boolean => isUndecoded(decoded, name + value)
    const lost = all.find(isLost) ?? skipped.find(({ word }) => isUndecoded(decoded, word))
    const problem = lost ? undecoded(file, lost.line ?? 1) : skipped.find(({ word }) => setsPolicy(word.toUpperCase()))
    return { content: { entries: all.filter((entry) => !isLost(entry)), skipped }, problem }
  }
}

/** The problem with a file that exists and gave no text. */
export const problemOf = (
  file: string,
  read: Extract<FileRead, { readonly state: "oversize" | "unreadable" }>
): Problem =>
  read.state === "unreadable"
    ? { file, message: `cannot be read (${read.cause}). Check its type and permissions.` }
    : { file, line: 1, message: "the file is larger than the 4 MiB limit. Shorten it." }

export const toSourceFile = <A>(format: Format<A>, path: string, read: FileRead, lastGood?: A): SourceFile<A> => {
  if (read.state === "absent") return { path, state: "absent", content: format.empty }
  const { content, problem } =
    read.state === "read"
      ? format.parse(path, decodeText(read.bytes))
      : { content: format.empty, problem: problemOf(path, read) }
  if (problem === undefined) return { path, state: "good", content }
  return {
    path,
    state: read.state === "unreadable" ? "unreadable" : "malformed",
    content: lastGood ?? content,
    problem
  }
}

/** The two files of a profile or of the managed directory. */
export interface ConfigFiles {
  readonly config: SourceFile<MapNode>
  readonly env: SourceFile<Dotenv>
}
