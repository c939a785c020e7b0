/** Lines of the log as a collector takes them. Each stays as it is, so that the copy's chain can be checked too. */
import * as DateTime from "effect/DateTime"
import * as Option from "effect/Option"

const timeOf = (line: string): string | undefined => /^\{"time":"(\d{4}-\d\d-\d\dT[\d:.]{8,12}Z)"/.exec(line)?.[1]

const millisOf = (line: string): number =>
  Option.match(DateTime.make(timeOf(line) ?? ""), { onNone: () => 0, onSome: DateTime.toEpochMillis })

const isRefusal = (line: string): boolean => line.includes(',"allowed":false,')

/** RFC 5424, in the facility `authpriv`. A refusal is a warning. */
export const syslogMessage = (line: string, host: string): string =>
  `<${isRefusal(line) ? 84 : 86}>1 ${timeOf(line) ?? "-"} ${host.replace(/[^!-~]/g, "") || "-"} hermes - audit - ${line}`

const attribute = (key: string, stringValue: string): object => ({ key, value: { stringValue } })

/** An `ExportLogsServiceRequest`, in OTLP's JSON encoding. */
export const otlpRequest = (lines: ReadonlyArray<string>, host: string): string => {
  const logRecords = lines.map((line) => ({
    timeUnixNano: `${millisOf(line)}000000`,
    ...(isRefusal(line) ? { severityNumber: 13, severityText: "WARN" } : { severityNumber: 9, severityText: "INFO" }),
    body: { stringValue: line }
  }))
  const resource = { attributes: [attribute("service.name", "hermes"), attribute("host.name", host)] }
  return JSON.stringify({ resourceLogs: [{ resource, scopeLogs: [{ scope: { name: "hermes.audit" }, logRecords }] }] })
}
