import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { settingField } from "../../domain/agent/ModelBlock.js"
import { reviewerModel } from "../../domain/agent/reviewer.js"
import type { Review } from "../../domain/approvals/review.js"
import { parseReview, reviewPrompt } from "../../domain/approvals/review.js"
import type { Resolution } from "../../domain/config/resolve.js"
import type { Redactor } from "../../domain/config/secrets/redact.js"
import { redactCommand, redactShapes } from "../../domain/config/secrets/redact.js"
import { Models } from "../../services/agent/Models.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Notices } from "../../services/Notices.js"
import { describeModelError } from "./describeModelError.js"

const timeoutKey: string = "auxiliary.approval.timeout"

const secondsToWait = (resolution: Resolution): number => {
  const seconds = Number(settingField(resolution, timeoutKey)?.text)
  return seconds > 0 ? Math.min(seconds, 3600) : 30
}

/** Fails with the cause and the fix. */
const askModel = (
  resolution: Resolution,
  redact: Redactor,
  command: string,
  reasons: ReadonlyArray<string>,
  place: string | undefined
): Effect.Effect<Review, string, Models> =>
  Effect.gen(function* () {
    const spec = yield* Effect.mapError(reviewerModel(resolution), ({ message }) => message)
    if (spec === undefined) return "escalate"
    const rules = settingField(resolution, "approvals.smart_policy")?.text
    const { system, user } = yield* reviewPrompt(
      command,
      reasons,
      (text) => redactCommand(resolution.redact(text)),
      rules,
      place
    )
    const model = yield* (yield* Models).open(spec)
    const seconds = secondsToWait(resolution)
    const reply = yield* model
      .generateText({
        prompt: [
          { role: "system", content: system },
          { role: "user", content: [{ type: "text", text: user }] }
        ]
      })
      .pipe(
        Effect.mapError((error) => describeModelError(error, spec, redact)),
        Effect.timeoutFail({
          duration: Duration.seconds(seconds),
          onTimeout: () => `${spec.model} did not answer in ${seconds} s. Use a faster model, or raise ${timeoutKey}.`
        }),
        // The server runs on real time, whatever clock the caller has.
        Effect.withClock(Clock.make())
      )
    // A reply that was cut short may have been going on to say "… only if".
    const review = ["length", "content-filter", "error"].includes(reply.finishReason)
      ? undefined
      : parseReview(reply.text)
    if (review !== undefined) return review
    return yield* Effect.fail(
      `${spec.model} did not answer APPROVE, DENY or ESCALATE. Set auxiliary.approval.model to one that does.`
    )
  })

/** Smart mode's verdict on a flagged command. Whatever goes wrong, the command goes to a person. */
export const reviewCommand = (
  command: string,
  reasons: ReadonlyArray<string>,
  place?: string
): Effect.Effect<Review, never, ProfileConfig | Models | Notices> =>
  Effect.gen(function* () {
    const resolution = yield* (yield* ProfileConfig).resolution
    const notices = yield* Notices
    const redact: Redactor = (text) => redactShapes(resolution.redact(text))
    return yield* askModel(resolution, redact, command, reasons, place).pipe(
      Effect.catchAllDefect((defect) =>
        Effect.fail(`The model's client failed (${String(defect)}). Reinstall hermes.`)
      ),
      Effect.catchAll((why) =>
        Effect.as(notices.warn(redact(`the approval model is left out. ${why}`)), "escalate" as const)
      )
    )
  })
