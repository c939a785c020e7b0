/** What an agent wants to do, as `judge` takes it. */
import type { JobInput } from "../approvals/jobInput.js"
import type { Rule } from "../approvals/Rule.js"
import type { FileUse } from "../files/judgePath.js"
import type { Destination } from "../network/Destination.js"
import type { Span } from "../shell/Fact.js"
import type { ShellState } from "../terminal/ShellState.js"
import type { Connection } from "../web/WebPolicy.js"

export interface CommandAction {
  readonly kind: "command"
  readonly command: string
  readonly hasInput?: boolean | undefined
  /** Where it runs, from the session's directory. */
  readonly directory?: string | undefined
  /** Paths that were found on the disk, for words that could also be names of branches. */
  readonly present?: ReadonlyArray<string> | undefined
}

/** In each, `command` is what the approver and the audit log show. Only shell text is read by `approvals.deny`. */
export type Action =
  | CommandAction
  | ({ readonly kind: "job input" } & JobInput)
  | { readonly kind: "file"; readonly command: string; readonly use: FileUse }
  | { readonly kind: "connection"; readonly command: string; readonly to: Connection }
  /** A connection that a sandboxed command makes through the proxy. */
  | { readonly kind: "destination"; readonly command: string; readonly to: Destination }
  /** A call of a tool that a hook or the tool itself has flagged with `rule`, if with any. */
  | {
      readonly kind: "tool call"
      readonly command: string
      /** That of an MCP server's tool, with which `command` starts. Deny patterns and one's own rules match it as a program's. */
      readonly name?: string
      readonly flagged: (Span & { readonly rule: Rule }) | undefined
    }

export interface Place {
  /** The profile's sandbox; this machine, where `hermes` itself acts; or this machine, where another agent does. */
  readonly on: "sandbox" | "host" | "agent"
  /** The shell's directory and variables. Absent means those that a new session is expected to have. */
  readonly state?: ShellState | undefined
  /** For an agent that does not say in which folder of its project a command starts. */
  readonly hidesDirectory?: boolean | undefined
  readonly gatewayPids?: ReadonlyArray<number> | undefined
}
