/** The way of one hook call, from the agent's input to a recorded verdict in its format. */

import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { ApprovalOutcome } from "../../domain/approvals/Approval.js"
import { refusalFor } from "../../domain/approvals/refusal.js"
import { describeSaved } from "../../domain/checkpoints/words.js"
import type { Agent } from "../../domain/guard/Agent.js"
import type { HookVerdict } from "../../domain/guard/hookVerdicts.js"
import { hookVerdictOn } from "../../domain/guard/hookVerdicts.js"
import { readCall, readFields, sampleField, senderOf } from "../../domain/guard/readCall.js"
import { failureReply, replyTo } from "../../domain/guard/replies.js"
import type { HookReply, ToolCall } from "../../domain/guard/ToolCall.js"
import { auditEntryOf } from "../../domain/policy/auditEntryOf.js"
import type { Judgement } from "../../domain/policy/judge.js"
import type { CommandRefused } from "../../domain/terminal/errors.js"
import type { PendingApprovals } from "../../services/approvals/PendingApprovals.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { HostDisk } from "../../services/files/Disk.js"
import type { SearchedFiles } from "../../services/guard/SearchedFiles.js"
import { Launch } from "../../services/Launch.js"
import type { Profiles } from "../../services/profile/Profiles.js"
import type { WebClient } from "../../services/web/WebClient.js"
import { withProfile } from "../profile/withProfile.js"
import { askLater, termsOf } from "./askLater.js"
import type { HookContext } from "./judgeCall.js"
import { judgeCall } from "./judgeCall.js"

const askElsewhere =
  "The user can also approve it with `hermes approvals pending` in another terminal. Once they have, make the same call again."

const describeCall = ({ tool, actions: [action] }: ToolCall): string => {
  if (action?.kind === "shell") return action.command
  if (action?.kind === "search") return `${tool} ${action.directory}`
  return action?.kind === "file" ? `${tool} ${action.path}` : tool
}

/** Judges a call, and takes a question that the agent cannot show to `hermes approvals pending`. */
const settle = Effect.fnUntraced(function* (agent: Agent, call: ToolCall, context: HookContext, isSample: boolean) {
  const first = yield* judgeCall(agent, call, context, isSample)
  const unasked = { ...first, ...hookVerdictOn(first.judgement, call.canAsk) }
  if (first.judgement.verdict !== "ask" || call.canAsk || isSample) return unasked
  const answer = yield* askLater(agent, call, first.judgement, context.waitSeconds ?? 0)
  if (answer === "unposted") return unasked
  if (answer === "waiting") return { ...unasked, reason: `${unasked.reason} ${askElsewhere}` }
  if (!answer.allowed) return { ...unasked, answer, reason: refusalFor(first.judgement, answer).reason }
  // Time has passed, and what the command destroys is yet to be saved.
  const again = yield* judgeCall(agent, { ...call, canAsk: true }, context, isSample)
  const isApproved =
    again.judgement.verdict === "ask" && termsOf(agent, call, again.judgement) === termsOf(agent, call, first.judgement)
  const last: HookVerdict = isApproved
    ? { verdict: "allow", reason: "", answer }
    : hookVerdictOn(again.judgement, false)
  return { ...again, ...last }
})

const describeCause = (cause: Cause.Cause<{ readonly message: string }>): string =>
  Cause.isFailType(cause) ? cause.error.message : `internal error: ${Cause.squash(cause)}.`

/**
 * It never fails: whatever goes wrong is a reply that blocks. `input` is the text on stdin, or what was wrong with
 * reading it.
 */
export const answerHook = (
  installedFor: Agent,
  input: Either.Either<string, string>,
  context: HookContext
): Effect.Effect<HookReply, never, Profiles | Launch | HostDisk | SearchedFiles | WebClient | PendingApprovals> =>
  Effect.suspend(() => {
    const fields = Either.flatMap(input, readFields)
    const agent = Either.isRight(fields) ? senderOf(installedFor, fields.right) : installedFor
    const read = Either.flatMap(fields, (each) => readCall(agent, each))
    const call = Either.getOrUndefined(read)
    // Our own MCP tools are among these. The server judges and records each of them.
    if (call?.actions.length === 0) return Effect.succeed(replyTo(agent, { verdict: "allow" }))

    const isSample = Either.getOrUndefined(fields)?.[sampleField] === true
    const log = (judgement: Judgement, answer?: ApprovalOutcome): Effect.Effect<void, CommandRefused, AuditLog> => {
      const entry = auditEntryOf(judgement, { id: call?.session, surface: `guard:${agent}`, user: undefined }, answer)
      return isSample ? Effect.void : Effect.flatMap(AuditLog, (audit) => audit.record(entry))
    }

    const judged = Effect.gen(function* () {
      const valid = yield* Either.mapLeft(read, (fault) => ({ message: `the hook's input ${fault}.` }))
      const { judgement, checkpoint, verdict, reason, answer } = yield* settle(agent, valid, context, isSample)
      yield* log(judgement, answer)
      const notice = checkpoint && describeSaved(checkpoint, (yield* ProfileConfig).profile.name)
      if (verdict === "allow") return replyTo(agent, { verdict, notice })
      return replyTo(agent, {
        verdict,
        reason: yield* (yield* SecretScope).redact(notice ? `${reason} ${notice}` : reason)
      })
    })
    const failed = (reason: string): Effect.Effect<HookReply, never, AuditLog | SecretScope | Launch> =>
      Effect.gen(function* () {
        const command = call === undefined ? `(${reason})` : describeCall(call)
        const cwd = call?.cwd ?? (yield* Launch).host.cwd
        yield* Effect.ignore(
          log({
            command,
            cwd,
            backend: "local",
            verdict: "block",
            by: "error",
            concerns: [],
            open: [],
            needsPerson: false
          })
        )
        return failureReply(agent, yield* (yield* SecretScope).redact(reason))
      })
    return judged.pipe(
      Effect.catchAllCause((cause) => failed(describeCause(cause))),
      withProfile(),
      Effect.catchAllCause((cause) => Effect.succeed(failureReply(agent, describeCause(cause))))
    )
  })
