import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { OutputClosed } from "../domain/terminal/errors.js"
import type { TerminalSize } from "../domain/terminal/Job.js"

export interface OutputStream {
  /** Ends when the data is taken, so a slow reader slows the writer. */
  readonly write: (data: string | Uint8Array) => Effect.Effect<void, OutputClosed>
  readonly isTerminal: () => boolean
  /** Whether it is a terminal, and `NO_COLOR` is unset. */
  readonly hasColours: () => boolean
}

/** The user's screen and keyboard, apart from the standard streams. */
export interface Terminal {
  readonly write: (text: string) => Effect.Effect<void>
  /** Drops what was typed ahead, a line that is not finished too. */
  readonly discardInput: Effect.Effect<void>
  /** There is none at the end of input. */
  readonly readLine: Effect.Effect<string | undefined>
  readonly hasColours: boolean
}

/** The terminal as a full-screen program uses it. */
export interface Screen {
  readonly isOnStdin: () => boolean
  /** Every key as it is pressed, Ctrl-C too. Closing the scope puts the terminal back as it was. */
  readonly rawKeys: Effect.Effect<AsyncIterable<Uint8Array>, never, Scope.Scope>
  readonly size: () => TerminalSize
  readonly onResize: (listener: () => void) => void
}

export interface LineRequest {
  readonly prompt: string
  /** The file of earlier lines, for the arrow keys. With one, a last backslash continues the line. */
  readonly history?: string
  /** What Tab completes. */
  readonly words?: ReadonlyArray<string>
  readonly isSecret?: boolean
}

export interface LineEditor {
  /** There is none at the end of input. From a pipe, lines come with no prompt. */
  readonly read: (request: LineRequest) => Effect.Effect<string | undefined>
  readonly remember: (history: string, line: string) => Effect.Effect<void>
  readonly forget: (history: string, lines: ReadonlyArray<string>) => Effect.Effect<void>
}

/** The command line's own streams and terminal. */
export class Stdio extends Context.Tag("hermes/Stdio")<
  Stdio,
  {
    /** Absent when stdin is a terminal or has nothing to give, so that no command reads the user's keys. */
    readonly input: Effect.Effect<AsyncIterable<Uint8Array> | undefined>
    readonly stdout: OutputStream
    readonly stderr: OutputStream
    /** Whether stdout and stderr go to the same place, as on a terminal or after `2>&1`. */
    readonly isMerged: Effect.Effect<boolean>
    /** Absent when no person is there. */
    readonly terminal: Effect.Effect<Terminal | undefined>
    readonly screen: Screen
    readonly lines: Effect.Effect<LineEditor>
    /** Ends at the next Ctrl-C, which then does not end the process. */
    readonly interrupt: Effect.Effect<void>
    /** One line from the terminal. Absent when there is no terminal to ask on. */
    readonly ask: (question: string) => Effect.Effect<string | undefined>
  }
>() {}
