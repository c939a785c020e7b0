import * as Effect from "effect/Effect"
import type { ApprovalRequest } from "../../domain/approvals/Approval.js"
import { grantFor } from "../../domain/network/Destination.js"
import type { CommandRefused } from "../../domain/terminal/errors.js"
import type { Ask } from "../../services/approvals/Approver.js"
import { Grants } from "../../services/approvals/Grants.js"
import type { AuditLog } from "../../services/audit/AuditLog.js"
import type { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Notices } from "../../services/Notices.js"
import { Session } from "../../services/terminal/Session.js"
import { addToAllowlist } from "../approvals/addToAllowlist.js"
import { awaitAnswer } from "../approvals/awaitAnswer.js"
import { ran, recordJudgement } from "../approvals/makeGate.js"
import type { Weighed } from "./judgeDestination.js"

export type AskServices = Grants | Session | ProfileConfig | Notices | AuditLog

const requestFor = ({ judgement: { command, backend, open }, to, policy }: Weighed): ApprovalRequest => ({
  command,
  isConnection: true,
  concerns: open.map((concern) => ({
    ...concern,
    key: to.host,
    reason: "It is not in network.allow. The sandbox could send it anything that it can read.",
    start: command.indexOf(" ") + 1,
    end: command.length
  })),
  choices: ["once", "session", "always", "deny"],
  profile: policy.profile,
  backend,
  cwd: policy.cwd,
  timeoutSeconds: policy.approvals.timeoutSeconds
})

const save = (host: string): Effect.Effect<boolean, never, ProfileConfig | Notices> =>
  Effect.catchAll(Effect.as(addToAllowlist([host], "network.allow"), true), ({ message }) =>
    Effect.flatMap(Notices, ({ warn }) =>
      Effect.as(warn(`The approval holds for this session only. ${message}`), false)
    )
  )

/**
 * Asks the person about a host, on every port. `session` and `always` are stored here, and the caller keeps a `once` or
 * a `no` for its command. The question is withdrawn when the command ends.
 */
export const askAboutHost = Effect.fnUntraced(function* (
  ask: Ask,
  weighed: Weighed,
  commandEnd: Effect.Effect<void> = Effect.never
): Effect.fn.Return<"once" | "stored" | "no", CommandRefused, AskServices> {
  const { judgement, to, policy } = weighed
  const withdrawn = Effect.as(commandEnd, "timeout" as const)
  const answer = yield* Effect.raceFirst(awaitAnswer(ask, requestFor(weighed)), withdrawn)
  const allowed = answer === "once" || answer === "session" || answer === "always"
  const by = answer === "timeout" || answer === "nobody" ? answer : "human"
  yield* (yield* recordJudgement(judgement, { allowed, by }))(ran)
  if (!allowed) return "no"
  if (answer === "once") return "once"
  if (!(answer === "always" && (yield* save(to.host))))
    yield* (yield* Grants).add((yield* Session).id, policy.profile, [grantFor(to.host)])
  return "stored"
})
