/** All that listens on one sandbox's loopback, through one relay. When the relay ends, the sandbox has no network. */
import { boundPorts } from "../../domain/network/boundPorts.js"
import type { Destination } from "../../domain/network/Destination.js"
import { authorityOf } from "../../domain/network/Destination.js"
import type { NetworkPolicy } from "../../domain/network/NetworkPolicy.js"
import { forwardedPorts } from "../../domain/network/NetworkPolicy.js"
import { NameServer } from "./NameServer.js"
import { PublishedPorts } from "./PublishedPorts.js"
import type { Caller } from "./proxy/Caller.js"
import type { ProxyParts } from "./proxy/EgressProxy.js"
import { EgressProxy } from "./proxy/EgressProxy.js"
import { Splicers } from "./proxy/Splicers.js"
import type { Incoming, Relay, StopListening } from "./relay/Relay.js"
import type { StartedRelay } from "./relay/startRelay.js"

/** Each process that shares a container takes the first of these that is free. */
const proxyPorts = { first: 31280, count: 64 } as const

const isProxyPort = (port: number): boolean => port >= proxyPorts.first && port < proxyPorts.first + proxyPorts.count

/** The session that has this address for the proxy. With none, the one that is likeliest to be at work. */
export type FindCaller = (address?: string) => Caller

export class Entrance {
  /** Absent until it has opened. */
  port: number | undefined
  hasNames = false
  private readonly relay: Relay
  private readonly proxy: EgressProxy
  private readonly names: NameServer
  private readonly published: PublishedPorts
  private readonly forwards = new Map<string, StopListening>()
  /** The policy for which every listener is open. */
  private served: NetworkPolicy | undefined

  constructor(
    { relay, program }: StartedRelay,
    parts: Pick<ProxyParts, "dial" | "identityFor">,
    private readonly callerAt: FindCaller
  ) {
    this.relay = relay
    this.proxy = new EgressProxy({ ...parts, splicers: new Splicers(program) })
    this.names = new NameServer(relay, callerAt, (incoming, to) => this.acceptDirect(incoming, to))
    this.published = new PublishedPorts(relay)
  }

  get isAlive(): boolean {
    return this.relay.isAlive
  }

  serves(policy: NetworkPolicy): boolean {
    return this.served === policy && this.relay.isAlive
  }

  /** A port that another process holds in a shared container is tried again at the next call. */
  async serve(policy: NetworkPolicy): Promise<void> {
    const forwarded = forwardedPorts(policy)
    const [hasNames, hasForwards] = await Promise.all([
      this.hasNames || this.names.start(),
      this.forward(forwarded),
      this.openProxy()
    ])
    this.hasNames = hasNames
    this.served = hasNames && hasForwards ? policy : undefined
    const { publish } = policy
    const bound = boundPorts(policy)
    const isOurs = (port: number): boolean => isProxyPort(port) || forwarded.some((each) => each.port === port)
    const isWanted = (port: number): boolean =>
      !isOurs(port) && !bound.has(port) && (publish === "all" ? port >= 1024 : publish.includes(port))
    this.published.choose(publish.length === 0 ? undefined : isWanted)
  }

  expectServers(): void {
    this.published.expectServers()
  }

  close(): void {
    this.published.close()
    this.names.close()
    this.proxy.close()
    this.relay.close()
  }

  private acceptDirect(incoming: Incoming, to: Destination): void {
    this.proxy.acceptDirect(incoming, this.callerAt(), to)
  }

  private acceptAtProxy(incoming: Incoming): void {
    const caller = this.callerAt(incoming.localAddress ?? "")
    const admit: Caller["admit"] = ({ host, port }) => caller.admit({ host: this.names.hostAt(host) ?? host, port })
    this.proxy.accept(incoming, { ...caller, admit })
  }

  /** On every address, of which the sandbox has only its loopback ones. Each session dials its own. */
  private async openProxy(): Promise<void> {
    for (let port: number = proxyPorts.first; this.port === undefined && isProxyPort(port); port++) {
      if (await this.relay.listen("0.0.0.0", port, (incoming) => this.acceptAtProxy(incoming))) this.port = port
    }
  }

  private async forward(destinations: ReadonlyArray<Destination>): Promise<boolean> {
    const wanted = new Map(
      destinations.flatMap((to) => {
        const addresses = /^127\.(?!0\.0\.1$)/.test(to.host) ? [to.host] : ["127.0.0.1", "::1"]
        return addresses.map((address) => [authorityOf({ host: address, port: to.port }), { address, to }] as const)
      })
    )
    for (const [key, stop] of this.forwards) if (!wanted.has(key) && this.forwards.delete(key)) stop()
    const opened = [...wanted]
      .filter(([key]) => !this.forwards.has(key))
      .map(async ([key, { address, to }]) => {
        const stop = await this.relay.listen(address, to.port, (incoming) => this.acceptDirect(incoming, to))
        if (stop !== undefined) this.forwards.set(key, stop)
        // A sandbox may have no IPv6.
        return stop !== undefined || address === "::1"
      })
    return (await Promise.all(opened)).every(Boolean)
  }
}
