/** The way of one command from its text to a recorded decision. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Surface } from "../../domain/approvals/Approval.js"
import type { FallbackMode } from "../../domain/approvals/ApprovalPolicy.js"
import type { Concern, Decision } from "../../domain/approvals/decide.js"
import { decide } from "../../domain/approvals/decide.js"
import { refusalFor, sourceOfRefusal } from "../../domain/approvals/refusal.js"
import type { Subject } from "../../domain/approvals/Subject.js"
import type { Decided, Outcome } from "../../domain/audit/AuditEntry.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { refusalOf } from "../../domain/terminal/Command.js"
import { CommandRefused } from "../../domain/terminal/errors.js"
import type { ShellState } from "../../domain/terminal/ShellState.js"
import { Approver } from "../../services/approvals/Approver.js"
import { Grants } from "../../services/approvals/Grants.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { Notices } from "../../services/Notices.js"
import type { Admit } from "../../services/sandbox/SandboxPool.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { countDecision, traced } from "../telemetry/metrics.js"
import type { ApprovalOutcome, ApprovalServices } from "./seekApproval.js"
import { seekApproval } from "./seekApproval.js"

export type GateServices = ApprovalServices | AuditLog | TerminalScope | SecretScope

export interface Gate {
  readonly admit: Admit<CommandRefused>
  /** Records how a command that was let through ended. */
  readonly close: (outcome: Outcome) => Effect.Effect<void>
}

interface Judged {
  readonly policy: TerminalPolicy
  readonly cwd: string
  readonly decision: Decision
}

/** On any other surface, nobody to ask means no. */
export const fallbackBySurface: Readonly<Partial<Record<Surface, FallbackMode>>> = {
  exec: "single_query_mode",
  chat: "single_query_mode",
  cron: "cron_mode",
  api: "unattended_mode",
  webhook: "unattended_mode",
  mcp: "unattended_mode"
}

/** An approval holds for these findings, in this place, under these modes. */
const termsOf = ({ sandbox, cwd, approvals }: TerminalPolicy, { rule, start, end }: Concern): string =>
  JSON.stringify([sandbox, cwd, approvals.mode, approvals.fallbackModes, rule, start, end])

export const recordDecision = (audit: AuditLog["Type"], decided: Decided): ReturnType<AuditLog["Type"]["record"]> =>
  Effect.zipRight(
    countDecision({ verdict: decided.verdict, decided_by: decided.decided_by, allowed: String(decided.allowed) }),
    audit.record(decided)
  )

/** Every command comes this way, so one that no rule matches takes few steps. */
const gateFor = (subject: Subject, services: Context.Context<GateServices>): Gate => {
  const { command, hasInput, directory } = subject
  const session = Context.get(services, Session)
  const audit = Context.get(services, AuditLog)
  const { ask } = Context.get(services, Approver)
  const fallbackMode = ask === undefined ? fallbackBySurface[session.surface] : undefined
  let approval: { readonly ruling: ApprovalOutcome; readonly terms: ReadonlySet<string> } | undefined
  /** The decision to run, until it is written. */
  let pending: Decided | undefined
  let recordOutcome: Gate["close"] | undefined

  const entryFor = ({ policy, cwd, decision: { verdict, concerns } }: Judged, ruling: ApprovalOutcome): Decided => ({
    user: session.user,
    surface: session.surface,
    session: typeof session.id === "string" ? session.id : null,
    backend: policy.backend,
    command,
    cwd,
    verdict: ruling === approval?.ruling ? "ask" : verdict,
    allowed: ruling.allowed,
    rule: concerns[0]?.rule ?? null,
    rules: [...new Set(concerns.map(({ rule }) => rule))],
    decided_by: ruling.by
  })

  const judge = (policy: TerminalPolicy, state: ShellState | undefined): Effect.Effect<Judged> =>
    Effect.zipWith(
      Context.get(services, TerminalScope).gatewayPids,
      Context.get(services, Grants).of(session.id, policy.profile),
      (gatewayPids, grants) => {
        const around = policy.approvals.surroundings(state, { hasInput, gatewayPids, directory })
        const sessionApprovals = { yolo: session.yolo, grants, fallbackMode }
        const decision = subject.judge(around, (analysis) => decide(analysis, policy.approvals, sessionApprovals))
        return { policy, cwd: around.cwd, decision }
      }
    )

  const refuse = (judged: Judged, ruling: ApprovalOutcome): Effect.Effect<never, CommandRefused> =>
    Effect.gen(function* () {
      pending = undefined
      const source = sourceOfRefusal(judged.decision, ruling.by, judged.policy.approvals)
      yield* recordDecision(audit, { ...entryFor(judged, ruling), rule_source: source })
      const { reason, by, rules } = refusalFor(judged.decision, ruling.by, source)
      const redacted = yield* Context.get(services, SecretScope).redact(refusalOf(command)?.reason ?? reason)
      return yield* new CommandRefused({ reason: redacted, backend: judged.policy.backend, by, rules })
    })

  const seek = (judged: Judged, terms: ReadonlyArray<string>): Effect.Effect<boolean, CommandRefused> =>
    Effect.gen(function* () {
      const { profile, backend, approvals } = judged.policy
      const unanswered: ApprovalOutcome = { allowed: false, by: ask === undefined ? "nobody" : "human" }
      pending = undefined
      const ruling = yield* seekApproval(
        { command, profile, backend, cwd: judged.cwd },
        judged.decision,
        approvals,
        fallbackMode
      ).pipe(
        Effect.provide(services),
        traced("approval"),
        Effect.onInterrupt(() => Effect.ignore(recordDecision(audit, entryFor(judged, unanswered))))
      )
      if (!ruling.allowed) return yield* refuse(judged, ruling)
      approval = { ruling, terms: new Set(terms) }
      pending = entryFor(judged, ruling)
      return false
    })

  const rule = (judged: Judged, isFinal: boolean): Effect.Effect<boolean, CommandRefused> => {
    const { verdict, by, open } = judged.decision
    if (verdict === "block") return refuse(judged, { allowed: false, by })
    const terms = open.map((concern) => termsOf(judged.policy, concern))
    if (!terms.every((each) => approval?.terms.has(each))) return seek(judged, terms)
    const entry = entryFor(judged, approval?.ruling ?? { allowed: true, by })
    pending = isFinal ? undefined : entry
    if (!isFinal) return Effect.succeed(true)
    return Effect.map(recordDecision(audit, entry), (record) => {
      recordOutcome = record
      return true
    })
  }

  return {
    admit: (policy, state) => {
      const { yolo, mode } = policy.approvals
      const admitted = Effect.flatMap(judge(policy, state), (judged) => rule(judged, state !== undefined))
      if (mode === "off" || !(yolo === "refused" || (session.yolo && yolo === "forbidden"))) return admitted
      const { warn } = Context.get(services, Notices)
      return Effect.zipRight(warn("YOLO has no effect: approvals are managed by your administrator."), admitted)
    },
    close: (outcome) => {
      if (recordOutcome !== undefined) return recordOutcome(outcome)
      // It was allowed, and the sandbox never came up.
      return pending === undefined
        ? Effect.void
        : Effect.ignore(Effect.flatMap(recordDecision(audit, pending), (record) => record(outcome)))
    }
  }
}

export const makeGate = (subject: Subject): Effect.Effect<Gate, never, GateServices> =>
  Effect.contextWith((services: Context.Context<GateServices>) => gateFor(subject, services))
