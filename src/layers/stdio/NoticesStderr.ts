import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { printable } from "../../domain/text/printable.js"
import { Notices } from "../../services/Notices.js"
import { Stdio } from "../../services/Stdio.js"
import { once } from "./NoticesLog.js"

/** With `quiet`, warnings are kept for the command to report. */
export const layer = (quiet = false): Layer.Layer<Notices, never, Stdio> =>
  Layer.effect(
    Notices,
    Effect.map(Stdio, ({ stderr }) => {
      const write = (text: string): Effect.Effect<void> => Effect.ignore(stderr.write(text))
      return {
        ...once((text) => (quiet ? Effect.void : write(`hermes: warning: ${printable(text)}\n`))),
        inform: (text) => write(`hermes: ${printable(text)}\n`),
        progress: (text) =>
          Effect.suspend(() => (stderr.isTerminal() ? write(`\r\x1b[K${printable(text)}`) : Effect.void))
      }
    })
  )
