import type { ChatPlatform } from "../config/platformNames.js"
import type { RuleSource } from "../config/RuleSource.js"
import type { Concern } from "./decide.js"
import type { Decider } from "./Verdict.js"

/** `once` covers this one run, `session` its rules in this session, and `always` adds their keys to `command_allowlist`. */
export type Answer = "once" | "session" | "always" | "deny"

export interface ApprovalRequest {
  /** As it would run. It may hold secrets and control characters. */
  readonly command: string
  /** Present for a host that a running command wants to reach. `command` is then `CONNECT HOST:PORT`. */
  readonly isConnection?: true
  readonly concerns: ReadonlyArray<Concern>
  /** `always` is left out when `command_allowlist` is pinned. */
  readonly choices: ReadonlyArray<Answer>
  readonly profile: string
  readonly backend: string
  readonly cwd: string
  readonly timeoutSeconds: number
  /** Present if the approver may reply `preview`. The command then runs on a throwaway view, and the question returns. */
  readonly offersPreview?: true
  /** What that preview showed, as lines of text that are redacted and safe for a terminal. */
  readonly preview?: string
}

/** What came of asking a model, a person, or the setting that answers where there is none. */
export interface ApprovalOutcome {
  readonly allowed: boolean
  readonly by: Decider
  /** For a setting that refused. */
  readonly source?: RuleSource | undefined
}

/** Where a session's commands come from. With nobody to ask, it chooses the setting that answers. */
export type Surface = "exec" | "run" | "chat" | "cron" | "api" | "webhook" | "mcp" | "library" | ChatPlatform
