import { Socket } from "node:net"
import type { Readable, Writable } from "node:stream"
import type { SandboxProcess } from "../../services/sandbox/Backends.js"
import { giveBack } from "../os/chunks.js"

const largeBytes: number = 64 * 1024

async function* untilLost(stream: Readable): AsyncGenerator<Uint8Array> {
  try {
    yield* stream
  } catch {
    // A broken stream has ended. The missing end frame is what tells the outcome.
  }
}

/** Puts back what was read ahead. */
export async function* startingWith(first: Uint8Array, rest: AsyncIterator<Uint8Array>): AsyncGenerator<Uint8Array> {
  if (first.length > 0) yield first
  yield* { [Symbol.asyncIterator]: () => rest }
}

export interface ProcessStreams {
  readonly stdin: Writable
  readonly stdout: Readable
  readonly stderr: Readable
  readonly status: Promise<number | undefined>
  readonly abandon: () => void
  /** Aborted when whoever asked for the process was interrupted, and so will never let go of it. */
  readonly wanted: AbortSignal
}

/** A `SandboxProcess` over Node streams, which turns each of their errors into an end. */
export const fromStreams = ({ stdin, stdout, stderr, status, abandon, wanted }: ProcessStreams): SandboxProcess => {
  for (const stream of [stdin, stdout, stderr]) stream.on("error", () => {})
  if (wanted.aborted) abandon()
  let waiting: Array<() => void> = []
  const wake = (): void => {
    for (const resolve of waiting) resolve()
    waiting = []
  }
  stdin.on("drain", wake).on("close", wake).on("error", wake)
  // Any other stream may still hold a chunk that it has called written.
  const send = (data: Uint8Array): boolean =>
    stdin instanceof Socket && data.length > largeBytes ? stdin.write(data, () => giveBack(data)) : stdin.write(data)
  return {
    write: (data) =>
      !stdin.writable || send(data) ? Promise.resolve() : new Promise((resolve) => waiting.push(resolve)),
    closeInput: () => {
      if (stdin.writable) stdin.end()
    },
    stdout: untilLost(stdout),
    stderr: untilLost(stderr),
    status,
    abandon: () => {
      abandon()
      wake()
    }
  }
}
