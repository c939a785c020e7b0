import * as Effect from "effect/Effect"
import { printable } from "../../domain/text/printable.js"
import type { Notices } from "../../services/Notices.js"
import type { Stdio } from "../../services/Stdio.js"
import { once } from "./NoticesLog.js"

/** With `quiet`, warnings are kept for the command to report. */
export const make = ({ stderr }: Stdio["Type"], quiet = false): Notices["Type"] => {
  const write = (text: string): Effect.Effect<void> => Effect.ignore(stderr.write(text))
  return {
    ...once((text) => (quiet ? Effect.void : write(`hermes: warning: ${printable(text)}\n`))),
    inform: (text) => write(`hermes: ${printable(text)}\n`),
    progress: (text) => Effect.suspend(() => (stderr.isTerminal() ? write(`\r\x1b[K${printable(text)}`) : Effect.void))
  }
}
