import { Readable, Writable } from "node:stream"
import type { ReadableStream } from "node:stream/web"
import type { ContainerProcess } from "modal"
import type { SandboxProcess } from "../../../services/sandbox/Backends.js"
import { latch } from "../../os/latch.js"
import { fromStreams } from "../streams.js"
import { isUndelivered } from "./failed.js"

/** Well below gRPC's usual limit for a message. */
const pieceBytes: number = 1024 * 1024

/** The SDK's `wait` retries for ever while the service is down. Only its inner form can be called off. */
const waitFor = (remote: ContainerProcess<Uint8Array>, signal: AbortSignal): Promise<number> =>
  remote._wait?.(signal) ?? remote.wait()

/** The SDK resumes each stream at its offset after a short break. An error that reaches us means that it gave up. */
export const remoteProcess = (remote: ContainerProcess<Uint8Array>, wanted: AbortSignal): SandboxProcess => {
  const writer = remote.stdin.getWriter()
  const dropped = new AbortController()
  const status = latch<number | undefined>()
  const send = async (data: Buffer): Promise<void> => {
    for (let at = 0; at < data.length; at += pieceBytes) await writer.write(data.subarray(at, at + pieceBytes))
  }
  const endInput = (): Promise<void> => writer.close().catch(() => {})
  // Each write is a round trip, so all that has queued up goes in one.
  const stdin = new Writable({
    highWaterMark: pieceBytes,
    writev: (chunks, done) => void send(Buffer.concat(chunks.map(({ chunk }) => chunk))).then(() => done(), done),
    final: (done) => void endInput().then(() => done())
  })
  const stdout = Readable.fromWeb(remote.stdout as ReadableStream)
  const stderr = Readable.fromWeb(remote.stderr as ReadableStream)
  const abandon = (): void => {
    status.open(undefined)
    dropped.abort()
    for (const stream of [stdin, stdout, stderr]) stream.destroy()
    void endInput()
  }
  for (const stream of [stdout, stderr]) stream.on("error", abandon)
  // A process may close its input and go on. One that we can no longer reach would wait for it in vain.
  stdin.on("error", (error) => isUndelivered(error) && abandon())
  void waitFor(remote, dropped.signal)
    .then(status.open, () => status.open(undefined))
    // The lease's `cat` outlives the process until its input ends.
    .then(() => stdin.writable && stdin.end())
  return fromStreams({ stdin, stdout, stderr, status: status.promise, abandon, wanted })
}
