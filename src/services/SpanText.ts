import * as Context from "effect/Context"

/** Whether a span may hold its command and its error's message, redacted. */
export class SpanText extends Context.Reference<SpanText>()("hermes/SpanText", {
  defaultValue: (): boolean => false
}) {}
