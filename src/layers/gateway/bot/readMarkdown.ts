import * as Effect from "effect/Effect"
import type { Span } from "../../../domain/gateway/markdown/Span.js"

/** The parser loads on first use. */
export const readMarkdown = (text: string): Effect.Effect<Array<Span>> =>
  Effect.map(
    Effect.promise(() => import("./parseMarkdown.js")),
    ({ parseMarkdown }) => parseMarkdown(text)
  )
