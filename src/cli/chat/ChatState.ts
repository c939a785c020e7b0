/** What the terminal chat keeps between lines, and its ways to speak. */
import * as Effect from "effect/Effect"
import { printable } from "../../domain/text/printable.js"
import { visible } from "../../domain/text/visible.js"
import type { TurnServices } from "../../programs/agent/runTurn.js"
import type { Ask } from "../../services/approvals/Approver.js"
import { Stdio } from "../../services/Stdio.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { Explained } from "../core/CliCommand.js"
import type { Style } from "../core/output.js"
import { inColour, noPaint } from "../core/output.js"

export interface Chat {
  /** Names both the stored conversation and the session. */
  id: string
  yolo: boolean
  isOver: boolean
  /** What this session has added to the line history. */
  typed: Array<string>
  /** `--yolo` holds for each new conversation too. */
  readonly startsInYolo: boolean
  /** Absent when there is nobody to ask. */
  readonly approver: Ask | undefined
}

export type ChatEffect<A = void> = Effect.Effect<A, Explained, TurnServices | Stdio>

/** A line of ours. It goes to stderr, so that stdout holds the model's words alone. */
export const say = (text: string, style?: Style): Effect.Effect<void, never, Stdio> =>
  Effect.flatMap(Stdio, ({ stderr }) => {
    const paint = stderr.hasColours() ? inColour : noPaint
    return Effect.ignore(stderr.write(`${style === undefined ? printable(text) : paint(style, printable(text))}\n`))
  })

export const oneLine = (text: string, length: number): string => {
  const shown = visible(text.slice(0, 2 * length))
  return shown.length > length ? `${shown.slice(0, length - 1)}…` : shown
}

/** Whether questions are really skipped, which a pin or a variable decides before the session does. */
export const isYolo: ChatEffect<boolean> = Effect.gen(function* () {
  const { yolo, mode } = (yield* (yield* TerminalScope).policy).approvals
  return mode === "off" || yolo === "on" || (yolo === "optional" && (yield* Session).yolo)
}).pipe(Effect.orElseSucceed(() => false))

export const yoloBanner: Effect.Effect<void, never, Stdio> = say("⚠ YOLO mode — all approval prompts bypassed.", "red")
