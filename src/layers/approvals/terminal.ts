/** The user's own terminal, for a question that must not touch a command's streams. */
import { closeSync, constants, openSync, readSync, writeSync } from "node:fs"
import { isatty, ReadStream } from "node:tty"
import * as Effect from "effect/Effect"
import type { Terminal } from "../../services/Stdio.js"

const opened = (flags: string | number): number | undefined => {
  try {
    return openSync("/dev/tty", flags)
  } catch {
    return undefined
  }
}

const write = (text: string): void => {
  const own = opened("w")
  const descriptor = own ?? (isatty(2) ? 2 : 0)
  try {
    const bytes = Buffer.from(text)
    for (let done = 0; done < bytes.length; ) {
      try {
        done += writeSync(descriptor, bytes, done)
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return
      }
    }
  } finally {
    if (own !== undefined) closeSync(own)
  }
}

/** Raw mode lets an unfinished line be read. */
const discardInput = (): void => {
  const descriptor = opened(constants.O_RDONLY | constants.O_NONBLOCK)
  if (descriptor === undefined) return
  const stream = new ReadStream(descriptor).setRawMode(true)
  try {
    while (readSync(descriptor, Buffer.alloc(4096)) > 0);
  } catch {
    // There is no more.
  } finally {
    stream.setRawMode(false).destroy()
  }
}

/** The terminal's own line editing does the work. */
const readLine: Terminal["readLine"] = Effect.async((resume) => {
  const own = isatty(0) ? undefined : opened("r")
  const stream = own === undefined ? process.stdin : new ReadStream(own)
  let typed = ""
  const stop = (): void => {
    stream.off("data", onData).off("end", onEnd).off("error", onEnd).pause()
    if (own !== undefined) stream.destroy()
  }
  const onData = (chunk: Buffer): void => {
    typed += chunk.toString()
    if (!/[\r\n]/.test(typed)) return
    stop()
    resume(Effect.succeed(typed.split(/[\r\n]/)[0]))
  }
  const onEnd = (): void => {
    stop()
    write("\n")
    resume(Effect.succeed(undefined))
  }
  stream.on("data", onData).on("end", onEnd).on("error", onEnd).resume()
  return Effect.sync(stop)
})

/** A person is taken to be there when stdin is a terminal, or stderr is and its keyboard can be opened. */
export const findTerminal = (): Terminal | undefined => {
  if (!isatty(0)) {
    const keyboard = isatty(2) ? opened("r") : undefined
    if (keyboard === undefined) return undefined
    closeSync(keyboard)
  }
  return {
    write: (text) => Effect.sync(() => write(text)),
    discardInput: Effect.sync(discardInput),
    readLine,
    hasColours: !process.env.NO_COLOR && process.env.TERM !== "dumb"
  }
}
