import { fstatSync, statSync } from "node:fs"
import * as Effect from "effect/Effect"
import { OutputClosed } from "../../domain/terminal/errors.js"
import type { OutputStream, Stdio } from "../../services/Stdio.js"
import { causeOf, codeOf } from "../os/systemError.js"
import { nextInterrupt } from "../process/interrupts.js"

/** Node builds each standard stream on first use, which a quiet command then never pays for. */
const output = (get: () => NodeJS.WriteStream): OutputStream => {
  let opened: NodeJS.WriteStream | undefined
  // Errors reach the write that caused them.
  const stream = (): NodeJS.WriteStream => (opened ??= get().on("error", () => {}))
  const closed = (error: unknown): Effect.Effect<never, OutputClosed> =>
    new OutputClosed({ code: codeOf(error) ?? causeOf(error) })
  return {
    write: (data) =>
      Effect.async((resume) => {
        try {
          stream().write(data, (error) => resume(error ? closed(error) : Effect.void))
        } catch (error) {
          resume(closed(error))
        }
      }),
    isTerminal: () => stream().isTTY === true,
    hasColours: () => stream().isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb"
  }
}

const isDevice = (descriptor: number): boolean => {
  const stats = fstatSync(descriptor)
  return stats.isCharacterDevice() && stats.rdev !== statSync("/dev/null").rdev
}

const hasInput = (): boolean => !fstatSync(0).isCharacterDevice() || (isDevice(0) && !process.stdin.isTTY)

const ask = (message: string): Effect.Effect<string | undefined> =>
  Effect.gen(function* () {
    if (!process.stdin.isTTY || !process.stdout.isTTY) return undefined
    const { prompt } = yield* Effect.promise(() => import("./prompt.js"))
    return yield* prompt(message)
  })

export const make = (): Stdio["Type"] => ({
  input: Effect.sync(() => (hasInput() ? process.stdin : undefined)),
  stdout: output(() => process.stdout),
  stderr: output(() => process.stderr),
  isMerged: Effect.sync(() => {
    const [out, err] = [fstatSync(1), fstatSync(2)]
    // Some systems give sockets no inode number.
    return out.ino !== 0 && out.ino === err.ino && out.dev === err.dev
  }),
  // Loading `node:tty` takes time, and only a device other than /dev/null can be a terminal.
  terminal: Effect.suspend(() =>
    [0, 2].some(isDevice)
      ? Effect.promise(async () => (await import("../approvals/terminal.js")).findTerminal())
      : Effect.succeed(undefined)
  ),
  lines: Effect.promise(async () => (await import("./lineEditor.js")).lineEditor),
  interrupt: nextInterrupt,
  screen: {
    isOnStdin: () => isDevice(0) && process.stdin.isTTY,
    rawKeys: Effect.flatMap(
      Effect.promise(() => import("./rawKeys.js")),
      ({ rawKeys }) => rawKeys
    ),
    size: () => ({ columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 }),
    onResize: (listener) => void process.stdout.on("resize", listener)
  },
  ask
})
