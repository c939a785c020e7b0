/** A process in a pod, over the exec WebSocket. Each message starts with the number of its stream. */
import { PassThrough, Writable } from "node:stream"
import type * as Sdk from "@kubernetes/client-node"
import type { TerminalSize } from "../../../domain/terminal/Job.js"
import type { SandboxProcess } from "../../../services/sandbox/Backends.js"
import { attempt } from "../../os/attempt.js"
import { latch } from "../../os/latch.js"
import { fromStreams } from "../streams.js"
import type { Apis } from "./Cluster.js"
import { failed } from "./failed.js"
import { mainContainer } from "./manifests.js"

const streams = { stdin: 0, stdout: 1, stderr: 2, status: 3, resize: 4, close: 255 } as const

/** The first that can end a process's input and keep its output. */
const protocol = "v5.channel.k8s.io"

const mostMessageBytes: number = 256 * 1024

/** A load balancer in front of the API server drops a silent connection, often after a minute. */
const pingMillis = 20_000

export interface PodProcess extends SandboxProcess {
  /** The cluster's words, where it could not run the process. */
  readonly fault: Promise<string | undefined>
}

const exitCodeOf = (status: Sdk.V1Status | undefined): number | undefined => {
  const code = status?.details?.causes?.find(({ reason }) => reason === "ExitCode")?.message
  return status?.status === "Success" ? 0 : code === undefined ? undefined : Number(code)
}

/** The SDK's own `exec` has no flow control in either direction, so this uses the socket below it. */
export const execInPod = async (
  { sockets, namespace }: Apis,
  {
    pod,
    argv,
    hasTerminal
  }: { readonly pod: string; readonly argv: ReadonlyArray<string>; readonly hasTerminal: boolean },
  wanted: AbortSignal
): Promise<PodProcess> => {
  const flags = { container: mainContainer, stdin: true, stdout: true, stderr: !hasTerminal, tty: hasTerminal }
  const query = new URLSearchParams(Object.entries(flags).map(([name, value]): [string, string] => [name, `${value}`]))
  for (const word of argv) query.append("command", word)
  const [stdout, stderr] = [new PassThrough(), new PassThrough()]
  const ended = latch<Sdk.V1Status | undefined>()
  const receive = (stream: number, bytes: Buffer): boolean => {
    const output = stream === streams.stdout ? stdout : stream === streams.stderr ? stderr : undefined
    if (bytes.length === 0) return true
    if (stream === streams.status) ended.open(attempt(() => JSON.parse(bytes.toString()) as Sdk.V1Status))
    if (output?.writable) output.write(bytes)
    return true
  }

  const socket = await sockets.connect(`/api/v1/namespaces/${namespace}/pods/${pod}/exec?${query}`, null, receive)
  const isBehind = (): boolean => stdout.writableNeedDrain || stderr.writableNeedDrain
  // The SDK's handler would also end this process's own stdout when the server closes a stream.
  socket.onmessage = ({ data }) => {
    if (Buffer.isBuffer(data)) receive(data[0] ?? streams.close, data.subarray(1))
    if (isBehind()) socket.pause()
  }
  const catchUp = (): void => void (isBehind() || socket.resume())
  for (const output of [stdout, stderr]) output.on("drain", catchUp).on("close", catchUp)
  if (socket.protocol !== protocol) {
    socket.terminate()
    throw failed(`the cluster's exec does not speak ${protocol}. It needs Kubernetes 1.30 or later.`)
  }

  const send = (stream: number, bytes: Uint8Array): Promise<void> =>
    new Promise((sent) => socket.send(Buffer.concat([Uint8Array.of(stream), bytes]), () => sent()))
  const sendInput = async (bytes: Buffer): Promise<void> => {
    for (let at = 0; at < bytes.length; at += mostMessageBytes)
      await send(streams.stdin, bytes.subarray(at, at + mostMessageBytes))
  }
  const stdin = new Writable({
    write: (chunk: Buffer, _, done) => void sendInput(chunk).then(() => done()),
    final: (done) => void send(streams.close, Uint8Array.of(streams.stdin)).then(() => done())
  })
  const pings = setInterval(() => socket.ping(), pingMillis).unref()
  socket.on("close", () => {
    clearInterval(pings)
    ended.open(undefined)
  })
  void ended.promise.then(() => {
    for (const output of [stdout, stderr]) output.end()
    stdin.destroy()
    socket.terminate()
  })
  const abandon = (): void => {
    for (const stream of [stdin, stdout, stderr]) stream.destroy()
    socket.terminate()
  }
  return {
    ...fromStreams({ stdin, stdout, stderr, status: ended.promise.then(exitCodeOf), abandon, wanted }),
    resize: ({ columns, rows }: TerminalSize) =>
      send(streams.resize, Buffer.from(JSON.stringify({ Width: columns, Height: rows }))),
    resizesLate: true,
    fault: ended.promise.then((status) => status?.message)
  }
}
