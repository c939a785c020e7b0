/** What the analysis finds that a command line would do. Rules judge these, and never the text. */
import type { Options } from "./commands/options.js"
import type { Protection } from "./Protection.js"

/** A range of the command line, in UTF-16 code units. */
export interface Span {
  readonly start: number
  readonly end: number
}

/** One argument, after expansion. */
export interface Word extends Span {
  readonly text: string
  /** It holds unknown text without quotes, so it may become any number of arguments. */
  readonly splits?: boolean
  /** The value of `name=(…)`. */
  readonly elements?: ReadonlyArray<string>
}

/** How a command comes to run. */
export interface RunContext {
  /** Under `sudo` or its like. */
  readonly elevated: boolean
  /** On another machine or in a container. */
  readonly remote: boolean
  /** A launcher may have moved it to another directory or root than `cwd` says, or to a later time. */
  readonly displaced: boolean
  /** The program that supplies its arguments. */
  readonly feeder: "xargs" | "find" | undefined
  /** The command that runs it as its own arguments, as `sudo` does. */
  readonly wrapper: Call | undefined
}

export interface Call extends Span, RunContext {
  readonly name: string
  /** The name without its directory, in lower case. */
  readonly program: string
  readonly words: ReadonlyArray<Word>
  readonly args: ReadonlyArray<string>
  readonly options: Options
  readonly cwd: string
  readonly stdin: string
}

export type FileAction = "read" | "copy" | "upload" | "write" | "permit" | "move" | "empty" | "delete" | "deleteTree"

export interface FileUse extends Span {
  readonly action: FileAction
  /** Absolute and normal, unless it starts with a mark. */
  readonly path: string
  /** As it was given, from `cwd`. On a disk, `link/` and `link/..` mean other things than `path` says. */
  readonly given: string
  readonly cwd: string
  /** Absent for a redirection. */
  readonly call: Call | undefined
  /** It comes from a program in another language. */
  readonly inCode: boolean
}

/** What the shell's own structure gives away, and what stops the analysis. */
export type Hazard =
  | "malformed"
  | "too complex"
  | "too many words"
  | "unknown command"
  | "fork bomb"
  | "piped download"
  | "substituted download"
  | "download as a file"
  | "saved download"
  | "decoded code"
  | "risky code in an argument"
  | "risky code on stdin"
  | "invisible text"
  | "secret variable shown"

/** What the analysis is told about the shell that will run the command. */
export interface ShellContext {
  readonly cwd: string
  readonly home: string
  readonly variables: ReadonlyMap<string, string>
  /** Whether a variable that is not in `variables` is known to be unset. */
  readonly complete: boolean
  /** Whether the command is given input, which the analysis cannot read. */
  readonly hasInput: boolean
  /** Input that it can. */
  readonly input?: string
  /** Absent means the defaults. */
  readonly protection?: Protection
  /** Whether a project may have set `variables`. Commands still expand them, and no rule takes their word. */
  readonly distrustsVariables?: boolean
  /** Whether the command may start in any folder below `cwd`, since the agent does not say in which. */
  readonly hidesDirectory?: boolean
  /** Paths that were found on the disk, for words that could also be names of branches. */
  readonly present?: ReadonlyArray<string> | undefined
  /** The root of the profiles, and the managed directory. */
  readonly policyDirectories: { readonly root: string; readonly managed: string }
  /** The processes of `hermes` and its gateway, where the command can reach them. */
  readonly own: { readonly pids: ReadonlyArray<number>; readonly commandLines: ReadonlyArray<string> }
}

export interface Observer {
  call(call: Call): void
  file(use: FileUse): void
  /** One statement for a database, without its comments and string constants, in upper case. */
  statement(text: string, call: Call): void
  /** `use` is given where the hazard is only that this is deleted. */
  hazard(hazard: Hazard, span: Span, call?: Call, use?: FileUse): void
  /** A simple command, a pipeline or a nested script, as it was written and as it would run. */
  text(text: string, span: Span): void
}
