/** The user's own terminal, for a question that must not touch a command's streams. */
import { closeSync, openSync, writeSync } from "node:fs"
import { isatty, ReadStream } from "node:tty"
import * as Effect from "effect/Effect"
import type { Terminal } from "../../services/Stdio.js"

const opened = (flags: string): number | undefined => {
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

/** The terminal's own line editing does the work. What follows a line waits for the next question. */
const lineReader = (): Terminal["readLine"] => {
  let pending = ""
  return Effect.async((resume) => {
    const take = (): boolean => {
      const [line = "", rest] = pending.split(/\r\n?|\n/, 2)
      if (rest === undefined) return false
      pending = pending.slice(line.length).replace(/^(\r\n?|\n)/, "")
      resume(Effect.succeed(line))
      return true
    }
    if (take()) return
    const own = isatty(0) ? undefined : opened("r")
    const stream = own === undefined ? process.stdin : new ReadStream(own)
    const stop = (): void => {
      stream.off("data", onData).off("end", onEnd).off("error", onEnd).pause()
      if (own !== undefined) stream.destroy()
    }
    const onData = (chunk: Buffer): void => {
      pending += chunk.toString()
      if (/[\r\n]/.test(pending)) stop()
      take()
    }
    const onEnd = (): void => {
      stop()
      resume(Effect.succeed(undefined))
    }
    stream.on("data", onData).on("end", onEnd).on("error", onEnd).resume()
    return Effect.sync(stop)
  })
}

/** A person is taken to be there when stdin is a terminal, or stderr is and its keyboard can be opened. */
export const findTerminal = (): Terminal | undefined => {
  if (!isatty(0)) {
    const keyboard = isatty(2) ? opened("r") : undefined
    if (keyboard === undefined) return undefined
    closeSync(keyboard)
  }
  return {
    write: (text) => Effect.sync(() => write(text)),
    readLine: lineReader(),
    hasColours: !process.env.NO_COLOR && process.env.TERM !== "dumb"
  }
}
