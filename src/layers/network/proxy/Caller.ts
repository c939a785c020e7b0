import type { Destination } from "../../../domain/network/Destination.js"
import type { Permit, Refusal } from "../../../services/network/ConnectionGate.js"

/** The session that a connection comes from. No promise here rejects. */
export interface Caller {
  readonly admit: (to: Destination) => Promise<Permit | Refusal>
  readonly portsOf: (host: string) => Promise<ReadonlyArray<number> | Refusal>
  /** For a failure that a program cannot be told the cause of, such as that of a tunnel. */
  readonly report: (reason: string) => void
}
