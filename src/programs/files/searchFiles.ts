import * as Effect from "effect/Effect"
import { FileFailed, failedWith } from "../../domain/files/errors.js"
import { joinPath } from "../../domain/files/mounts.js"
import type { Found } from "../../domain/files/Survey.js"
import { candidatesScript, linesScript, mostCandidates, searchFault } from "../../domain/files/searchScripts.js"
import { maxModelCharacters } from "../../domain/terminal/forModel.js"
import { fromBytes } from "../../domain/text/shellWords.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { FileEffect, FileSystem } from "./FileSystem.js"
import { currentSandbox, judge, judgeAll, whenAllowed } from "./FileSystem.js"
import type { SandboxDisk } from "./sandboxDisk.js"

export interface SearchRequest {
  /** A regular expression for `content`, and a glob for `files`. */
  readonly pattern: string
  readonly target?: "content" | "files" | undefined
  readonly path?: string | undefined
  readonly glob?: string | undefined
  readonly limit?: number | undefined
}

/** A search for files gives the path alone. */
export interface Match {
  readonly path: string
  readonly line?: number
  readonly content?: string
}

export interface SearchResult {
  readonly matches: ReadonlyArray<Match>
  readonly truncated: boolean
}

const searchSeconds = 60
const batchSize = 25
const longestLine = 500

const wellFormed = (text: string): string => text.replace(/\p{Cs}/gu, "\ufffd")

const linesIn = (
  { disk }: FileSystem<SandboxDisk>,
  files: ReadonlyArray<Found>,
  pattern: string,
  most: number
): FileEffect<Array<Match>> =>
  Effect.gen(function* () {
    const answer = yield* disk.ask(files[0]?.path ?? "", "searched", linesScript(files, pattern, most), searchSeconds)
    const parts = (yield* (yield* SecretScope).redact(fromBytes(answer))).split("\0")
    return files.flatMap(({ path }, at) => {
      const part = parts[at] ?? ""
      // What was a NUL tells a binary file.
      return Array.from(
        part.includes("\x01") ? [] : part.matchAll(/(?:^|\n)(\d+):([^\n]*)/g),
        ([, line, content = ""]) => ({
          path,
          line: Number(line),
          content: wellFormed(content.replace(/^\ufeff|\r$/g, "").slice(0, longestLine))
        })
      )
    })
  })

/** A file that may not be read is left out without a word, since even a count would tell what it holds. */
export const searchFiles = ({
  pattern,
  target = "content",
  path = ".",
  glob,
  limit = 50
}: SearchRequest): FileEffect<SearchResult> =>
  Effect.gen(function* () {
    const side = yield* currentSandbox
    const judged = yield* judge(side, "read", path)
    const root = judged.found
    const search = Effect.gen(function* () {
      if (root.kind !== "directory" && root.kind !== "file") return yield* new FileFailed({ path, fault: root.kind })
      const named = target === "files" ? [/[*?[{]/.test(pattern) ? pattern : `*${pattern}*`] : []
      const wanted = { pattern: target === "content" ? pattern : undefined, globs: [...named, ...(glob ? [glob] : [])] }
      const fault = searchFault(wanted)
      if (fault !== undefined) return yield* failedWith(path, fault)
      const script = candidatesScript(root, wanted)
      const names =
        root.kind === "file"
          ? ["./"]
          : fromBytes(yield* side.disk.ask(path, "searched", script, searchSeconds)).split("\n")
      const paths = names
        .filter((name) => name.startsWith("./"))
        .sort()
        .map((name) => joinPath(path, name.slice(2)))
      const matches: Array<Match> = []
      for (let at = 0; at < paths.length && matches.length <= limit; at += batchSize) {
        const files = (yield* judgeAll(side, "read", paths.slice(at, at + batchSize)))
          .filter(({ verdict, found }) => verdict.verdict === "allow" && found.kind === "file")
          .map(({ found }) => ({ ...found, path: found.path.replace(/^\.\//, "") }))
        if (target === "files") matches.push(...files.map((file) => ({ path: file.path })))
        else if (files.length > 0) matches.push(...(yield* linesIn(side, files, pattern, limit + 1 - matches.length)))
      }
      let room = maxModelCharacters
      const shown = matches.slice(0, limit).filter((match) => {
        room -= JSON.stringify(match).length
        return room >= 0
      })
      return { matches: shown, truncated: shown.length < matches.length || paths.length >= mostCandidates }
    })
    return yield* whenAllowed(side, "search_files", judged, search)
  })
