/** The host's end of one relay. It opens sockets on a sandbox's loopback, and trusts nothing that comes back. */
import type { SocketConstructorOpts } from "node:net"
import { createServer, Socket } from "node:net"
import type { Duplex } from "node:stream"
import type { SandboxProcess } from "../../../services/sandbox/Backends.js"
import { latch } from "../../os/latch.js"
import type { Frame } from "./frames.js"
import { addressBytes, encodeFrame, framesIn, headerBytes, kinds, socketAddress } from "./frames.js"
import { RelayedSocket } from "./RelayedSocket.js"

/** A connection from inside the sandbox. */
export type Incoming = Duplex & { readonly localAddress?: string | undefined }

export type StopListening = () => void

/** A relay that has stopped reading is given up once this much waits for it. */
const mostUnsentBytes: number = 300 * 1024 * 1024

/** What a frame costs in memory beside its bytes. */
const frameOverhead = 512

export class Relay {
  isAlive = true
  /** The sandbox's own name, once the relay has started. */
  hostname = ""
  private readonly greeting = latch<boolean>()
  /** Whether it has started. */
  readonly ready: Promise<boolean> = this.greeting.promise
  private readonly replies: Array<(reply: Frame | undefined) => void> = []
  private readonly listeners = new Map<number, (incoming: Incoming) => void>()
  private readonly receivers = new Map<number, (frame: Frame) => void>()
  private readonly closers = new Set<() => void>()
  private unsentBytes = 0

  /** With `nextHandle`, each TCP socket is handed over, and no connection passes through the relay. */
  constructor(
    private readonly process: SandboxProcess,
    private readonly nextHandle?: () => Promise<object | undefined>
  ) {
    void this.read()
  }

  /** Absent where the port is taken or not allowed. */
  listen(address: string, port: number, accept: (incoming: Incoming) => void): Promise<StopListening | undefined> {
    return this.open(kinds.openListener, address, port, (id, handle) => {
      if (handle === undefined) return this.register(this.listeners, id, accept)
      const server = createServer({ allowHalfOpen: true, noDelay: true }, accept).on("error", () => {})
      server.listen(handle, 4096)
      return this.untilClosed(() => server.close())
    })
  }

  answerDatagrams(
    address: string,
    port: number,
    answer: (datagram: Uint8Array) => Promise<Uint8Array | undefined>
  ): Promise<StopListening | undefined> {
    return this.open(kinds.openDatagrams, address, port, (id) =>
      this.register(this.receivers, id, ({ payload }: Frame) => {
        const peer = Buffer.from(payload.subarray(0, addressBytes))
        void answer(payload.subarray(addressBytes)).then(
          (reply) => reply && this.send(kinds.datagram, id, Buffer.concat([peer, reply]))
        )
      })
    )
  }

  connect(address: string, port: number): Promise<Duplex | undefined> {
    return this.open(kinds.openConnection, address, port, (id, handle) =>
      handle === undefined
        ? this.socketAt(id, "")
        : new Socket({ handle, allowHalfOpen: true } as SocketConstructorOpts).setNoDelay()
    )
  }

  /** The start of the sandbox's /proc/net/tcp and tcp6. */
  socketTables(): Promise<string> {
    return this.request(kinds.listPorts, undefined, (reply) => reply?.payload.toString("latin1") ?? "")
  }

  /** Text that changes with the number of its TCP sockets. It costs the kernel a hundredth of what the tables do. */
  socketCounts(): Promise<string> {
    return this.request(kinds.countSockets, undefined, (reply) =>
      String(reply?.payload.toString("latin1").match(/^TCP6?: inuse \d+/gm))
    )
  }

  close(): void {
    if (!this.isAlive) return
    this.isAlive = false
    this.greeting.open(false)
    this.process.closeInput()
    this.process.abandon()
    for (const close of [...this.closers]) close()
    for (const reply of this.replies.splice(0)) reply(undefined)
  }

  private async read(): Promise<void> {
    for await (const frame of framesIn(this.process.stdout)) {
      if (!this.isAlive) break
      const { kind, id } = frame
      if (kind === kinds.ready) this.greet(frame)
      else if (kind === kinds.reply) this.replies.shift()?.(frame)
      else if (kind === kinds.accepted) this.accept(frame)
      else this.receivers.get(id)?.(frame)
    }
    this.close()
  }

  private greet({ payload }: Frame): void {
    this.hostname = payload.toString("latin1", 0, 256).trim().toLowerCase()
    this.greeting.open(true)
  }

  private accept({ id, payload }: Frame): void {
    const isSound = payload.length === 4 + addressBytes && !this.receivers.has(id) && !this.listeners.has(id)
    const accept = isSound ? this.listeners.get(payload.readInt32LE()) : undefined
    if (!isSound) this.close()
    else if (accept === undefined) this.send(kinds.drop, id)
    else accept(this.socketAt(id, payload.subarray(8, 12).join(".")))
  }

  private socketAt(id: number, localAddress: string): RelayedSocket {
    const close = (): void => void socket.destroy()
    const socket: RelayedSocket = new RelayedSocket((kind, payload) => {
      if (kind === kinds.drop) this.receivers.delete(id) && this.closers.delete(close)
      this.send(kind, id, payload)
    }, localAddress)
    this.receivers.set(id, (frame) => socket.receive(frame))
    this.closers.add(close)
    return socket
  }

  private register<A>(map: Map<number, A>, id: number, value: A): StopListening {
    map.set(id, value)
    return this.untilClosed(() => map.delete(id) && this.send(kinds.drop, id))
  }

  private untilClosed(close: () => unknown): StopListening {
    const once = (): void => void (this.closers.delete(once) && close())
    this.closers.add(once)
    if (!this.isAlive) once()
    return once
  }

  private open<A>(
    kind: number,
    address: string,
    port: number,
    adopt: (id: number, handle?: object) => A
  ): Promise<A | undefined> {
    return this.request(kind, socketAddress(address, port), (reply) => {
      if (reply === undefined || reply.id < 0) return undefined
      if (this.nextHandle === undefined || kind === kinds.openDatagrams) return adopt(reply.id)
      return this.nextHandle().then((handle) => handle && adopt(reply.id, handle))
    })
  }

  /** `take` runs before the next frame is read, which may already be for the new socket. */
  private request<A>(
    kind: number,
    payload: Uint8Array | undefined,
    take: (reply: Frame | undefined) => A | Promise<A>
  ): Promise<A> {
    return new Promise((resolve) => {
      if (!this.isAlive) return resolve(take(undefined))
      this.replies.push((reply) => resolve(take(reply)))
      this.send(kind, 0, payload)
    })
  }

  private send(kind: number, id: number, payload?: Uint8Array): void {
    if (!this.isAlive) return
    const cost = frameOverhead + headerBytes + (payload?.length ?? 0)
    this.unsentBytes += cost
    void this.process.write(encodeFrame(kind, id, payload)).then(() => {
      this.unsentBytes -= cost
    })
    if (this.unsentBytes > mostUnsentBytes) this.close()
  }
}
