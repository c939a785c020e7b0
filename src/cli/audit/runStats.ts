import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { AuditStats, Ranked } from "../../domain/audit/stats.js"
import { makeTally } from "../../domain/audit/stats.js"
import { visible } from "../../domain/text/visible.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { inProfiles } from "../core/eachProfile.js"
import type { Paint } from "../core/output.js"
import { columns, complain, painter, print } from "../core/output.js"
import type { AuditFlags } from "./query.js"
import { defaultTop, toQuery } from "./query.js"

const longestBar = 30

const render = ({ decisions, asked, refused, rules, hosts }: AuditStats, paint: Paint): string => {
  const most = Math.max(...[...rules, ...hosts].map((row) => row.asked + row.refused))
  const bar = (mark: string, count: number): string => mark.repeat(Math.ceil((count / most) * longestBar))
  const section = (title: string, rows: ReadonlyArray<Ranked>): Array<[Array<string>, string]> =>
    rows.length === 0
      ? []
      : [
          [[], ""],
          [[title, "REFUSED", "ASKED", ""], ""],
          ...rows.map((row): [Array<string>, string] => [
            [visible(row.name), String(row.refused).padStart(7), String(row.asked).padStart(5)],
            `  ${paint("red", bar("█", row.refused))}${paint("yellow", bar("▒", row.asked))}`
          ])
        ]
  const rows = [...section("RULE", rules), ...section("HOST", hosts)]
  const lines = columns([["", "", ""], ...rows.map(([cells]) => cells)]).slice(1)
  const share = (((asked + refused) / Math.max(decisions, asked + refused)) * 100).toFixed(1)
  return [
    `${decisions} ${decisions === 1 ? "decision" : "decisions"}: ${refused} refused and ${asked} asked about, so ${share}% interrupted.`,
    ...lines.map((line, at) => line + (rows[at]?.[1] ?? ""))
  ].join("\n")
}

export const runStats = (
  input: AuditFlags & Readonly<Record<"json" | "allProfiles", boolean>>
): Effect.Effect<number, Explained, CliServices> =>
  Effect.gen(function* () {
    const query = yield* toQuery({ ...input, limit: input.limit ?? String(defaultTop) }, yield* Clock.currentTimeMillis)
    const tally = makeTally()
    const count = Effect.gen(function* () {
      for (const page of yield* (yield* AuditLog).read)
        for (const entry of yield* page) if (entry.event === "decision" && query.matches(entry)) tally.add(entry)
    })
    const { status } = yield* inProfiles(input.allProfiles, () => Effect.scoped(count))
    const stats = tally.result(query.limit)
    if (input.json) yield* print(visible(JSON.stringify(stats)))
    else if (stats.decisions === 0) yield* complain("No decisions found in the audit log.")
    else yield* print(render(stats, yield* painter))
    return status
  })
