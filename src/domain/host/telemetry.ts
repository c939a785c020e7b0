/** What the standard `OTEL_*` variables ask for. The SDK reads the rest of them itself. */

export type Protocol = "http/protobuf" | "http/json"

export interface Telemetry {
  /** Absent for a signal that is not exported. */
  readonly traces: Protocol | undefined
  readonly metrics: Protocol | undefined
  /** Spans may hold commands and error messages, redacted. */
  readonly withText: boolean
  readonly warnings: ReadonlyArray<string>
}

/** Absent unless a variable names an OTLP endpoint or exporter. */
export const telemetryOf = (environment: Readonly<Record<string, string | undefined>>): Telemetry | undefined => {
  const read = (name: string): string | undefined => environment[name]?.trim().toLowerCase() || undefined
  if (read("OTEL_SDK_DISABLED") === "true") return undefined
  const warnings = new Set<string>()
  const [traces, metrics] = ["TRACES", "METRICS"].map((signal) => {
    const given = (option: string): string | undefined =>
      [`OTEL_EXPORTER_OTLP_${signal}_${option}`, `OTEL_EXPORTER_OTLP_${option}`].find(read)
    const [exporters, endpoint, named] = [read(`OTEL_${signal}_EXPORTER`), given("ENDPOINT"), given("PROTOCOL")]
    if (exporters === undefined ? endpoint === undefined : !exporters.split(/\s*,\s*/).includes("otlp"))
      return undefined
    const [address = "http://localhost", protocol = "http/protobuf"] = [endpoint, named].map(
      (name) => name && read(name)
    )
    if (protocol !== "http/protobuf" && protocol !== "http/json")
      warnings.add(
        `${named} is not http/protobuf or http/json, so no telemetry is sent. Use the collector's HTTP port.`
      )
    else if (!/^https?:\/\//.test(address) || !URL.canParse(address))
      warnings.add(`${endpoint} is no URL, so no telemetry is sent. Write it like http://localhost:4318.`)
    else return protocol
    return undefined
  })
  if (traces === undefined && metrics === undefined && warnings.size === 0) return undefined
  return {
    traces,
    metrics,
    withText: /^(1|true|yes|on)$/.test(read("HERMES_OTEL_TEXT") ?? ""),
    warnings: [...warnings]
  }
}
