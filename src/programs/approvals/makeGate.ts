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
import type { Admission, Checks } from "../../services/sandbox/SandboxPool.js"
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

type Step<A> = Effect.fn.Return<A, CommandRefused | PolicyUnavailable>

/** Every command comes this way, so one that no rule matches takes few steps. */
class ActionGate implements Gate {
  private readonly session: Session["Type"]
  private readonly hasApprover: boolean
  private readonly fallbackMode: FallbackMode | undefined
  private phase: Phase = { _tag: "Undecided" }
  private approval: Approval | undefined
  private saved: Checkpoint | undefined

  constructor(
    private readonly action: Action,
    private readonly on: Place["on"],
    private readonly services: Context.Context<GateServices>
  ) {
    this.session = Context.get(services, Session)
    this.hasApprover = Context.get(services, Approver).ask !== undefined
    this.fallbackMode = this.hasApprover ? undefined : fallbackBySurface[this.session.surface]
  }

  readonly beforeSandbox: Gate["beforeSandbox"] = (policy) => Effect.gen(() => this.check(policy, undefined))

  readonly beforeRun: Gate["beforeRun"] = (policy, state) => Effect.gen(() => this.check(policy, state))

  readonly checkpoint: Gate["checkpoint"] = () => this.saved

  readonly close: RecordOutcome = (outcome) =>
    Effect.suspend(() => {
      const { phase } = this
      if (phase._tag === "Undecided") return Effect.void
      if (phase._tag === "Recorded") return phase.close(outcome)
      return Effect.ignore(Effect.flatMap(this.record(phase.judgement, phase.answer), (close) => close(outcome)))
    })

  private *check(policy: TerminalPolicy, state: ShellState | undefined): Step<Admission> {
    const { action, on, services, session, fallbackMode, approval } = this
    const { yolo, mode } = policy.approvals
    if (mode !== "off" && (yolo === "refused" || (session.yolo && yolo === "forbidden")))
      yield* Context.get(services, Notices).warn("YOLO has no effect: approvals are managed by your administrator.")
    const gatewayPids = yield* Context.get(services, TerminalScope).gatewayPids
    const { of, startOf } = Context.get(services, Grants)
    const grants = yield* of(session.id, policy.profile)
    if (policy.checkpoints.isEnabled && startOf(session.id, policy.profile) === undefined)
      yield* this.inServices(beginSession(policy))
    const place = { on, state, gatewayPids }
    const judged = yield* traced("judge")(
      this.inServices(judgeInProjects(action, policy, place, { yolo: session.yolo, grants, fallbackMode }))
    )
    this.phase = { _tag: "Undecided" }
    if (judged.verdict === "block") return yield* this.refuse(judged)
    const answer = approval?.answer
    const isApproved = (judgement: Judgement): boolean =>
      termsOf(policy, judgement).every((each) => approval?.terms.has(each))
    let judgement = judged

    if (needsSurvey(judged, policy)) {
      // With no sandbox to start, one survey will do: the one just before the run.
      if (state === undefined && runsOnHost(policy.backend)) return "go ahead"
      const start = startOf(session.id, policy.profile)?.start
      const assessment = yield* traced("survey")(this.inServices(assess(judged, policy, place, start)))
      const isDue = state !== undefined && isApproved(assessment.judgement)
      const saving: Saving = isDue
        ? yield* traced("checkpoint")(this.inServices(assessment.save(session.id)))
        : assessment
      judgement = saving.judgement
      this.saved = saving.checkpoint
      if (this.saved !== undefined) yield* this.inServices(announce(this.saved, policy.profile))
      if (saving.fault !== undefined && isApproved(judgement))
        yield* Context.get(services, Notices).warn(`The command runs with no checkpoint. ${saving.fault}`)
    }

    if (!isApproved(judgement)) return yield* this.seek(policy, judgement, state)
    this.phase =
      state === undefined
        ? { _tag: "Cleared", judgement, answer }
        : { _tag: "Recorded", close: yield* this.record(judgement, answer) }
    return "go ahead"
  }

  private *seek(policy: TerminalPolicy, judgement: Judgement, state: ShellState | undefined): Step<Admission> {
    const { action, on } = this
    const unanswered: ApprovalOutcome = { allowed: false, by: this.hasApprover ? "human" : "nobody" }
    const pending =
      on === "sandbox" && action.kind === "command" ? { state, hasInput: action.hasInput === true } : undefined
    const answer = yield* seekApproval(judgement, policy, this.fallbackMode, pending).pipe(
      Effect.provide(this.services),
      traced("approval"),
      Effect.onInterrupt(() => Effect.ignore(this.record(judgement, unanswered)))
    )
    if (!answer.allowed) return yield* this.refuse(judgement, answer)
    this.approval = { answer, terms: new Set(termsOf(policy, judgement)) }
    this.phase = { _tag: "Cleared", judgement, answer }
    return "judge again"
  }

  private *refuse(judgement: Judgement, answer?: ApprovalOutcome): Step<never> {
    yield* this.record(judgement, answer)
    const { reason, by, rules } = refusalFor(judgement, answer)
    const { redact } = Context.get(this.services, SecretScope)
    const redacted = yield* redact(refusalOf(this.action.command)?.reason ?? reason)
    return yield* new CommandRefused({ reason: redacted, backend: judgement.backend, by, rules })
  }

  private record(judgement: Judgement, answer?: ApprovalOutcome): Effect.Effect<RecordOutcome, CommandRefused> {
    return this.inServices(recordJudgement(judgement, answer))
  }

  /** Most checks already run in the context that the gate was made in. */
  private inServices<A, E>(effect: Effect.Effect<A, E, GateServices>): Effect.Effect<A, E> {
    return Effect.withFiberRuntime(({ currentContext }) =>
      currentContext === this.services
        ? (effect as Effect.Effect<A, E>)
        : Effect.mapInputContext(effect, () => this.services)
    )
  }
}

export const makeGate = (action: Action, on: Place["on"] = "sandbox"): Effect.Effect<Gate, never, GateServices> =>
  Effect.contextWith((services: Context.Context<GateServices>) => new ActionGate(action, on, services))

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
