import * as Effect from "effect/Effect"
import type { Answer, ApprovalOutcome, ApprovalRequest } from "../../domain/approvals/Approval.js"
import type { FallbackMode } from "../../domain/approvals/ApprovalPolicy.js"
import type { Concern } from "../../domain/approvals/decide.js"
import { grantFor, isManaged, isOwn } from "../../domain/approvals/decideOwn.js"
import type { Judgement } from "../../domain/policy/judge.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { Models } from "../../services/agent/Models.js"
import type { Ask } from "../../services/approvals/Approver.js"
import { Approver } from "../../services/approvals/Approver.js"
import { Grants } from "../../services/approvals/Grants.js"
import type { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Notices } from "../../services/Notices.js"
import { Session } from "../../services/terminal/Session.js"
import { addToAllowlist } from "./addToAllowlist.js"
import { awaitAnswer } from "./awaitAnswer.js"
import type { PendingCommand, RunPreview } from "./preview/offerPreview.js"
import type { PreviewServices } from "./preview/previewCommand.js"
import { reviewCommand } from "./reviewCommand.js"

export type ApprovalServices = Approver | Grants | Session | ProfileConfig | Models | Notices | PreviewServices

/** A file's name could be written to steer the model, so it is told only what kind of loss is at stake. */
const forReviewer = ({ key, reason, stake }: Concern): string =>
  `${key}: ${stake === undefined ? reason : reason.replace(stake, () => stake.replace(/:.*/s, "."))}`

const remember = (
  answer: Answer,
  { concerns, choices, profile }: ApprovalRequest
): Effect.Effect<void, never, ApprovalServices> =>
  Effect.gen(function* () {
    if (answer === "once") return
    const { warn } = yield* Notices
    const saved =
      answer === "always" && choices.includes("always")
        ? yield* addToAllowlist(concerns.map(({ key }) => key)).pipe(
            Effect.as(true),
            Effect.catchAll(({ message }) =>
              Effect.as(warn(`The approval holds for this session only. ${message}`), false)
            )
          )
        : false
    // What was saved is left to the file, so that taking it out of there takes it back.
    if (!saved) yield* (yield* Grants).add((yield* Session).id, profile, concerns.map(grantFor))
  })

/** The time that a preview takes is not the person's, so the question after it has a timeout of its own. */
const askPerson = (
  ask: Ask,
  request: ApprovalRequest,
  preview?: RunPreview
): Effect.Effect<ApprovalOutcome, never, ApprovalServices> =>
  Effect.gen(function* () {
    const answer = yield* awaitAnswer(ask, preview === undefined ? request : { ...request, offersPreview: true })
    if (answer === "preview" && preview !== undefined)
      return yield* askPerson(ask, { ...request, preview: yield* preview })
    if (answer === "timeout" || answer === "nobody") return { allowed: false, by: answer }
    const allowed = answer === "once" || answer === "session" || answer === "always"
    if (allowed) yield* remember(answer, request)
    return { allowed, by: "human" }
  })

/**
 * Asks the model in smart mode, then the person, or else the setting that stands in for one. `pending` is given for a
 * shell command, of which the person may want a preview.
 */
export const seekApproval = (
  judgement: Judgement,
  terminal: TerminalPolicy,
  fallbackMode: FallbackMode | undefined,
  pending?: PendingCommand
): Effect.Effect<ApprovalOutcome, never, ApprovalServices> =>
  Effect.gen(function* () {
    const { command, backend, cwd, open, needsPerson } = judgement
    const { profile, approvals: policy } = terminal
    const subject = { command, profile, backend, cwd: cwd ?? "" }
    const setting = fallbackMode === undefined ? undefined : policy.fallbackModes[fallbackMode]
    // The model cannot approve one's own rule, and a project's reason must not steer it on the others.
    const reviewed = open.filter((concern) => !isOwn(concern))
    const managed = open.find(isManaged)
    if (policy.mode === "smart" && setting !== "pinned deny" && reviewed.length > 0) {
      const review = yield* reviewCommand(
        subject.command,
        [...new Set(reviewed.map(forReviewer))],
        `${subject.cwd} (${subject.backend})`
      )
      if (review === "deny" || (review === "approve" && !needsPerson))
        return { allowed: review === "approve", by: "model" }
    }
    const { ask } = yield* Approver
    if (ask === undefined) {
      if (managed !== undefined) return { allowed: false, by: "nobody", source: managed.source }
      const source = setting === "approve" ? undefined : fallbackMode && policy.sourceOf(fallbackMode)
      return { allowed: setting === "approve", by: fallbackMode ?? "nobody", source }
    }
    const choices: Array<Answer> =
      policy.allowlistIsPinned || managed !== undefined
        ? ["once", "session", "deny"]
        : ["once", "session", "always", "deny"]
    const { offerPreview } = yield* Effect.promise(() => import("./preview/offerPreview.js"))
    const preview = pending && (yield* offerPreview(judgement, terminal, pending))
    return yield* askPerson(
      ask,
      { ...subject, concerns: open, choices, timeoutSeconds: policy.timeoutSeconds },
      preview
    )
  })
