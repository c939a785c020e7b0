/** Lines from the user: edited on a terminal, and as they come from a pipe. */
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import type { Interface, Key } from "node:readline"
import { createInterface } from "node:readline"
import { Writable } from "node:stream"
import * as Effect from "effect/Effect"
import type { LineEditor, LineRequest } from "../../services/Stdio.js"

const historySize = 500

const readHistory = (file: string): Array<string> => {
  try {
    const lines = readFileSync(file, "utf8")
      .split("\n")
      .filter((line) => line !== "")
    if (lines.length > 2 * historySize) writeFileSync(file, `${lines.slice(-historySize).join("\n")}\n`)
    return lines.slice(-historySize).reverse()
  } catch {
    return []
  }
}

/** Lines that were typed ahead, in the same burst as the one before. */
const waiting: Array<string> = []

/** The editor holds the terminal only while it asks, so that an approval can use it in between. */
const edit = ({ prompt, history, isSecret, words = [] }: LineRequest): Effect.Effect<string | undefined> =>
  Effect.async((resume) => {
    const { stdin, stderr } = process
    const editor: Interface = createInterface({
      input: stdin,
      output: isSecret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : stderr,
      terminal: true,
      prompt,
      history: history === undefined ? [] : readHistory(history),
      historySize,
      completer: (line: string) => [line === "" ? [] : words.filter((word) => word.startsWith(line)), line]
    })
    let [pasting, unfinished] = [false, ""]
    const onKey = (_: string, { name }: Key): void => {
      if (name === "paste-start" || name === "paste-end") pasting = name === "paste-start"
    }
    stdin.on("keypress", onKey)
    // The terminal then marks a paste, whose lines are one message.
    stderr.write(`\x1b[?2004h${isSecret ? prompt : ""}`)
    editor.on("line", (line) => {
      if (pasting || (history !== undefined && line.endsWith("\\"))) {
        unfinished += `${pasting ? line : line.slice(0, -1)}\n`
        return editor.setPrompt("")
      }
      waiting.push(unfinished + line)
      unfinished = ""
      setImmediate(() => editor.close())
    })
    // Ctrl-C drops the line, and on an empty one it leaves.
    editor.on("SIGINT", () => {
      if (editor.line !== "" || unfinished !== "") waiting.push("")
      stderr.write("^C")
      if (waiting.length > 0) stderr.write("\n")
      editor.close()
    })
    editor.once("close", () => {
      stdin.off("keypress", onKey)
      stderr.write(`\x1b[?2004l${isSecret || waiting.length === 0 ? "\n" : ""}`)
      resume(Effect.succeed(waiting.shift()))
    })
    editor.prompt()
    return Effect.sync(() => editor.close())
  })

let piped: AsyncIterator<string> | undefined

export const lineEditor: LineEditor = {
  read: (request) =>
    Effect.suspend(() => {
      if (process.stdin.isTTY) return waiting.length > 0 ? Effect.succeed(waiting.shift()) : edit(request)
      piped ??= createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })[Symbol.asyncIterator]()
      return Effect.promise(async () => (await piped?.next())?.value?.replace(/^\ufeff/, ""))
    }),
  remember: (file, line) =>
    Effect.try(() => {
      if (line.includes("\n") || !process.stdin.isTTY) return
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
      appendFileSync(file, `${line}\n`, { mode: 0o600 })
    }).pipe(Effect.ignore),
  forget: (file, lines) =>
    Effect.try(() => {
      const unwanted = new Set(lines)
      const kept = readFileSync(file, "utf8")
        .split("\n")
        .filter((line) => line === "" || !unwanted.has(line))
      writeFileSync(file, kept.join("\n"))
    }).pipe(Effect.ignore)
}
