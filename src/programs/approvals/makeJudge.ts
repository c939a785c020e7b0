import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Decision } from "../../domain/approvals/decide.js"
import type { Projects } from "../../domain/approvals/OwnRule.js"
import type { Place } from "../../domain/policy/Action.js"
import type { Rules } from "../../domain/policy/judge.js"
import { noApprovals, rulesOf } from "../../domain/policy/judge.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import type { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { assess, needsSurvey } from "../checkpoints/assess.js"
import { availableResolution } from "../config/readSettings.js"
import { judgeInProjects } from "./judgeInProjects.js"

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

const mostRemembered = 1024

/** A batch runs nothing, so one look at a directory's rules serves all its commands, as one policy does. */
const lookingOnce = (terminal: TerminalScope["Type"]): TerminalScope["Type"] => {
  const seen = new Map<string, Projects>()
  const projectsAt = (directories: ReadonlyArray<string>): Effect.Effect<Projects> => {
    const key = directories.join("\0")
    const known = seen.get(key)
    if (known !== undefined) return Effect.succeed(known)
    if (seen.size >= mostRemembered) seen.clear()
    return Effect.tap(terminal.projectsAt(directories), (found) => seen.set(key, found))
  }
  return { ...terminal, projectsAt }
}

/** Gives verdicts as they are before any model or person is asked. It runs, saves and records nothing. */
export const makeJudge = (
  yolo: boolean
): Effect.Effect<(command: string) => Effect.Effect<Decision, PolicyUnavailable>, PolicyUnavailable, JudgeServices> =>
  Effect.zipWith(
    currentRules,
    Effect.updateService(Effect.context<TerminalScope | Checkpoints>(), TerminalScope, lookingOnce),
    ({ rules, place }, services) =>
      (command) =>
        judgeInProjects({ kind: "command", command }, rules, place, { ...noApprovals, yolo }).pipe(
          Effect.flatMap((judged) =>
            needsSurvey(judged, rules)
              ? Effect.flatMap(assess(judged, rules, place, undefined), ({ rehearse }) => rehearse)
              : Effect.succeed(judged)
          ),
          Effect.mapInputContext((_: Context.Context<never>) => services)
        )
  )
