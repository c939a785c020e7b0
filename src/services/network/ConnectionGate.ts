import type * as Effect from "effect/Effect"
import type { Destination, DestinationRules } from "../../domain/network/Destination.js"
import type { NetworkPolicy } from "../../domain/network/NetworkPolicy.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"

/** What a decision on a connection needs of this machine. */
export interface Lookups {
  /** With the profile's blocklists as their files are now. */
  readonly rulesFor: (policy: NetworkPolicy) => DestinationRules
  /** Empty means that the lookup failed. */
  readonly resolve: (host: string) => Effect.Effect<ReadonlyArray<string>>
}

export interface Permit {
  readonly _tag: "Permit"
  /** Its `addresses` are those that were judged. There are none where only the company's proxy can look the name up. */
  readonly to: Destination
  /** The policy that allowed it. */
  readonly policy: TerminalPolicy
}

export interface Refusal {
  readonly _tag: "Refusal"
  readonly rule: string
  /** It names the host, the cause and the fix. */
  readonly reason: string
}

/** Decides on the connections of one command, and of what it leaves running, by the policy as it is at the time. */
export interface ConnectionGate {
  /** It may wait for a person. `commandEnd` is there while the command runs in the foreground. */
  readonly admit: (to: Destination, commandEnd: Effect.Effect<void> | undefined) => Effect.Effect<Permit | Refusal>
  /** For a program that looks a name up itself: the ports on which a connection may follow. It asks nobody. */
  readonly portsOf: (host: string) => Effect.Effect<ReadonlyArray<number> | Refusal>
}

export type OpenGate = (lookups: Lookups) => Effect.Effect<ConnectionGate>
