import * as Context from "effect/Context"

/** Whether a command's span may hold its redacted text. */
export class SpanText extends Context.Reference<SpanText>()("hermes/SpanText", {
  defaultValue: (): boolean => false
}) {}
