/** The way of one action from its verdict, past whoever must be asked, to its audit entry. */

import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { ApprovalOutcome, Surface } from "../../domain/approvals/Approval.js"
import type { FallbackMode } from "../../domain/approvals/ApprovalPolicy.js"
import { refusalFor } from "../../domain/approvals/refusal.js"
import type { Outcome } from "../../domain/audit/AuditEntry.js"
import type { Checkpoint } from "../../domain/checkpoints/Checkpoint.js"
import type { Action, Place } from "../../domain/policy/Action.js"
import { auditEntryOf } from "../../domain/policy/auditEntryOf.js"
import type { Judgement } from "../../domain/policy/judge.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { runsOnHost } from "../../domain/sandbox/kinds.js"
import { refusalOf } from "../../domain/terminal/Command.js"
import { CommandRefused } from "../../domain/terminal/errors.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import type { ShellState } from "../../domain/terminal/ShellState.js"
import { Approver } from "../../services/approvals/Approver.js"
import { Grants } from "../../services/approvals/Grants.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import type { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { Notices } from "../../services/Notices.js"
import type { Checks } from "../../services/sandbox/SandboxPool.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { announce } from "../checkpoints/announce.js"
import type { Saving } from "../checkpoints/assess.js"
import { assess, needsSurvey } from "../checkpoints/assess.js"
import { beginSession } from "../checkpoints/sessionStart.js"
import { countDecision, traced } from "../telemetry/metrics.js"
import { judgeInProjects } from "./judgeInProjects.js"
import type { ApprovalServices } from "./seekApproval.js"
import { seekApproval } from "./seekApproval.js"

export type GateServices = ApprovalServices | AuditLog | TerminalScope | SecretScope | Checkpoints

/** Records how an action that was let through ended. */
export type RecordOutcome = (outcome: Outcome) => Effect.Effect<void>

export interface Gate extends Checks<CommandRefused | PolicyUnavailable> {
  readonly close: RecordOutcome
  /** What was saved before the command ran, if anything was. */
  readonly checkpoint: () => Checkpoint | undefined
}

type Phase =
  | { readonly _tag: "Undecided" }
  /** It may run, and is not recorded yet: its sandbox may still fail to start, or its state change the verdict. */
  | { readonly _tag: "Cleared"; readonly judgement: Judgement; readonly answer: ApprovalOutcome | undefined }
  | { readonly _tag: "Recorded"; readonly close: RecordOutcome }

/** A yes, and what it was given for. */
interface Approval {
  readonly answer: ApprovalOutcome
  readonly terms: ReadonlySet<string>
}

/** On any other surface, nobody to ask means no. */
export const fallbackBySurface: Readonly<Partial<Record<Surface, FallbackMode>>> = {
  exec: "single_query_mode",
  run: "single_query_mode",
  chat: "single_query_mode",
  cron: "cron_mode",
  api: "unattended_mode",
  webhook: "unattended_mode",
  mcp: "unattended_mode"
}

/** An approval holds for these findings, in this place, under these modes. */
const termsOf = ({ sandbox, cwd, approvals }: TerminalPolicy, { open }: Judgement): Array<string> =>
  open.map(({ rule, key, start, end }) =>
    JSON.stringify([sandbox, cwd, approvals.mode, approvals.fallbackModes, rule, key, start, end])
  )

export const recordJudgement = (
  judgement: Judgement,
  answer?: ApprovalOutcome
): Effect.Effect<RecordOutcome, CommandRefused, AuditLog | Session> =>
  Effect.contextWithEffect((services: Context.Context<AuditLog | Session>) => {
    const entry = auditEntryOf(judgement, Context.get(services, Session), answer)
    return Effect.zipRight(
      countDecision({ verdict: entry.verdict, decided_by: entry.decided_by, allowed: String(entry.allowed) }),
      traced("audit")(Context.get(services, AuditLog).record(entry))
    )
  })

export const ran: Outcome = { status: "ran", exit_code: null }

export const outcomeOf = (exit: Exit.Exit<unknown, unknown>): Outcome => ({
  status: Exit.isSuccess(exit) ? "ran" : Exit.isInterrupted(exit) ? "interrupted" : "failed",
  exit_code: null
})

/** Every command comes this way, so one that no rule matches takes few steps. */
const gateFor = (action: Action, on: Place["on"], services: Context.Context<GateServices>): Gate => {
  const session = Context.get(services, Session)
  const { ask } = Context.get(services, Approver)
  const fallbackMode = ask === undefined ? fallbackBySurface[session.surface] : undefined
  let phase: Phase = { _tag: "Undecided" }
  let approval: Approval | undefined
  let checkpoint: Checkpoint | undefined
  const inServices = <A, E>(effect: Effect.Effect<A, E, GateServices>): Effect.Effect<A, E> =>
    Effect.mapInputContext(effect, () => services)
  const record = (judgement: Judgement, answer?: ApprovalOutcome): Effect.Effect<RecordOutcome, CommandRefused> =>
    inServices(recordJudgement(judgement, answer))

  const refuse = Effect.fnUntraced(function* (judgement: Judgement, answer?: ApprovalOutcome) {
    yield* record(judgement, answer)
    const { reason, by, rules } = refusalFor(judgement, answer)
    const redacted = yield* Context.get(services, SecretScope).redact(refusalOf(action.command)?.reason ?? reason)
    return yield* new CommandRefused({ reason: redacted, backend: judgement.backend, by, rules })
  })

  const seek = Effect.fnUntraced(function* (
    policy: TerminalPolicy,
    judgement: Judgement,
    state: ShellState | undefined
  ) {
    const unanswered: ApprovalOutcome = { allowed: false, by: ask === undefined ? "nobody" : "human" }
    const pending =
      on === "sandbox" && action.kind === "command" ? { state, hasInput: action.hasInput === true } : undefined
    const answer = yield* seekApproval(judgement, policy, fallbackMode, pending).pipe(
      Effect.provide(services),
      traced("approval"),
      Effect.onInterrupt(() => Effect.ignore(record(judgement, unanswered)))
    )
    if (!answer.allowed) return yield* refuse(judgement, answer)
    approval = { answer, terms: new Set(termsOf(policy, judgement)) }
    phase = { _tag: "Cleared", judgement, answer }
    return "judge again" as const
  })

  const check = Effect.fnUntraced(function* (policy: TerminalPolicy, state: ShellState | undefined) {
    const { yolo, mode } = policy.approvals
    if (mode !== "off" && (yolo === "refused" || (session.yolo && yolo === "forbidden")))
      yield* Context.get(services, Notices).warn("YOLO has no effect: approvals are managed by your administrator.")
    const gatewayPids = yield* Context.get(services, TerminalScope).gatewayPids
    const { of, startOf } = Context.get(services, Grants)
    const grants = yield* of(session.id, policy.profile)
    if (policy.checkpoints.isEnabled && startOf(session.id, policy.profile) === undefined)
      yield* inServices(beginSession(policy))
    const place = { on, state, gatewayPids }
    const judged = yield* traced("judge")(
      inServices(judgeInProjects(action, policy, place, { yolo: session.yolo, grants, fallbackMode }))
    )
    phase = { _tag: "Undecided" }
    if (judged.verdict === "block") return yield* refuse(judged)
    const answer = approval?.answer
    const isApproved = (judgement: Judgement): boolean =>
      termsOf(policy, judgement).every((each) => approval?.terms.has(each))
    let judgement = judged

    if (needsSurvey(judged, policy)) {
      // With no sandbox to start, one survey will do: the one just before the run.
      if (state === undefined && runsOnHost(policy.backend)) return "go ahead" as const
      const start = startOf(session.id, policy.profile)?.start
      const assessment = yield* traced("survey")(inServices(assess(judged, policy, place, start)))
      const isDue = state !== undefined && isApproved(assessment.judgement)
      const saving: Saving = isDue ? yield* traced("checkpoint")(inServices(assessment.save(session.id))) : assessment
      judgement = saving.judgement
      checkpoint = saving.checkpoint
      if (checkpoint !== undefined) yield* inServices(announce(checkpoint, policy.profile))
      if (saving.fault !== undefined && isApproved(judgement))
        yield* Context.get(services, Notices).warn(`The command runs with no checkpoint. ${saving.fault}`)
    }

    if (!isApproved(judgement)) return yield* seek(policy, judgement, state)
    phase =
      state === undefined
        ? { _tag: "Cleared", judgement, answer }
        : { _tag: "Recorded", close: yield* record(judgement, answer) }
    return "go ahead" as const
  })

  return {
    beforeSandbox: (policy) => check(policy, undefined),
    beforeRun: check,
    checkpoint: () => checkpoint,
    close: (outcome) =>
      Effect.suspend(() => {
        if (phase._tag === "Undecided") return Effect.void
        if (phase._tag === "Recorded") return phase.close(outcome)
        return Effect.ignore(Effect.flatMap(record(phase.judgement, phase.answer), (close) => close(outcome)))
      })
  }
}

export const makeGate = (action: Action, on: Place["on"] = "sandbox"): Effect.Effect<Gate, never, GateServices> =>
  Effect.contextWith((services: Context.Context<GateServices>) => gateFor(action, on, services))

/** For an action that needs no turn in a shell: returns once it may go ahead. */
export const admit = <E, R>(
  action: Action,
  policy: Effect.Effect<TerminalPolicy, E, R>,
  { on, state }: Place = { on: "sandbox" }
): Effect.Effect<RecordOutcome, E | CommandRefused | PolicyUnavailable, R | GateServices> =>
  Effect.gen(function* () {
    const gate = yield* makeGate(action, on)
    const check = Effect.flatMap(policy, (now) => gate.beforeRun(now, state ?? { cwd: now.cwd, exports: new Map() }))
    while ((yield* check) === "judge again");
    return gate.close
  })
