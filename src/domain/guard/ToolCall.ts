/** What an agent is about to do, whatever its wire format. */
import type { Verdict } from "../approvals/Verdict.js"

export interface ShellAction {
  readonly kind: "shell"
  readonly command: string
  /** From the call's directory. */
  readonly directory?: string | undefined
}

export interface FileAction {
  readonly kind: "file"
  readonly access: "read" | "write" | "deliver"
  readonly path: string
}

export interface ShownLines {
  /** The regular expression that picks the lines. Empty picks all. */
  readonly pattern: string
  /** Whether it also looks at the files that git ignores. */
  readonly readsIgnored: boolean
}

export interface SearchAction {
  readonly kind: "search"
  /** Whether it gives what files hold, or only their names. */
  readonly readsContent: boolean
  readonly directory: string
  /** From that directory. None means all that is below it. */
  readonly globs: ReadonlyArray<string>
  /** Absent when it shows no line of any file. */
  readonly shows?: ShownLines | undefined
}

export interface WebAction {
  /** A URL that is fetched, or other text that is sent to a web service. */
  readonly kind: "url" | "query"
  readonly text: string
}

export type Action = ShellAction | FileAction | SearchAction | WebAction

export interface ToolCall {
  readonly tool: string
  /** None for a tool that we do not judge, such as any of an MCP server. */
  readonly actions: ReadonlyArray<Action>
  /** Absent means the hook's own. */
  readonly cwd: string | undefined
  /** The folders that the agent has open, where it says. */
  readonly roots: ReadonlyArray<string>
  readonly session: string | undefined
  /** Whether an answer of `ask` reaches a person. */
  readonly canAsk: boolean
}

export type HookAnswer =
  | { readonly verdict: "allow"; readonly notice?: string | undefined }
  | { readonly verdict: Exclude<Verdict, "allow">; readonly reason: string }

/** How the hook's process ends. */
export interface HookReply {
  readonly stdout: string
  readonly stderr: string
  readonly status: number
}

/** A write's whole content is in the input. */
export const maxInputBytes: number = 64 * 1024 * 1024

/** The hook gives up first, then `timeout` ends one that is stuck on a disk, and only then would the agent stop waiting. */
export const waitSeconds = { hook: 20, program: 40, agent: 60 } as const
