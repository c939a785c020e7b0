/** `audit verify` and `audit forward`. */
import * as Effect from "effect/Effect"
import type { ChainFault } from "../../domain/audit/checkChain.js"
import { describeCopy } from "../../domain/audit/copies.js"
import { printable } from "../../domain/text/printable.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { inProfiles } from "../core/eachProfile.js"
import { complain, print, printJson } from "../core/output.js"

type Ran = Effect.Effect<number, Explained, CliServices>

type Flags = Readonly<Record<"json" | "allProfiles", boolean>>

type Report = Effect.Effect.Success<AuditLog["Type"]["verify"]>

const describeFault = ({ file, line, fault, detail }: ChainFault): string =>
  `${file}, line ${line}: ${fault}: ${detail}.`

const counted = (count: number, one: string, many: string): string => `${count} ${count === 1 ? one : many}`

const describeReport = ({ faults, entries, unchained, unfinished, last, hasHead }: Report): Array<string> => {
  if (faults.length > 0) return ["The audit log's chain is broken.", ...faults.map(describeFault)]
  const notes = [
    unchained > 0 && `${counted(unchained, "line is", "lines are")} older than the chain, and cannot be checked.`,
    unfinished > 0 && `${counted(unfinished, "line was", "lines were")} left unfinished by a writer that was killed.`,
    last !== null && !hasHead && "audit.head is missing, so entries removed from the end would not show."
  ]
  const whole = `The audit log's chain is whole: ${counted(entries, "entry", "entries")}`
  return [
    last === null
      ? "The audit log has no chained entry yet."
      : `${whole}, up to number ${last.seq} with hash ${last.hash}.`,
    ...notes.filter((note) => note !== false)
  ]
}

const printFor = ({ allProfiles }: Flags, profile: string, lines: ReadonlyArray<string>): ReturnType<typeof print> =>
  print(printable(lines.map((line) => (allProfiles ? `${profile}: ${line}` : line)).join("\n")))

export const runVerify = (flags: Flags): Ran =>
  Effect.gen(function* () {
    const { results, status } = yield* inProfiles(flags.allProfiles, (profile) =>
      Effect.gen(function* () {
        const report = yield* (yield* AuditLog).verify
        if (!flags.json) yield* printFor(flags, profile, describeReport(report))
        const { hasHead, ...rest } = report
        return { profile, ok: report.faults.length === 0, ...rest, has_head: hasHead }
      })
    )
    if (flags.json) yield* printJson(flags.allProfiles ? results : results[0])
    return results.every(({ ok }) => ok) ? status : 1
  })

export const runForward = (flags: Flags): Ran =>
  Effect.gen(function* () {
    const { results, status } = yield* inProfiles(flags.allProfiles, (profile) =>
      Effect.gen(function* () {
        const copies = yield* (yield* AuditLog).copies({ send: true })
        if (!flags.json && copies.length > 0) yield* printFor(flags, profile, copies.map(describeCopy))
        return copies.map((copy) => ({ profile, ...copy }))
      })
    )
    const copies = results.flat()
    if (flags.json) yield* printJson(copies)
    else if (copies.length === 0)
      yield* complain("No copy is set up. An administrator sets audit.syslog or audit.otlp in the managed config.yaml.")
    return copies.some(({ waiting, error }) => waiting > 0 && error !== null) ? 1 : status
  })
