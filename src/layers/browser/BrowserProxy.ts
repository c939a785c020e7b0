/** One browser's entrance to the egress proxy, on a port of the host's loopback. */
import { once } from "node:events"
import type { AddressInfo } from "node:net"
import { createServer } from "node:net"
import * as Effect from "effect/Effect"
import type { ConnectionGate, Refusal } from "../../services/network/ConnectionGate.js"
import type { Caller } from "../network/proxy/Caller.js"
import { EgressProxy } from "../network/proxy/EgressProxy.js"
import { Splicers } from "../network/proxy/Splicers.js"
import { dialOn } from "../network/proxy/upstream.js"
import type { Network } from "../web/Network.js"

const noGate: Refusal = { _tag: "Refusal", rule: "network.no-session", reason: "the browser has no session." }

const mostRemembered = 20

export class BrowserProxy {
  gate: ConnectionGate | undefined
  private readonly failures = new Set<string>()
  private readonly proxy: EgressProxy
  private readonly server = createServer({ allowHalfOpen: true }, (socket) => this.proxy.accept(socket, this.caller))

  private readonly caller: Caller = {
    admit: async (to) => {
      const answer = await Effect.runPromise(this.gate?.admit(to, undefined) ?? Effect.succeed(noGate)).catch(
        () => noGate
      )
      if (answer._tag === "Refusal") this.caller.report(answer.reason)
      return answer
    },
    portsOf: async () => noGate,
    report: (reason) => void (this.failures.size < mostRemembered && this.failures.add(reason))
  }

  constructor(network: Network) {
    const identityFor = (): Promise<never> => Promise.reject(new Error("the browser has no credentials"))
    this.proxy = new EgressProxy({ dial: dialOn(network), splicers: new Splicers(undefined), identityFor })
  }

  /** Gives its URL. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening")
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`
  }

  /** Why connections have failed since the last call. */
  takeFailures(): Array<string> {
    const failures = [...this.failures]
    this.failures.clear()
    return failures
  }

  close(): void {
    this.gate = undefined
    this.server.close()
    this.proxy.close()
  }
}
