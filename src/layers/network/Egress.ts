/** One sandbox's way out, for as long as this process has the sandbox open. */

import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Runtime from "effect/Runtime"
import type * as Scope from "effect/Scope"
import type { NetworkPolicy } from "../../domain/network/NetworkPolicy.js"
import { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { Lookups } from "../../services/network/ConnectionGate.js"
import type { Namespaces, Sandbox } from "../../services/sandbox/Backends.js"
import { within } from "../os/within.js"
import type { Network } from "../web/Network.js"
import { systemNetwork } from "../web/Network.js"
import { SandboxTrust } from "./credentials/SandboxTrust.js"
import { Entrance } from "./Entrance.js"
import { lookupsOn } from "./lookups.js"
import type { Caller } from "./proxy/Caller.js"
import type { Dial } from "./proxy/upstream.js"
import { dialOn } from "./proxy/upstream.js"
import { startRelay } from "./relay/startRelay.js"
import type { SessionHost } from "./SessionEgress.js"
import { noSession, SessionEgress } from "./SessionEgress.js"

const answerSeconds = 30

export class Egress implements SessionHost {
  readonly trust: SandboxTrust
  /** By their address for the proxy. The one that last started a command comes last. */
  private readonly sessions = new Map<string, SessionEgress>()
  private readonly lock: Effect.Semaphore = Effect.unsafeMakeSemaphore(1)
  private entrance: Entrance | undefined
  private namespaces: Namespaces | undefined
  private serial = 0

  constructor(
    private readonly sandbox: Sandbox,
    private readonly backend: string,
    private readonly dial: Dial,
    readonly lookups: Lookups,
    readonly run: SessionHost["run"]
  ) {
    this.trust = new SandboxTrust(sandbox, backend)
  }

  /** Its addresses count up from 127.0.0.1, and stay below those of names. */
  join(): SessionEgress {
    this.serial = (this.serial % (2 ** 23 - 1)) + 1
    return new SessionEgress(this, [127, this.serial >> 16, (this.serial >> 8) & 255, this.serial & 255].join("."))
  }

  activate(session: SessionEgress): void {
    this.sessions.delete(session.address)
    this.sessions.set(session.address, session)
    this.entrance?.expectServers()
  }

  leave({ address }: SessionEgress): void {
    this.sessions.delete(address)
  }

  openEntrance(policy: NetworkPolicy): Entrance | undefined {
    return this.entrance?.serves(policy) && this.namespaces?.isAlive() !== false ? this.entrance : undefined
  }

  open(policy: NetworkPolicy): Effect.Effect<Entrance, BackendFailed> {
    const serve = (entrance: Entrance): Effect.Effect<boolean> =>
      Effect.map(within(entrance.serve(policy), answerSeconds * 1000), (answer) => {
        if (Option.isNone(answer) || entrance.port === undefined) entrance.close()
        return entrance.isAlive
      })
    return Effect.gen(this, function* () {
      const kept = this.namespaces?.isAlive() === false ? undefined : this.entrance
      if (kept?.isAlive && (yield* serve(kept))) return kept
      this.close()
      this.namespaces = yield* this.sandbox.proxied?.namespaces ?? Effect.succeed(undefined)
      const started = yield* startRelay(this.sandbox, this.backend, this.namespaces)
      const entrance = new Entrance(started, { dial: this.dial, identityFor: this.trust.identityFor }, (address) =>
        this.callerAt(address)
      )
      this.entrance = entrance
      if (yield* serve(entrance)) return entrance
      const reason = "its network relay could not open a port for the proxy. Retry, or set network.mode to off or open."
      return yield* new BackendFailed({ backend: this.backend, reason })
    }).pipe(this.lock.withPermits(1))
  }

  close(): void {
    this.trust.removeFiles()
    this.entrance?.close()
    this.entrance = undefined
  }

  private callerAt(address?: string): Caller {
    if (address !== undefined) return this.sessions.get(address)?.caller ?? noSession
    const sessions = [...this.sessions.values()]
    return (sessions.findLast(({ isInForeground }) => isInForeground) ?? sessions.at(-1))?.caller ?? noSession
  }
}

/** `network` takes the place of the machine's. */
export const openEgress = (
  sandbox: Sandbox,
  backend: string,
  network: Network = systemNetwork
): Effect.Effect<Egress, never, Scope.Scope> =>
  Effect.gen(function* () {
    const run = Runtime.runPromise(yield* Effect.interruptible(Effect.runtime<never>()))
    const egress = new Egress(sandbox, backend, dialOn(network), lookupsOn(network), run)
    yield* Effect.addFinalizer(() => Effect.sync(() => egress.close()))
    return egress
  })
