/** What an embedding program's metrics show. Labels come from small sets, and never from a command or a path. */

import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"
import * as MetricKey from "effect/MetricKey"
import type { MetricKeyType } from "effect/MetricKeyType"
import * as MetricLabel from "effect/MetricLabel"
import * as Option from "effect/Option"
import { shorten } from "../../domain/audit/shorten.js"
import { redactCommand } from "../../domain/config/secrets/redact.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { ifTraced } from "../../services/ifTraced.js"
import { SpanText } from "../../services/SpanText.js"

type Labels = Readonly<Record<string, string>>

/** Updates a metric, and annotates the current span. Labels that are in a metric's key are looked up only once. */
const labelled = <Type extends MetricKeyType.Untyped>(
  metricKey: MetricKey.MetricKey<Type>
): ((labels: Labels, value: MetricKeyType.InType<Type>) => Effect.Effect<void>) => {
  const series = new Map<string, Metric.Metric<Type, MetricKeyType.InType<Type>, MetricKeyType.OutType<Type>>>()
  return (labels, value) => {
    const key = JSON.stringify(labels)
    const tagged =
      series.get(key) ??
      Metric.fromMetricKey(
        MetricKey.taggedWithLabels(
          metricKey,
          Object.entries(labels).map(([name, text]) => MetricLabel.make(name, text))
        )
      )
    series.set(key, tagged)
    const update = Metric.update(tagged, value)
    return ifTraced(() => Effect.zipRight(Effect.annotateCurrentSpan(labels), update), update)
  }
}

const decisions = labelled(
  MetricKey.counter("hermes_decisions", { description: "Decisions on commands and files.", incremental: true })
)

const toolCalls = labelled(
  MetricKey.counter("hermes_tool_calls", { description: "Calls of tools.", incremental: true })
)

const commandSeconds = labelled(
  MetricKey.histogram(
    "hermes_command_seconds",
    MetricBoundaries.exponential({ start: 0.005, factor: 4, count: 10 }),
    "How long commands took, with any wait for approval."
  )
)

export const countDecision = (labels: {
  readonly verdict: string
  readonly decided_by: string
  readonly allowed: string
}): Effect.Effect<void> => decisions(labels, 1)

export const countToolCall = (labels: { readonly tool: string; readonly failed: string }): Effect.Effect<void> =>
  toolCalls(labels, 1)

export const timeCommand = (
  labels: { readonly backend: string; readonly status: string },
  seconds: number
): Effect.Effect<void> => commandSeconds(labels, seconds)

/** Gives the current span a text, if that was asked for, as the audit log would have it. Outside a profile it has none. */
export const noteText = (key: string, text: string): Effect.Effect<void> =>
  ifTraced(
    () =>
      Effect.gen(function* () {
        const secrets = (yield* SpanText) ? yield* Effect.serviceOption(SecretScope) : Option.none()
        if (Option.isSome(secrets))
          yield* Effect.annotateCurrentSpan(key, shorten(redactCommand(yield* secrets.value.redact(text))))
      }),
    Effect.void
  )

const noteError = (error: unknown): Effect.Effect<void> =>
  error instanceof Error ? noteText("error.message", error.message) : Effect.void

/** A span of ours. No stack is captured, which would cost more than a quick command's judgement. */
export const traced =
  (name: string) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    ifTraced(
      () => Effect.withSpan(Effect.tapError(effect, noteError), `hermes.${name}`, { captureStackTrace: false }),
      effect
    )

/** Labels all that `effect` counts with its profile. The API shows a metric only to the key of the profile so named. */
export const meteredFor =
  (profile: string) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.tagMetrics(effect, "profile", profile)
