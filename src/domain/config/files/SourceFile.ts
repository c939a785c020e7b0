import * as Either from "effect/Either"
import { decodeText } from "../../text/encoding.js"
import { keysByVariable, settingsByKey } from "../settings.js"
import type { MapNode } from "./ConfigNode.js"
import { emptyMap } from "./ConfigNode.js"
import type { Problem } from "./Problem.js"
import type { Dotenv } from "./parseDotenv.js"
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
  readonly parse: (file: string, text: string) => { readonly content: A; readonly problem?: Problem | undefined }
}

export const yamlFormat: Format<MapNode> = {
  empty: emptyMap,
  parse: (file, text) =>
    Either.match(parseYaml(file, text), {
      onLeft: (problem) => ({ content: emptyMap, problem }),
      onRight: (content) => ({ content })
    })
}

/** Without one of its variables, a bot stays off or hears fewer people. */
const setsPolicy = (variable: string): boolean => {
  const key = keysByVariable.get(variable)
  return key !== undefined && settingsByKey.get(key)?.variableWins !== true
}

/** Skipping a broken `TERMINAL_*` line could move commands to the host, so such a line makes the file malformed. */
export const dotenvFormat: Format<Dotenv> = {
  empty: emptyDotenv,
  parse: (file, text) => {
    const content = parseDotenv(file, text)
    return { content, problem: content.skipped.find(({ word }) => setsPolicy(word.toUpperCase())) }
  }
}

/** The problem with a file that exists and gave no text. */
export const problemOf = (file: string, read: Exclude<FileRead, { readonly state: "absent" }>): Problem => {
  if (read.state === "unreadable")
    return { file, message: `cannot be read (${read.cause}). Check its type and permissions.` }
  if (read.state === "oversize")
    return { file, line: 1, message: "the file is larger than the 4 MiB limit. Shorten it." }
  return { file, line: 1, message: "the file is not text in an encoding we know. Save it as UTF-8." }
}

export const toSourceFile = <A>(format: Format<A>, path: string, read: FileRead, lastGood?: A): SourceFile<A> => {
  if (read.state === "absent") return { path, state: "absent", content: format.empty }
  const decoded = read.state === "read" ? decodeText(read.bytes) : undefined
  const { content, problem } =
    decoded === undefined ? { content: format.empty, problem: problemOf(path, read) } : format.parse(path, decoded.text)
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
