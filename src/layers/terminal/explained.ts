/** Adds one line to the stderr of a command that failed on something that its sandbox denied. */

import * as Effect from "effect/Effect"
import { staleCheckouts } from "../../domain/sandbox/denials.js"
import { timedOutStatus } from "../../domain/terminal/Command.js"
import type { ProjectHooks } from "../../services/sandbox/Backends.js"
import type { CommandStreams } from "../../services/sandbox/SandboxPool.js"
import type { Finish } from "./Shell.js"

/** Of each stream. Test runners and package managers print their errors well before their last line. */
const tailBytes: number = 16 * 1024

/** Keeps the end of a stream, and copies nothing until it is asked. */
class Tail {
  private readonly chunks: Array<Uint8Array> = []
  private length = 0

  add(chunk: Uint8Array): void {
    this.chunks.push(chunk)
    this.length += chunk.length
    while (this.length - (this.chunks[0]?.length ?? 0) >= tailBytes) this.length -= this.chunks.shift()?.length ?? 0
  }

  text(): string {
    return Buffer.concat(this.chunks).subarray(-tailBytes).toString()
  }
}

/** `lastOutput` gives the end of stderr, and then of stdout. The result is a line without its newline. */
export type Explain = (status: number, lastOutput: () => ReadonlyArray<string>) => string | undefined

export const byProject =
  ({ explain }: ProjectHooks): Explain =>
  (status, lastOutput) =>
    lastOutput()
      .map((text) => explain(status === 0 ? staleCheckouts(text) : text))
      .find((line) => line !== undefined)

/** The first that has something to say gives the line. */
export const explained = <E, F>(
  explainers: ReadonlyArray<Explain>,
  streams: CommandStreams<E>,
  run: (streams: CommandStreams<E>) => Effect.Effect<Finish | undefined, F>
): Effect.Effect<Finish | undefined, E | F> => {
  if (explainers.length === 0) return run(streams)
  const { stdout, stderr } = streams
  const [out, err] = [new Tail(), new Tail()]
  const keeping =
    (tail: Tail, write: CommandStreams<E>["stdout"]) =>
    (chunk: Uint8Array): Effect.Effect<void, E> => {
      tail.add(chunk)
      return write(chunk)
    }
  return Effect.tap(
    run({ stdout: keeping(stderr ? out : err, stdout), stderr: stderr && keeping(err, stderr) }),
    (finish) => {
      if (finish !== undefined && !("status" in finish)) return Effect.void
      const said = err.text()
      const line = explainers.reduce<string | undefined>(
        (found, explain) => found ?? explain(finish?.status ?? timedOutStatus, () => [said, out.text()]),
        undefined
      )
      return line === undefined
        ? Effect.void
        : (stderr ?? stdout)(Buffer.from(`${/(^|\n)$/.test(said) ? "" : "\n"}${line}\n`))
    }
  )
}
