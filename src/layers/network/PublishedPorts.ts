/** Opens the ports of a sandbox's servers on the host's loopback, for as long as they listen. */
import type { Server, Socket } from "node:net"
import { createServer } from "node:net"
import { listeningPorts } from "../../domain/network/listeningPorts.js"
import { mostConnections } from "./proxy/EgressProxy.js"
import { join } from "./proxy/join.js"
import type { Relay } from "./relay/Relay.js"

const mostPorts = 64

/** A server usually starts soon after its command does, so the looks come less often as time passes. */
const lookMillis = { first: 100, last: 1000 } as const

/** One socket may have taken another's place, so equal counts spare only so many looks at the tables. */
const mostSpared = 20

export class PublishedPorts {
  private readonly servers = new Map<number, Server>()
  private readonly sockets = new Set<Socket>()
  private listening = new Set<number>()
  private isWanted: ((port: number) => boolean) | undefined
  private timer: NodeJS.Timeout | undefined
  private counts = ""
  private spared = 0
  private isLooking = false
  private millis: number = lookMillis.last

  constructor(private readonly relay: Relay) {}

  /** Absent means none. */
  choose(isWanted: ((port: number) => boolean) | undefined): void {
    this.isWanted = isWanted
    this.update()
  }

  /** A command is starting. */
  expectServers(): void {
    if (this.isWanted === undefined || (this.millis === lookMillis.first && this.timer !== undefined)) return
    this.millis = lookMillis.first
    this.schedule()
  }

  close(): void {
    this.choose(undefined)
    clearTimeout(this.timer)
    for (const socket of this.sockets) socket.destroy()
  }

  private schedule(): void {
    clearTimeout(this.timer)
    this.timer = this.isLooking ? undefined : setTimeout(() => void this.look(), this.millis).unref()
  }

  private async look(): Promise<void> {
    this.timer = undefined
    this.isLooking = true
    const counts = await this.relay.socketCounts()
    if (counts !== this.counts || ++this.spared > mostSpared) {
      this.listening = listeningPorts(await this.relay.socketTables())
      this.counts = counts
      this.spared = 0
    }
    this.isLooking = false
    this.update()
    this.millis = Math.min(this.millis * 1.2, lookMillis.last)
    if (this.isWanted !== undefined && this.relay.isAlive) this.schedule()
  }

  private update(): void {
    const wanted = [...this.listening].filter((port) => this.isWanted?.(port)).slice(0, mostPorts)
    for (const [port, server] of this.servers) {
      if (!wanted.includes(port)) this.servers.delete(port) && server.close()
    }
    for (const port of wanted.filter((port) => !this.servers.has(port))) {
      const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => void this.carry(socket, port))
      // A port that the host uses stays the host's. The next look tries again.
      server.on("error", () => server.listening || this.servers.delete(port))
      server.maxConnections = mostConnections
      this.servers.set(port, server.listen(port, "127.0.0.1"))
    }
  }

  private async carry(socket: Socket, port: number): Promise<void> {
    this.sockets.add(socket.on("error", () => {}).once("close", () => this.sockets.delete(socket)))
    const inside = (await this.relay.connect("127.0.0.1", port)) ?? (await this.relay.connect("::1", port))
    if (inside === undefined) socket.destroy()
    else join(socket, inside)
  }
}
