import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { reviewerModel } from "../../domain/agent/reviewer.js"
import type { ApprovalPolicy } from "../../domain/approvals/ApprovalPolicy.js"
import { describeCopy } from "../../domain/audit/copies.js"
import type { Check } from "../../domain/config/Check.js"
import { checks } from "../../domain/config/Check.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { checkOwnRules } from "./checkOwnRules.js"

const whoApproves = ({ mode, yolo, contained }: ApprovalPolicy, model: string | undefined): string => {
  if (contained) return "run unasked, since nothing of the host is writable from the sandbox"
  if (mode === "off") return "run unasked, since approvals.mode is off"
  if (yolo === "on") return "run unasked, since HERMES_YOLO_MODE is set"
  if (mode === "manual") return "go to a person"
  return model === undefined ? "go to a person, since smart mode has no model" : `go to ${model}, then to a person`
}

/** `doctor`'s lines on approvals and their record. */
export const checkApprovals = (resolution: Resolution): Effect.Effect<Array<Check>, never, TerminalScope | AuditLog> =>
  Effect.gen(function* () {
    const policy = yield* (yield* TerminalScope).policy
    const { approvals } = policy
    const { settings, managed } = resolution
    const model = approvals.mode === "smart" ? reviewerModel(resolution) : Either.right(undefined)
    const lists = `${settings["approvals.deny"].length} in approvals.deny, ${settings.command_allowlist.length} in command_allowlist`
    const fault = yield* (yield* AuditLog).fault
    const copies = yield* (yield* AuditLog).copies({ send: false })
    const effect = managed.enforce ? "Nothing runs until that is fixed." : "Commands go unrecorded until that is fixed."
    return [
      ...checks("approvals", "ok", [
        `Risky commands ${whoApproves(approvals, Either.getOrUndefined(model)?.model)}. Entries: ${lists}.`
      ]),
      ...(yield* checkOwnRules(policy)),
      ...checks("approvals", "warning", Either.isLeft(model) ? [model.left.message] : []),
      ...checks("approvals", managed.enforce ? "broken" : "warning", fault === undefined ? [] : [`${fault} ${effect}`]),
      ...copies.flatMap((copy) =>
        copy.waiting > 0 && copy.error !== null
          ? checks("approvals", "warning", [`${describeCopy(copy)} Fix that, and run \`hermes audit forward\`.`])
          : checks("approvals", "ok", [describeCopy(copy)])
      )
    ]
  }).pipe(Effect.catchTag("PolicyUnavailable", () => Effect.succeed([])))
