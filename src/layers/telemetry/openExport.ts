/** Sends the command line's spans and metrics over OTLP. A program that uses the library brings its own tracer. */
import * as Metrics from "@effect/opentelemetry/Metrics"
import { Resource } from "@effect/opentelemetry/Resource"
import { OTLPMetricExporter as JsonMetrics } from "@opentelemetry/exporter-metrics-otlp-http"
import { OTLPMetricExporter as ProtobufMetrics } from "@opentelemetry/exporter-metrics-otlp-proto"
import { OTLPTraceExporter as JsonTraces } from "@opentelemetry/exporter-trace-otlp-http"
import { OTLPTraceExporter as ProtobufTraces } from "@opentelemetry/exporter-trace-otlp-proto"
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources"
import { MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics"
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base"
import * as Effect from "effect/Effect"
import type * as Tracer from "effect/Tracer"
import manifest from "../../../package.json" with { type: "json" }
import type { Telemetry } from "../../domain/host/telemetry.js"
import { randomHex } from "../os/random.js"
import { ownSpans } from "./ownSpans.js"

export interface Export {
  readonly tracer: Tracer.Tracer | undefined
  /** Sends what is left. It never fails. */
  readonly close: () => Promise<unknown>
}

export const openExport = ({ traces, metrics }: Telemetry): Export => {
  // Without an id of its own, one process's counts would replace another's.
  const own = { "service.name": "hermes", "service.version": manifest.version, "service.instance.id": randomHex(16) }
  const resource = defaultResource()
    .merge(resourceFromAttributes(own))
    .merge(detectResources({ detectors: [envDetector] }))
  const spans =
    traces &&
    new BasicTracerProvider({
      resource,
      spanProcessors: [new BatchSpanProcessor(traces === "http/json" ? new JsonTraces() : new ProtobufTraces())]
    })
  const interval = Number(process.env.OTEL_METRIC_EXPORT_INTERVAL)
  const reader =
    metrics &&
    new PeriodicExportingMetricReader({
      exporter: metrics === "http/json" ? new JsonMetrics() : new ProtobufMetrics(),
      ...(interval > 0 && { exportIntervalMillis: interval }),
      metricProducers: [Effect.runSync(Effect.provideService(Metrics.makeProducer, Resource, resource))]
    })
  const meters = reader && new MeterProvider({ resource, readers: [reader] })
  return {
    tracer: spans && ownSpans(spans.getTracer("hermes", manifest.version)),
    close: () => Promise.allSettled([spans?.shutdown(), meters?.shutdown()])
  }
}
