/** What `exec` and `shell` share: the session that they run in, and their own exit statuses. */
import * as Effect from "effect/Effect"
import type { SettingPinned } from "../../domain/config/pins.js"
import { flagsAgainstPins } from "../../domain/config/pins.js"
import type { ProfileNotFound } from "../../domain/host/Profile.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { Change, PreviewUnavailable } from "../../domain/sandbox/preview/Preview.js"
import type { JobFailed } from "../../domain/terminal/Job.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { availableResolution } from "../../programs/config/readSettings.js"
import type { FileServices } from "../../programs/files/FileSystem.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import type { CommandError } from "../../programs/terminal/runCommand.js"
import { withSession } from "../../programs/terminal/withSession.js"
import { Stdio } from "../../services/Stdio.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { askOnTerminal } from "../approvals/askOnTerminal.js"
import { warnOfLostOverlay, warnOfPinnedDirectory } from "../config/overlay.js"
import type { CliServices } from "../core/CliCommand.js"

export interface Report {
  readonly status: "ran" | "timeout" | "unavailable" | "refused"
  readonly exit_code: number
  readonly stdout: string
  readonly stderr: string
  readonly backend: string | null
  readonly reason: string | null
  readonly truncated?: true
  /** The id of the checkpoint that was saved first. */
  readonly checkpoint?: string
  /** For a preview that ran. */
  readonly incomplete?: boolean
  readonly changes?: ReadonlyArray<Change>
}

export const reportFailure = (
  error: CommandError | JobFailed | PreviewUnavailable | SettingPinned | ProfileNotFound
): Report => {
  const refused = error._tag === "CommandRefused" || error._tag === "SettingPinned"
  return {
    status: refused ? "refused" : "unavailable",
    exit_code: refused ? 126 : 125,
    stdout: "",
    stderr: "",
    backend: "backend" in error ? (error.backend ?? null) : null,
    reason: error._tag === "ProfileNotFound" ? `terminal policy unavailable: ${error.message}` : error.message
  }
}

/** The launch profile's session, with the person at the terminal as its approver. A flag that loses to a pin fails it. */
export const inExecSession = <A, E>(
  wantsYolo: boolean,
  use: (policy: TerminalPolicy) => Effect.Effect<A, E, FileServices | Stdio>
): Effect.Effect<A, E | PolicyUnavailable | SettingPinned | ProfileNotFound, CliServices> =>
  Effect.gen(function* () {
    const terminal = yield* (yield* Stdio).terminal
    return yield* Effect.gen(function* () {
      const resolution = yield* availableResolution
      const [pinned] = flagsAgainstPins(resolution)
      if (pinned !== undefined) return yield* pinned
      yield* warnOfLostOverlay(resolution)
      const policy = yield* (yield* TerminalScope).policy
      yield* warnOfPinnedDirectory(resolution, policy)
      const { yolo } = policy.approvals
      if (terminal !== undefined && (yolo === "on" || (yolo === "optional" && wantsYolo)))
        yield* terminal.write("⚠ YOLO mode — all approval prompts bypassed.\n")
      return yield* use(policy)
    }).pipe(
      withSession({ surface: "exec", yolo: wantsYolo, approver: terminal && askOnTerminal(terminal) }),
      withProfile()
    )
  })
