/** Counts what interrupted the work: each question that a person saw, and each refusal. */

import type { AuditEntry } from "./AuditEntry.js"
import { destinationOf } from "./destinationOf.js"

export interface Interruptions {
  /** A person was asked, and said yes. For a guarded agent, the question went to its own prompt. */
  asked: number
  refused: number
}

export type Ranked = Readonly<Interruptions & { name: string }>

export interface AuditStats extends Readonly<Interruptions> {
  readonly decisions: number
  readonly rules: ReadonlyArray<Ranked>
  readonly hosts: ReadonlyArray<Ranked>
}

export interface Tally {
  readonly add: (decision: AuditEntry) => void
  /** With the `top` rules and hosts. 0 means all. */
  readonly result: (top: number) => AuditStats
}

const webHostOf = ({ rule, command }: AuditEntry): string | undefined =>
  rule?.startsWith("web.") ? /^\w+ https?:\/\/(?:[^/@\s]*@)?(\[[^\]]+\]|[^/:?#\s]+)/.exec(command)?.[1] : undefined

const ranked = (counts: ReadonlyMap<string, Interruptions>, top: number): Array<Ranked> =>
  Array.from(counts, ([name, count]) => ({ name, ...count }))
    .sort((one, other) => other.asked + other.refused - one.asked - one.refused || (one.name < other.name ? -1 : 1))
    .slice(0, top || undefined)

export const makeTally = (): Tally => {
  const total = { decisions: 0, asked: 0, refused: 0 }
  const [rules, hosts] = [new Map<string, Interruptions>(), new Map<string, Interruptions>()]
  return {
    add: (decision) => {
      const { allowed, decided_by, rule } = decision
      const destination = destinationOf(decision)
      const host = destination?.host ?? webHostOf(decision)
      const wasAsked = decided_by === "human" || decided_by === "agent"
      // An answer about a host is followed by the connection's own entry.
      const isAnswer = destination !== undefined && decided_by !== "network"
      if (!isAnswer) total.decisions++
      const result =
        decided_by === "agent" || (wasAsked && allowed) ? "asked" : allowed || isAnswer ? undefined : "refused"
      if (result === undefined) return
      const [counts, name] = host === undefined ? [rules, rule ?? decided_by] : [hosts, host]
      const count = counts.get(name) ?? { asked: 0, refused: 0 }
      counts.set(name, count)
      count[result]++
      total[result]++
    },
    result: (top) => ({ ...total, rules: ranked(rules, top), hosts: ranked(hosts, top) })
  }
}
