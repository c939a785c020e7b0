import * as Effect from "effect/Effect"
import { fromLatin1, toLatin1 } from "../../../domain/text/bytes.js"
import { runAdmitted, unjudged } from "../../terminal/runCommand.js"
import type { ConformanceCheck } from "./probes.js"
import { inChunks, noise, prints, same, sh } from "./probes.js"

export const streamChecks: ReadonlyArray<ConformanceCheck> = [
  {
    name: "keeps stdout and stderr apart, adds nothing, and gives the exact status",
    run: Effect.gen(function* () {
      const { stdout, stderr, exitCode } = yield* sh("printf out; printf err >&2; exit 7")
      yield* same("Output and status", [stdout, stderr, exitCode], ["out", "err", 7])
      const statuses = { "": 0, "exit 255": 255, "exit 125": 125, "kill -TERM $$": 143, "no-such-program": 127 }
      for (const [command, status] of Object.entries(statuses))
        yield* same(`The status of \`${command}\``, (yield* sh(command)).exitCode, status)
    })
  },
  {
    name: "passes binary data in and out, on both streams",
    run: Effect.gen(function* () {
      const data = noise(400_000)
      yield* same("stdout", (yield* sh("cat", { stdin: inChunks(data, 70_001) })).stdout, data)
      const part = data.slice(0, 90_000)
      yield* same("stderr", (yield* sh("cat /dev/stdin >/dev/stderr", { stdin: inChunks(part, 9000) })).stderr, part)
    })
  },
  {
    name: "keeps a character whole when it is split across two reads",
    run: prints("printf 'a\\342\\202'; sleep 0.1; printf '\\254'", "a\xe2\x82\xac")
  },
  {
    name: "delivers output while the command still runs",
    run: Effect.gen(function* () {
      let seen = ""
      let answer: () => void = () => {}
      const heard = new Promise<void>((resolve) => {
        answer = resolve
      })
      const stdin = (async function* () {
        await heard
        yield fromLatin1("pong\n")
      })()
      const stdout = (chunk: Uint8Array): Effect.Effect<void> =>
        Effect.sync(() => {
          seen += toLatin1(chunk)
          answer()
        })
      const streams = { stdin, stdout, timeoutSeconds: 20 }
      yield* runAdmitted('printf ping; read -r reply; printf " $reply"', streams, unjudged)
      yield* same("The exchange", seen, "ping pong")
    })
  },
  {
    name: "gives a command with no input an empty one, and no terminal",
    run: prints("cat; read -r line; echo $?; (: </dev/tty) 2>/dev/null || echo no terminal", "1\nno terminal\n")
  },
  {
    name: "never takes unread input for a command",
    run: Effect.gen(function* () {
      const { stdout } = yield* sh("echo done", { stdin: inChunks("touch marker\n".repeat(20_000), 65_536) })
      yield* same("The output", stdout, "done\n")
      yield* prints("ls", "")
    })
  },
  {
    name: "runs a long command, with any text in it",
    run: Effect.suspend(() => {
      const text = `${"é'\\\"$`!\t😀 ".repeat(10_000)}\n`
      return prints(`cat <<'END'\n${text}END`, toLatin1(new TextEncoder().encode(text)))
    })
  }
]
