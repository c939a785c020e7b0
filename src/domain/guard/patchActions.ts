import type { Reader } from "./agentTools.js"
import { arePaths } from "./agentTools.js"
import type { FileAction } from "./ToolCall.js"

/** Codex allows white space around a header. A line of context that looks like one is judged too, which is the safe error. */
const header = /^\*\*\* (Add File|Delete File|Update File|Move to):(.*)$/s

/** Rust's `trim` also takes U+0085. */
const trim = (text: string): string => {
  const spaced = text.replaceAll("\u0085", " ")
  return text.slice(spaced.length - spaced.trimStart().length, spaced.trimEnd().length)
}

/** The files that a patch in Codex's format touches. An update reads its file, and a move carries that elsewhere. */
export const patchActions = (patch: string): Array<FileAction> =>
  patch.split("\n").flatMap((line) => {
    const [, verb, name = ""] = (line.includes("*** ") && header.exec(trim(line))) || []
    const accesses =
      verb === undefined ? [] : verb === "Update File" ? (["read", "write"] as const) : (["write"] as const)
    return accesses.map((access) => ({ kind: "file", access, path: trim(name) }))
  })

export const patch: Reader = ({ command, input, patch: text = command ?? input }) => {
  const actions = typeof text === "string" ? patchActions(text) : []
  return actions.length > 0 && arePaths(actions.map(({ path }) => path)) ? actions : undefined
}
