/** Moves a fast tunnel to a small process that joins its sockets in the kernel, which spares two copies of each byte. */
import type { ChildProcess } from "node:child_process"
import { spawn } from "node:child_process"
import { Socket } from "node:net"
import type { Duplex } from "node:stream"
import { TLSSocket } from "node:tls"
import { attempt } from "../../os/attempt.js"
import type { TakeOver } from "./join.js"

/** A tunnel that is slower than this costs too little to be worth a process. */
const burst = { bytes: 2 * 1024 * 1024, millis: 50 } as const

const mostProcesses = 16

const isPlain = (stream: Duplex): stream is Socket => stream instanceof Socket && !(stream instanceof TLSSocket)

export class Splicers {
  private readonly children = new Set<ChildProcess>()

  /** `program` is the relay's, where it runs on the host. */
  constructor(private readonly program: string | undefined) {}

  get count(): number {
    return this.children.size
  }

  /** Absent where the tunnel cannot be moved. */
  watch(client: Duplex, upstream: Duplex): TakeOver | undefined {
    const { program } = this
    if (program === undefined || !isPlain(client) || !isPlain(upstream)) return undefined
    let [since, moved] = [performance.now(), 0]
    return (bytes) => {
      moved += bytes
      if (moved < burst.bytes) return false
      const isFast = performance.now() - since < burst.millis
      ;[since, moved] = [performance.now(), 0]
      return isFast && this.count < mostProcesses && this.start(program, [client, upstream])
    }
  }

  close(): void {
    for (const child of this.children) child.stdin?.destroy()
  }

  private start(program: string, sockets: ReadonlyArray<Socket>): boolean {
    const child = attempt(() =>
      spawn(program, ["splice"], { cwd: "/", env: {}, detached: true, stdio: ["pipe", "ignore", "ignore", ...sockets] })
    )
    child?.on("error", () => {}).stdin?.on("error", () => {})
    if (child?.pid === undefined) {
      // Node stops reading a socket that it gives to a child, even to one that fails to start.
      for (const socket of sockets) socket.resume()
      return false
    }
    this.children.add(child.once("exit", () => this.children.delete(child)))
    for (const socket of sockets) socket.destroy()
    return true
  }
}
