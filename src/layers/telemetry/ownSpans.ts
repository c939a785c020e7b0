/** A tracer that lets only our own spans out. Libraries' spans hold URLs and headers, and logs and errors may quote a command. */
import * as otel from "@opentelemetry/api"
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Tracer from "effect/Tracer"

const timeOf = (nanos: bigint): otel.HrTime => [Number(nanos / 1_000_000_000n), Number(nanos % 1_000_000_000n)]

const isPlain = (value: unknown): value is string | number | boolean => /^(string|number|boolean)$/.test(typeof value)

const noteFailure = (span: otel.Span, cause: Cause.Cause<unknown>): void => {
  if (Cause.isInterruptedOnly(cause)) return void span.setAttribute("interrupted", true)
  const error = Option.getOrUndefined(Cause.failureOption(cause))
  const type = Predicate.hasProperty(error, "_tag") ? String(error._tag) : "failed"
  span.setAttribute("error.type", type)
  span.setStatus({
    code: otel.SpanStatusCode.ERROR,
    message: type
  })
}

export const ownSpans = (tracer: otel.Tracer): Tracer.Tracer => {
  /** For each span, the context in which its children start. */
  const contexts = new WeakMap<Tracer.AnySpan, otel.Context>()
  return Tracer.make({
    context: (run) => run(),
    span: (name, parent, context, links, startTime, kind) => {
      const outer = (Option.isSome(parent) && contexts.get(parent.value)) || otel.ROOT_CONTEXT
      const own = name.startsWith("hermes.")
        ? tracer.startSpan(name, { startTime: timeOf(startTime) }, outer)
        : undefined
      const { traceId, spanId } = own?.spanContext() ?? otel.trace.getSpanContext(outer) ?? otel.INVALID_SPAN_CONTEXT
      const attributes = new Map<string, unknown>()
      let status: Tracer.SpanStatus = { _tag: "Started", startTime }
      const span: Tracer.Span = {
        ...{ _tag: "Span", name, parent, context, links, kind, traceId, spanId, attributes },
        sampled: own?.isRecording() ?? false,
        get status() {
          return status
        },
        attribute: (key, value) => {
          attributes.set(key, value)
          if (isPlain(value)) own?.setAttribute(key, value)
        },
        event: () => {},
        addLinks: () => {},
        end: (endTime, exit) => {
          status = { _tag: "Ended", startTime, endTime, exit }
          if (own !== undefined && Exit.isFailure(exit)) noteFailure(own, exit.cause)
          own?.end(timeOf(endTime))
        }
      }
      contexts.set(span, own === undefined ? outer : otel.trace.setSpan(outer, own))
      return span
    }
  })
}
