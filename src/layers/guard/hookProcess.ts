/** The process of a hook. An agent lets the call through when its hook times out, so nothing here may wait or work for long. */
import { fstatSync, readSync, writeSync } from "node:fs"
import { runInThisContext } from "node:vm"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Scheduler } from "effect/Scheduler"
import type { HookReply } from "../../domain/guard/ToolCall.js"
import { maxInputBytes, waitSeconds } from "../../domain/guard/ToolCall.js"
import { printable } from "../../domain/text/printable.js"
import type { Notices } from "../../services/Notices.js"
import { causeOf, codeOf, messageOf } from "../os/systemError.js"
import { once } from "../stdio/NoticesLog.js"

/** For a descriptor that does not block. The time limit of `runHook` ends the wait. */
const whenReady = (transfer: () => number): number => {
  for (;;) {
    try {
      return transfer()
    } catch (error) {
      if (codeOf(error) !== "EAGAIN" || process.uptime() > waitSeconds.program) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1)
    }
  }
}

const write = (descriptor: number, text: string): void => {
  const bytes = Buffer.from(text)
  for (let sent = 0; sent < bytes.length; ) sent += whenReady(() => writeSync(descriptor, bytes, sent))
}

interface Bindings {
  binding(name: "pipe_wrap"): { readonly Pipe: new (type: number) => { open(descriptor: number): number } }
}

/**
 * A blocking read would hold the process for as long as the agent keeps its end open. Opening stdin as a pipe makes it
 * non-blocking. `node:net` does the same where Node has no such binding, but adds a tenth to the hook's time.
 */
const unblockInput: Effect.Effect<unknown> = Effect.try(() => {
  const { Pipe } = (process as unknown as Bindings).binding("pipe_wrap")
  return new Pipe(0).open(0)
}).pipe(
  Effect.orElse(() =>
    Effect.promise(async () => new (await import("node:net")).Socket({ fd: 0, readable: false, writable: false }))
  )
)

const readAll = (): Either.Either<string, string> => {
  const buffer = Buffer.allocUnsafe(65_536)
  const chunks: Array<Buffer> = []
  for (let total = 0; total <= maxInputBytes; ) {
    const size = whenReady(() => readSync(0, buffer))
    if (size === 0) return Either.right(Buffer.concat(chunks).toString())
    chunks.push(Buffer.from(buffer.subarray(0, size)))
    total += size
  }
  return Either.left(`is larger than the ${maxInputBytes / 1024 / 1024} MiB limit`)
}

/** A terminal counts as empty: nobody types a tool call. */
export const readInput: Effect.Effect<Either.Either<string, string>> = Effect.suspend(() => {
  const stats = fstatSync(0)
  if (stats.isCharacterDevice()) return Effect.succeed(Either.right(""))
  return Effect.map(stats.isFIFO() || stats.isSocket() ? unblockInput : Effect.void, readAll)
}).pipe(Effect.catchAllDefect((error) => Effect.succeed(Either.left(`cannot be read (${causeOf(error)})`))))

const say = (text: string): Effect.Effect<void> =>
  Effect.ignore(Effect.try(() => write(2, `hermes: ${printable(text)}\n`)))

export const notices: Notices["Type"] = {
  ...once((text) => say(`warning: ${text}`)),
  inform: say,
  progress: () => Effect.void
}

const end = ({ stdout, stderr, status }: HookReply): never => {
  try {
    write(2, stderr)
    write(1, stdout)
  } catch {
    process.exit(2)
  }
  // An exit would wait for a name lookup that is under way. The installed entry turns any other end into a block.
  if (status !== 0 && process.getActiveResourcesInfo().includes("GetAddrInfoReqWrap"))
    process.kill(process.pid, "SIGKILL")
  return process.exit(status)
}

export interface Hook {
  readonly reply: Effect.Effect<HookReply>
  readonly failure: (cause: string) => HookReply
  /** Counted from the start of the process. */
  readonly seconds: number
}

/** No timer fires while code runs, but V8 can stop a script that is past its time. */
const until = (millisLeft: () => number, giveUp: () => void): Scheduler => ({
  shouldYield: () => false,
  scheduleTask: (task) =>
    queueMicrotask(() => {
      try {
        Object.assign(globalThis, { hookTask: task })
        runInThisContext("hookTask()", { timeout: millisLeft(), displayErrors: false })
      } catch (error) {
        if (codeOf(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error
        giveUp()
      }
    })
})

/** Whether the command line is a hook's. If so, whatever happens, the process ends with a reply. */
export const runHook = (
  hookFor: (argv: ReadonlyArray<string>, environment: Readonly<Record<string, string>>) => Hook | undefined
): boolean => {
  const hook = hookFor(process.argv.slice(2), { ...process.env } as Record<string, string>)
  if (hook === undefined) return false
  // A hook prints no stack trace.
  Error.stackTraceLimit = 0
  const { reply, failure, seconds } = hook
  const crash = (error: unknown): never => end(failure(`internal error: ${messageOf(error)}.`))
  const giveUp = (): never => end(failure(`it took more than ${seconds} seconds.`))
  const millisLeft = (): number => Math.max(1, Math.ceil((seconds - process.uptime()) * 1000))
  process.on("uncaughtException", crash)
  const fiber = Effect.runFork(reply, { immediate: false, scheduler: until(millisLeft, giveUp) })
  fiber.addObserver((exit) =>
    queueMicrotask(() => (exit._tag === "Success" ? end(exit.value) : crash(Cause.squash(exit.cause))))
  )
  setTimeout(giveUp, millisLeft())
  return true
}
