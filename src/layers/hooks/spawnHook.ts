import type { ChildProcessWithoutNullStreams } from "node:child_process"
import { spawn } from "node:child_process"
import type { Readable } from "node:stream"
import * as Effect from "effect/Effect"
import type { HookEnding } from "../../domain/hooks/reply.js"
import type { HookRun } from "../../services/hooks/HookHost.js"
import { causeOf } from "../os/systemError.js"
import { killGroup } from "../process/killGroup.js"

const mostCharacters = 4 * 1024 * 1024

/** How long the pipes may stay open after the hook has exited: something that it left running may hold them. */
const drainMillis = 1000

const collect = (stream: Readable): (() => string) => {
  let text = ""
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    if (text.length < mostCharacters) text += chunk
  })
  return () => text
}

const notStarted = (error: unknown): HookEnding => ({ failure: `could not be started (${causeOf(error)})` })

const wait = (child: ChildProcessWithoutNullStreams, { input, timeoutSeconds }: HookRun): Effect.Effect<HookEnding> =>
  Effect.async((resume) => {
    const end = (ending: HookEnding): void => {
      clearTimeout(timer)
      resume(Effect.succeed(ending))
    }
    let timer = setTimeout(() => end({ failure: `timed out after ${timeoutSeconds} s` }), timeoutSeconds * 1000)
    child.on("error", (error) => end(notStarted(error)))
    if (child.pid === undefined) return
    const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)]
    const report = (status: number | null, signal: string | null): void =>
      end(status === null ? { failure: `was ended by ${signal}` } : { status, stdout: stdout(), stderr: stderr() })
    child.on("close", report).on("exit", (status, signal) => {
      clearTimeout(timer)
      timer = setTimeout(report, drainMillis, status, signal)
    })
    // A hook need not read its input.
    child.stdin.on("error", () => {}).end(input)
    return Effect.sync(() => clearTimeout(timer))
  })

const release = (child: ChildProcessWithoutNullStreams): Effect.Effect<void> =>
  Effect.ignore(
    Effect.try(() => {
      if (child.pid === undefined) return
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy()
      killGroup(child)
    })
  )

export const spawnHook = (run: HookRun): Effect.Effect<HookEnding> =>
  Effect.acquireUseRelease(
    Effect.try({
      try: () => spawn(run.argv[0] ?? "", run.argv.slice(1), { cwd: run.cwd, env: run.environment, detached: true }),
      catch: notStarted
    }),
    (child) => wait(child, run),
    release
  ).pipe(Effect.merge)
