import * as Effect from "effect/Effect"
import type { ApprovalPolicy } from "../../domain/approvals/ApprovalPolicy.js"
import { approvalPolicy } from "../../domain/approvals/ApprovalPolicy.js"
import { analyse } from "../../domain/approvals/analyse.js"
import type { Decision } from "../../domain/approvals/decide.js"
import { decide } from "../../domain/approvals/decide.js"
import type { ShellContext } from "../../domain/shell/Fact.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { availableResolution } from "../config/readSettings.js"

export type JudgeServices = ProfileConfig | TerminalScope | Launch | Profiles

/** The policy that a new session's first command would meet. It needs no backend that works. */
export const currentApprovals: Effect.Effect<
  { readonly policy: ApprovalPolicy; readonly around: ShellContext },
  PolicyUnavailable,
  JudgeServices
> = Effect.gen(function* () {
  const { profile } = yield* ProfileConfig
  const policy = approvalPolicy({
    resolution: yield* availableResolution,
    profile,
    host: (yield* Launch).host,
    isLaunchProfile: profile.name === (yield* Profiles).launchProfile
  })
  const gatewayPids = yield* (yield* TerminalScope).gatewayPids
  return { policy, around: policy.surroundings(undefined, { hasInput: false, gatewayPids }) }
})

/** Gives verdicts as they are before any model or person is asked. It runs and records nothing. */
export const makeJudge = (
  yolo: boolean
): Effect.Effect<(command: string) => Decision, PolicyUnavailable, JudgeServices> =>
  Effect.map(
    currentApprovals,
    ({ policy, around }) =>
      (command) =>
        decide(analyse(command, around), policy, { yolo, grants: new Set(), fallbackMode: undefined })
  )
