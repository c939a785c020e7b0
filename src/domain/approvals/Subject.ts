import type { ShellContext } from "../shell/Fact.js"
import type { Analysis } from "./analyse.js"
import { analyse } from "./analyse.js"
import type { Decision } from "./decide.js"

/** What a gate rules on. */
export interface Subject {
  /** What the approver and the audit log show. The concerns' spans lie in it. */
  readonly command: string
  readonly hasInput: boolean
  /** Where it runs, from the session's directory. */
  readonly directory?: string | undefined
  readonly judge: (around: ShellContext, decide: (analysis: Analysis) => Decision) => Decision
}

export const commandSubject = (command: string, hasInput: boolean, directory: string | undefined): Subject => ({
  command,
  hasInput,
  directory,
  judge: (around, decide) => decide(analyse(command, around))
})
