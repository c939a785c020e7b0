/** The way of one command from its text to a recorded decision. */
import * as Effect from "effect/Effect"
import type { Surface } from "../../domain/approvals/Approval.js"
import type { StandIn } from "../../domain/approvals/ApprovalPolicy.js"
import { analyse } from "../../domain/approvals/analyse.js"
import type { Concern, Decision } from "../../domain/approvals/decide.js"
import { decide } from "../../domain/approvals/decide.js"
import { refusalFor } from "../../domain/approvals/refusal.js"
import type { Decided, Outcome } from "../../domain/audit/AuditEntry.js"
import { refusalOf } from "../../domain/terminal/Command.js"
import { CommandRefused } from "../../domain/terminal/errors.js"
import type { ShellState } from "../../domain/terminal/ShellState.js"
import type { TerminalPolicy } from "../../domain/terminal/TerminalPolicy.js"
import { Approver } from "../../services/approvals/Approver.js"
import { Grants } from "../../services/approvals/Grants.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { Notices } from "../../services/Notices.js"
import type { Admit } from "../../services/sandbox/SandboxPool.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { ApprovalServices, Ruling } from "./seekApproval.js"
import { seekApproval } from "./seekApproval.js"

export type GateServices = ApprovalServices | AuditLog | TerminalScope | SecretScope

export interface Gate {
  readonly admit: Admit<CommandRefused>
  /** Records how a command that was let through ended. */
  readonly close: (outcome: Outcome) => Effect.Effect<void>
}

const standIns: Readonly<Record<Surface, StandIn | undefined>> = {
  exec: "single_query_mode",
  cron: "cron_mode",
  api: "unattended_mode",
  webhook: "unattended_mode",
  library: undefined
}

/** An approval holds for these findings, in this place, under these modes. */
const termsOf = (policy: TerminalPolicy, { rule, start, end }: Concern): string =>
  JSON.stringify([policy.sandbox, policy.cwd, policy.approvals.mode, policy.approvals.standIns, rule, start, end])

export const makeGate = (command: string, hasInput: boolean): Effect.Effect<Gate, never, GateServices> =>
  Effect.gen(function* () {
    const services = yield* Effect.context<GateServices>()
    const [session, audit, terminal, grants] = [yield* Session, yield* AuditLog, yield* TerminalScope, yield* Grants]
    const { ask } = yield* Approver
    const standIn = ask === undefined ? standIns[session.surface] : undefined
    let approval: { readonly ruling: Ruling; readonly terms: ReadonlySet<string> } | undefined
    /** The decision to run, until it is written. */
    let pending: Decided | undefined
    let recordOutcome: Gate["close"] | undefined

    const entryFor = (
      policy: TerminalPolicy,
      cwd: string,
      { verdict, concerns }: Decision,
      { allowed, by }: Ruling
    ): Decided => ({
      user: session.user,
      surface: session.surface,
      session: typeof session.id === "string" ? session.id : null,
      backend: policy.backend,
      command,
      cwd,
      verdict: by === approval?.ruling.by ? "ask" : verdict,
      allowed,
      rule: concerns[0]?.rule ?? null,
      rules: [...new Set(concerns.map(({ rule }) => rule))],
      decided_by: by
    })

    const refuse = (entry: Decided, decision: Decision): Effect.Effect<never, CommandRefused, GateServices> =>
      Effect.gen(function* () {
        pending = undefined
        yield* audit.record(entry)
        const { reason, by, rules } = refusalFor(decision, entry.decided_by)
        return yield* new CommandRefused({
          reason: yield* (yield* SecretScope).redact(refusalOf(command)?.reason ?? reason),
          backend: entry.backend,
          by,
          rules
        })
      })

    const admit = (
      policy: TerminalPolicy,
      state: ShellState | undefined
    ): Effect.Effect<boolean, CommandRefused, GateServices> =>
      Effect.gen(function* () {
        const { approvals, profile, backend } = policy
        if (
          (approvals.yolo === "refused" || (session.yolo && approvals.yolo === "forbidden")) &&
          approvals.mode !== "off"
        )
          yield* (yield* Notices).warn("YOLO has no effect: approvals are managed by your administrator.")
        const around = approvals.surroundings(state, { hasInput, gatewayPids: yield* terminal.gatewayPids })
        const standing = { yolo: session.yolo, grants: yield* grants.of(session.id, profile), standIn }
        const decision = decide(analyse(command, around), approvals, standing)
        const terms = decision.open.map((concern) => termsOf(policy, concern))
        const mustAsk = decision.verdict === "ask" && !terms.every((each) => approval?.terms.has(each))
        // Only an answer that still stands is the last word: a rule that has since come to block is not overruled by it.
        const ruling: Ruling = mustAsk
          ? yield* seekApproval({ command, profile, backend, cwd: around.cwd }, decision, approvals, standIn).pipe(
              Effect.onInterrupt(() =>
                Effect.ignore(
                  audit.record(
                    entryFor(policy, around.cwd, decision, {
                      allowed: false,
                      by: ask === undefined ? "nobody" : "human"
                    })
                  )
                )
              )
            )
          : decision.verdict === "block"
            ? { allowed: false, by: decision.by }
            : (approval?.ruling ?? { allowed: true, by: decision.by })
        if (mustAsk) approval = { ruling, terms: new Set(terms) }
        const entry = entryFor(policy, around.cwd, decision, ruling)
        if (!ruling.allowed) return yield* refuse(entry, decision)
        const isFinal = !mustAsk && state !== undefined
        pending = isFinal ? undefined : entry
        if (isFinal) recordOutcome = yield* audit.record(entry)
        return !mustAsk
      })

    return {
      admit: (policy, state) => Effect.provide(admit(policy, state), services),
      close: (outcome) =>
        Effect.suspend(() => {
          if (recordOutcome !== undefined) return recordOutcome(outcome)
          // It was allowed, and the sandbox never came up.
          return pending === undefined
            ? Effect.void
            : Effect.ignore(Effect.flatMap(audit.record(pending), (record) => record(outcome)))
        })
    }
  })
