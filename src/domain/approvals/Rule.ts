import type { Call, FileUse, Hazard, ShellContext, Span } from "../shell/Fact.js"

/** A kind of command. Every field that is given must hold. Lists are separated by spaces. */
export interface Pattern {
  readonly programs: string
  /** A regular expression for the first operands, joined by spaces: `(container )?rm`. */
  readonly operands?: string
  readonly anyFlag?: string
  readonly noFlag?: string
  readonly test?: (call: Call, around: ShellContext) => boolean
}

export interface Rule {
  /** Stable: the audit log and scripts hold it. */
  readonly id: string
  /** What `command_allowlist` holds. Where Hermes Agent has the rule, this is its key. */
  readonly key: string
  /** Hermes Agent's other keys for the same thing. */
  readonly otherKeys?: ReadonlyArray<string>
  /** `floor` always blocks. `guard` blocks in a supervised gateway, and asks elsewhere. Absent means that it asks. */
  readonly level?: "floor" | "guard"
  readonly reason: string
  readonly safer?: string
  /** `approvals suggest` may propose it. */
  readonly routine?: boolean
  /** Smart mode's model may refuse it, and only a person may approve it. */
  readonly needsPerson?: boolean
  /** It counts only for a command that no other rule matches. */
  readonly lastResort?: boolean
  /** Its only harm is to files, so what would be lost decides, and a checkpoint can spare the question. */
  readonly destroys?: boolean
  readonly calls?: ReadonlyArray<Pattern>
  readonly file?: (use: FileUse, around: ShellContext) => boolean
  /** Otherwise `file` sees only the uses that change a file. */
  readonly judgesReads?: boolean
  readonly statement?: (text: string) => boolean
  readonly hazard?: Hazard
  /** Drops a finding that the rest of the line makes harmless. */
  readonly unless?: (finding: Span, command: string, calls: ReadonlyArray<Call>) => boolean
  /** Commands that it must find, and near misses that it must not. One test runs them all. */
  readonly match: ReadonlyArray<string>
  readonly noMatch: ReadonlyArray<string>
}

export const changes = ({ action }: FileUse): boolean => action !== "read" && action !== "copy" && action !== "upload"
