import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { WriteFailed } from "../../domain/config/errors.js"
import type { FileRead } from "../../domain/config/files/SourceFile.js"
import type { AgentDisk } from "../../domain/guard/AgentView.js"
import type { Machine } from "../../domain/guard/settingsFiles.js"
import type { HookReply } from "../../domain/guard/ToolCall.js"

export interface Replacement {
  readonly path: string
  /** What was read. Absent means no file, here and in `after`. */
  readonly before: Uint8Array | undefined
  readonly after: Uint8Array | undefined
  /** Whether every user must be able to read it, if it is new. */
  readonly isShared: boolean
}

/** The machine that other agents run on: their settings files, and their way of starting a hook. It decides nothing. */
export class AgentHost extends Context.Tag("hermes/AgentHost")<
  AgentHost,
  {
    readonly machine: Machine
    /** Where Node and this `hermes` really are. */
    readonly node: string
    readonly script: string
    /** The paths by which the user reaches them, which outlast an upgrade. */
    readonly nodesOnPath: ReadonlyArray<string>
    readonly startedAs: string
    readonly timeoutProgram: string | undefined
    readonly disk: AgentDisk
    readonly read: (path: string) => Effect.Effect<FileRead>
    /** Whole or not at all, and only while the file still holds `before`. */
    readonly replace: (replacement: Replacement) => Effect.Effect<void, WriteFailed>
    /** Runs a hook's command through the shell. There is no reply if it hangs or cannot start. */
    readonly callHook: (command: string, input: string) => Effect.Effect<HookReply | undefined>
  }
>() {}
