import * as Effect from "effect/Effect"
import { isOversize } from "../../domain/terminal/Command.js"
import { Stdio } from "../../services/Stdio.js"

/** Standard input as text. Reading stops soon after 1 MiB. */
export const readInput: Effect.Effect<{ readonly text: string; readonly isCut: boolean }, never, Stdio> = Stdio.pipe(
  Effect.flatMap(({ input }) => input),
  Effect.andThen(async (input) => {
    const decoder = new TextDecoder()
    let text = ""
    for await (const chunk of input ?? []) {
      text += decoder.decode(chunk, { stream: true })
      if (isOversize(text)) return { text, isCut: true }
    }
    return { text: text + decoder.decode(), isCut: false }
  }),
  Effect.orDie
)
