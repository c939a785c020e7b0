import * as Effect from "effect/Effect"
import type { Decision } from "../../domain/approvals/decide.js"
import type { Place } from "../../domain/policy/Action.js"
import type { Rules } from "../../domain/policy/judge.js"
import { noApprovals, rulesOf, shellContextOf } from "../../domain/policy/judge.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import type { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { assess, needsSurvey } from "../checkpoints/assess.js"
import { availableResolution } from "../config/readSettings.js"
import { judgeFrom } from "./judgeInProjects.js"

export type JudgeServices = ProfileConfig | TerminalScope | Launch | Profiles | Checkpoints

/** The policy that a new session's first command would meet. It needs no backend that works. */
export const currentRules: Effect.Effect<
  { readonly rules: Rules; readonly place: Place },
  PolicyUnavailable,
  JudgeServices
> = Effect.gen(function* () {
  const { profile } = yield* ProfileConfig
  const rules = rulesOf({
    resolution: yield* availableResolution,
    profile,
    host: (yield* Launch).host,
    isLaunchProfile: profile.name === (yield* Profiles).launchProfile
  })
  const place: Place = { on: "sandbox", gatewayPids: yield* (yield* TerminalScope).gatewayPids }
  return { rules, place }
})

export type Judge = (command: string) => Effect.Effect<Decision, PolicyUnavailable, TerminalScope | Checkpoints>

/** Gives verdicts as they are before any model or person is asked. It runs, saves and records nothing. */
export const makeJudge = (yolo: boolean): Effect.Effect<Judge, PolicyUnavailable, JudgeServices> =>
  Effect.gen(function* () {
    const { rules, place } = yield* currentRules
    const judge = yield* judgeFrom(shellContextOf(rules, place).cwd, rules, place, { ...noApprovals, yolo })
    return (command) =>
      Effect.flatMap(judge({ kind: "command", command }), (judged) =>
        needsSurvey(judged, rules)
          ? Effect.flatMap(assess(judged, rules, place, undefined), ({ rehearse }) => rehearse)
          : Effect.succeed(judged)
      )
  })
