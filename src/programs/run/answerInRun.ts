/** The guard's side outside the sandbox. The agent's tools run inside, so they are judged as the sandbox's. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import type { FallbackMode } from "../../domain/approvals/ApprovalPolicy.js"
import { refusalFor } from "../../domain/approvals/refusal.js"
import type { Agent } from "../../domain/guard/Agent.js"
import { hookVerdictOn, strictest } from "../../domain/guard/hookVerdicts.js"
import { guardedAgents } from "../../domain/guard/kinds.js"
import { readCall, readFields, senderOf } from "../../domain/guard/readCall.js"
import { failureReply, replyTo } from "../../domain/guard/replies.js"
import type { FileAction, HookAnswer, HookReply, SearchAction, ToolCall } from "../../domain/guard/ToolCall.js"
import { commandFor } from "../../domain/host/Profile.js"
import type { Place } from "../../domain/policy/Action.js"
import type { Judgement } from "../../domain/policy/judge.js"
import { shellContextOf } from "../../domain/policy/judge.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { resolvePath } from "../../domain/text/paths.js"
import type { Ask } from "../../services/approvals/Approver.js"
import { Approver } from "../../services/approvals/Approver.js"
import { Grants } from "../../services/approvals/Grants.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { HostDisk } from "../../services/files/Disk.js"
import type { SearchedFiles } from "../../services/guard/SearchedFiles.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { WebClient } from "../../services/web/WebClient.js"
import { judgeInProjects } from "../approvals/judgeInProjects.js"
import type { GateServices } from "../approvals/makeGate.js"
import { recordJudgement } from "../approvals/makeGate.js"
import { seekApproval } from "../approvals/seekApproval.js"
import { assess, needsSurvey } from "../checkpoints/assess.js"
import { patchesIn } from "../guard/judgeCall.js"
import { judgeFiles } from "../guard/judgeFiles.js"
import { judgeWeb } from "../guard/judgeWeb.js"

export type RunGuardServices = GateServices | HostDisk | SearchedFiles | WebClient

/** A verdict for each thing that the call does, and the place of its commands. */
const judgeAll = Effect.fnUntraced(function* (
  agent: Agent,
  call: ToolCall,
  policy: TerminalPolicy,
  fallbackMode: FallbackMode | undefined
) {
  const { cwd: start, home } = shellContextOf(policy, { on: "sandbox" })
  const cwd = resolvePath(call.cwd ?? ".", { cwd: start, home })
  const exports = new Map([...policy.environment].map(([name, value]) => [name, Redacted.value(value)]))
  const { hidesDirectory = false } = guardedAgents[agent]
  const { approvals } = policy
  const surroundings: typeof approvals.surroundings = (...given) => ({
    ...approvals.surroundings(...given),
    hidesDirectory
  })
  const rules = { ...policy, approvals: { ...approvals, surroundings } }
  const at = (directory = "."): Place => ({
    on: "sandbox",
    state: { cwd: resolvePath(directory, { cwd, home }), exports }
  })
  const session = {
    yolo: false,
    grants: yield* (yield* Grants).of((yield* Session).id, policy.profile),
    fallbackMode
  }
  const onShell = yield* Effect.forEach(
    call.actions.filter((action) => action.kind === "shell"),
    ({ command, directory }) => judgeInProjects({ kind: "command", command }, rules, at(directory), session)
  )

  // A path that is only the sandbox's holds nothing to protect.
  const { directoryOf } = policy.checkpoints.view()
  const onHost = (action: FileAction | SearchAction): Array<FileAction | SearchAction> => {
    const path = directoryOf(resolvePath(action.kind === "file" ? action.path : action.directory, { cwd, home }))
    if (path === undefined) return []
    if (directoryOf(cwd) === cwd) return [action]
    return [action.kind === "file" ? { ...action, path } : { ...action, directory: path }]
  }
  const uses = [
    ...call.actions.filter((action) => action.kind === "file" || action.kind === "search"),
    ...onShell.flatMap(({ analysis }) => patchesIn(analysis?.calls ?? [], home))
  ].flatMap(onHost)
  const onFiles = uses.length === 0 ? [] : yield* judgeFiles(call.tool, uses, rules, at(), session)

  // A lookup would carry the name out of the sandbox. The proxy judges the address, if a connection follows.
  const client = { ...(yield* WebClient), resolve: () => Effect.succeed([]) }
  const onWeb = yield* Effect.forEach(
    call.actions.filter((action) => "text" in action),
    (action) => Effect.provideService(judgeWeb(call.tool, action, rules, at()), WebClient, client)
  )
  return { judgements: [...onShell, ...onFiles, ...onWeb], place: at() }
})

/** What the run has made is in no checkpoint yet, so it is saved before a command destroys it. */
const saveFirst = Effect.fnUntraced(function* (judgement: Judgement, policy: TerminalPolicy, place: Place) {
  if (!needsSurvey(judgement, policy)) return judgement
  const { checkpoint } = yield* (yield* assess(judgement, policy, place, undefined)).save((yield* Session).id)
  return checkpoint === undefined ? judgement : { ...judgement, checkpoint: checkpoint.id }
})

const decideCall = Effect.fnUntraced(function* (agent: Agent, call: ToolCall, ask: Ask | undefined) {
  const policy = yield* (yield* TerminalScope).policy
  const fallbackMode = ask === undefined ? "single_query_mode" : undefined
  const { judgements, place } = yield* judgeAll(agent, call, policy, fallbackMode)
  const [first, ...others] = judgements
  if (first === undefined) return { verdict: "allow" } satisfies HookAnswer
  const judgement = strictest(first, others)
  if (judgement.verdict !== "ask" || (call.canAsk && ask !== undefined)) {
    const { verdict, reason, answer } = hookVerdictOn(judgement, true)
    yield* recordJudgement(yield* saveFirst(judgement, policy, place), answer)
    return { verdict, reason } satisfies HookAnswer
  }
  const asking = new Map(judgements.filter(({ verdict }) => verdict === "ask").map((each) => [each.command, each]))
  for (const each of asking.values()) {
    const answer = yield* Effect.provideService(seekApproval(each, policy, fallbackMode), Approver, { ask })
    yield* recordJudgement(answer.allowed ? yield* saveFirst(each, policy, place) : each, answer)
    if (answer.allowed) continue
    const where = ` The user answers with \`${commandFor(policy.profile)} approvals pending\` in another terminal.`
    const reason = refusalFor(each, answer).reason + (answer.by === "timeout" ? where : "")
    return { verdict: "block", reason } satisfies HookAnswer
  }
  return { verdict: "allow" } satisfies HookAnswer
})

/** A call must be refused before its agent gives up on the hook and runs it. */
export const inTime = <E, R>(
  agent: Agent,
  deciding: Effect.Effect<HookAnswer, E, R>
): Effect.Effect<HookAnswer, E, R> => {
  const { mostHookSeconds } = guardedAgents[agent]
  if (mostHookSeconds === undefined) return deciding
  const late: HookAnswer = {
    verdict: "block",
    reason: "BLOCKED: this call needs approval, and nobody answered in time."
  }
  return Effect.timeoutTo(deciding, {
    duration: 0.9 * mostHookSeconds * 1000,
    onSuccess: (answer) => answer,
    onTimeout: () => late
  })
}

/** It never fails: whatever goes wrong is a reply that blocks. */
export const answerInRun = (
  installedFor: Agent,
  input: Either.Either<string, string>,
  ask: Ask | undefined
): Effect.Effect<HookReply, never, RunGuardServices> =>
  Effect.gen(function* () {
    const { redact } = yield* SecretScope
    const fields = Either.flatMap(input, readFields)
    const agent = Either.isRight(fields) ? senderOf(installedFor, fields.right) : installedFor
    return yield* Effect.gen(function* () {
      const call = yield* Either.mapLeft(
        Either.flatMap(fields, (each) => readCall(agent, each)),
        (fault) => ({ message: `the hook's input ${fault}.` })
      )
      const answer: HookAnswer = yield* inTime(agent, decideCall(agent, call, ask))
      return replyTo(agent, answer.verdict === "allow" ? answer : { ...answer, reason: yield* redact(answer.reason) })
    }).pipe(
      Effect.catchAllCause((cause) =>
        Effect.map(
          redact(Cause.isFailType(cause) ? cause.error.message : `internal error: ${Cause.squash(cause)}.`),
          (reason) => failureReply(agent, reason)
        )
      )
    )
  })
