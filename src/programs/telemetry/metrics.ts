/** What an embedding program's metrics show. Labels come from small sets, and never from a command or a path. */
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"
import * as MetricLabel from "effect/MetricLabel"

type Labels = Readonly<Record<string, string>>

const toLabels = (labels: Labels): Array<MetricLabel.MetricLabel> =>
  Object.entries(labels).map(([key, value]) => MetricLabel.make(key, value))

const decisions = Metric.counter("hermes_decisions", {
  description: "Decisions on commands and files.",
  incremental: true
})

const toolCalls = Metric.counter("hermes_tool_calls", { description: "Calls of tools.", incremental: true })

const commandSeconds = Metric.histogram(
  "hermes_command_seconds",
  MetricBoundaries.exponential({ start: 0.005, factor: 4, count: 10 }),
  "How long commands took, with any wait for approval."
)

/** Each also annotates the current span. */
export const countDecision = (labels: {
  readonly verdict: string
  readonly decided_by: string
  readonly allowed: string
}): Effect.Effect<void> =>
  Effect.zipRight(
    Effect.annotateCurrentSpan(labels),
    Metric.increment(Metric.taggedWithLabels(decisions, toLabels(labels)))
  )

export const countToolCall = (labels: { readonly tool: string; readonly failed: string }): Effect.Effect<void> =>
  Effect.zipRight(
    Effect.annotateCurrentSpan(labels),
    Metric.increment(Metric.taggedWithLabels(toolCalls, toLabels(labels)))
  )

export const timeCommand = (
  labels: { readonly backend: string; readonly status: string },
  seconds: number
): Effect.Effect<void> =>
  Effect.zipRight(
    Effect.annotateCurrentSpan(labels),
    Metric.update(Metric.taggedWithLabels(commandSeconds, toLabels(labels)), seconds)
  )

/** A span of ours. No stack is captured, which would cost more than a quick command's judgement. */
export const traced =
  (name: string) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.withSpan(effect, `hermes.${name}`, { captureStackTrace: false })

/** Labels all that `effect` counts with its profile. The API shows a metric only to the key of the profile so named. */
export const meteredFor =
  (profile: string) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.tagMetrics(effect, "profile", profile)
