/** One session's use of its sandbox's proxy: its variables, whose gate decides, and what its command is told. */

import { setMaxListeners } from "node:events"
import { readFileSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { trustVariables } from "../../domain/host/trustVariables.js"
import { explainConnection, summarise } from "../../domain/network/hints.js"
import { listeningPorts } from "../../domain/network/listeningPorts.js"
import type { NetworkPolicy } from "../../domain/network/NetworkPolicy.js"
import { proxyVariables } from "../../domain/network/proxyVariables.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { ConnectionGate, Lookups, OpenGate, Refusal } from "../../services/network/ConnectionGate.js"
import { attempt } from "../os/attempt.js"
import type { Latch } from "../os/latch.js"
import { latch } from "../os/latch.js"
import type { SandboxTrust } from "./credentials/SandboxTrust.js"
import type { Entrance } from "./Entrance.js"
import type { Caller } from "./proxy/Caller.js"

type Environment = TerminalPolicy["environment"]

/** What a session needs of its sandbox's `Egress`. */
export interface SessionHost {
  readonly lookups: Lookups
  readonly trust: SandboxTrust
  readonly run: <A>(effect: Effect.Effect<A>, options: { readonly signal: AbortSignal }) => Promise<A>
  /** The entrance, if it needs no work for this policy. */
  openEntrance(policy: NetworkPolicy): Entrance | undefined
  open(policy: NetworkPolicy): Effect.Effect<Entrance, BackendFailed>
  activate(session: SessionEgress): void
  leave(session: SessionEgress): void
}

const ended: Refusal = {
  _tag: "Refusal",
  rule: "network.no-session",
  reason: "the session that this proxy address belongs to has ended. Use the one in HTTPS_PROXY."
}

export const noSession: Caller = { admit: async () => ended, portsOf: async () => ended, report: () => {} }

const mostRemembered = 100

/** The latest command. What earlier ones left running uses its gate. */
interface Command {
  readonly open: OpenGate | undefined
  readonly policy: NetworkPolicy
  gate?: Promise<ConnectionGate>
  /** Set while it runs in the foreground. */
  end: Latch<void> | undefined
  readonly failures: Set<string>
  /** Names that it looked up, and did not connect to. */
  readonly unused: Set<string>
}

const hostPorts = (): ReadonlySet<number> =>
  listeningPorts(["tcp", "tcp6"].map((table) => attempt(() => readFileSync(`/proc/net/${table}`, "latin1"))).join("\n"))

const needsTrust = ({ network }: TerminalPolicy): boolean => network.credentials.length > 0

export class SessionEgress {
  private command: Command | undefined
  private readonly closing = new AbortController()
  private provided: { readonly from: Environment; readonly key: string; readonly environment: Environment } | undefined

  readonly caller: Caller = {
    admit: (to) =>
      this.consult((gate, { end, unused }) => {
        unused.delete(to.host)
        return gate.admit(to, end && Effect.promise(() => end.promise))
      }),
    portsOf: (host) =>
      this.consult((gate, { unused }) => {
        if (unused.size < mostRemembered) unused.add(host)
        return gate.portsOf(host)
      }),
    report: (reason) => {
      if (this.command !== undefined && this.command.failures.size < mostRemembered) this.command.failures.add(reason)
    }
  }

  constructor(
    private readonly host: SessionHost,
    readonly address: string
  ) {
    setMaxListeners(0, this.closing.signal)
  }

  get isInForeground(): boolean {
    return this.command?.end !== undefined
  }

  /** The policy's variables with the proxy's, if the entrance is open. The same object while nothing changes. */
  environmentNow(policy: TerminalPolicy): Environment | undefined {
    const entrance = this.host.openEntrance(policy.network)
    if (entrance === undefined || !needsTrust(policy)) return entrance && this.environmentAt(entrance, policy)
    const trust = this.host.trust.folderFor(policy)
    return trust === undefined ? undefined : this.environmentAt(entrance, policy, trust)
  }

  /** The same, once it has opened the entrance. */
  environment(policy: TerminalPolicy): Effect.Effect<Environment, BackendFailed> {
    return Effect.zipWith(
      this.host.open(policy.network),
      needsTrust(policy) ? this.host.trust.install(policy) : Effect.succeed(undefined),
      (entrance, trust) => this.environmentAt(entrance, policy, trust)
    )
  }

  begin(open: OpenGate | undefined, policy: NetworkPolicy, isInForeground: boolean): void {
    this.command = { open, policy, end: isInForeground ? latch() : undefined, failures: new Set(), unused: new Set() }
    this.host.activate(this)
  }

  /** Withdraws the questions about its connections. */
  end(): void {
    this.command?.end?.open()
    if (this.command !== undefined) this.command.end = undefined
  }

  /** One line about the command's connections, if any failed. A program may exit 0 although it was refused. */
  readonly explain = (status: number, lastOutput: () => ReadonlyArray<string>): string | undefined => {
    if (this.command === undefined) return undefined
    const { policy, failures, unused } = this.command
    if (failures.size > 0) return summarise([...failures], policy)
    return status === 0
      ? undefined
      : explainConnection(lastOutput().join("\n"), { policy, lookedUp: [...unused], hostPorts })
  }

  close(): void {
    this.end()
    this.closing.abort()
    this.host.leave(this)
  }

  private environmentAt(
    { port, hasNames }: Entrance,
    { environment: from }: TerminalPolicy,
    trust?: string
  ): Environment {
    const key = `${port} ${hasNames} ${trust}`
    if (this.provided?.from === from && this.provided.key === key) return this.provided.environment
    const added = [...proxyVariables(`${this.address}:${port}`, hasNames), ...(trust ? trustVariables(trust) : [])]
    const environment = new Map([...from, ...added.map(([name, value]) => [name, Redacted.make(value)] as const)])
    this.provided = { from, key, environment }
    return environment
  }

  private async consult<A extends object>(
    ask: (gate: ConnectionGate, command: Command) => Effect.Effect<A | Refusal>
  ): Promise<A | Refusal> {
    const { command, host, closing } = this
    if (command?.open === undefined || closing.signal.aborted) return ended
    try {
      command.gate ??= host.run(command.open(host.lookups), closing)
      const answer = await host.run(ask(await command.gate, command), closing)
      if ("reason" in answer && command.failures.size < mostRemembered) command.failures.add(answer.reason)
      return answer
    } catch {
      return ended
    }
  }
}
