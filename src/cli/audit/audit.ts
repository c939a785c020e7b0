import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { visible } from "../../domain/text/visible.js"
import type { AuditRow } from "../../programs/approvals/listCommands.js"
import { listCommands } from "../../programs/approvals/listCommands.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { Stdio } from "../../services/Stdio.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, toggle, valued } from "../core/CliCommand.js"
import type { Printed } from "../core/output.js"
import { columns, complain, print } from "../core/output.js"
import { defaultLimit, toQuery } from "./query.js"

const heading: ReadonlyArray<string> = [
  "TIME",
  "USER",
  "SURFACE",
  "BACKEND",
  "VERDICT",
  "BY",
  "RULE",
  "RESULT",
  "COMMAND"
]

/** Another agent runs what its hook lets through, and tells us no more. */
const withoutOutcome = ({ surface }: AuditRow): string => (surface.startsWith("guard:") ? "passed on" : "unfinished")

const toCells = (row: AuditRow): Array<string> =>
  [
    row.time.replace(/\.\d+/, ""),
    row.user,
    row.surface,
    row.backend,
    row.verdict,
    row.decided_by,
    row.rule ?? "-",
    row.status === "ran" && row.exit_code !== null ? `exit ${row.exit_code}` : (row.status ?? withoutOutcome(row)),
    row.command
  ].map(visible)

const printTable = (rows: ReadonlyArray<AuditRow>, before: number): Printed =>
  print(
    columns([heading, ...rows.map(toCells)])
      .slice(before === 0 ? 0 : 1)
      .join("\n")
  )

/** The array stays open, for the next batch. */
const printElements = (rows: ReadonlyArray<AuditRow>, before: number): Printed =>
  Effect.flatMap(Stdio, ({ stdout }) =>
    stdout.write((before === 0 ? "[" : ",") + rows.map((row) => visible(JSON.stringify(row))).join(","))
  )

export const audit: CliCommand = defineCommand(
  {
    since: valued("since", "WHEN", "Only from this age (30m, 2h, 7d) or date (2026-01-31, in UTC) on."),
    verdict: valued("verdict", "VERDICT", "Only this verdict of the policy: allow, ask or block."),
    rule: valued("rule", "ID", "Only commands that this rule matched."),
    user: valued("user", "USER", "Only this user's commands."),
    surface: valued("surface", "SURFACE", "Only commands from this surface."),
    backend: valued("backend", "BACKEND", "Only commands for this backend."),
    decidedBy: valued("decided-by", "DECIDER", "Only what this decided: human, allowlist, yolo and so on."),
    refused: toggle("refused", "Only commands that were refused."),
    search: valued("search", "TEXT", "Only commands that hold this text, in any case."),
    limit: valued("limit", "N", `Show the last N matches, or all with 0. Default: ${defaultLimit}.`),
    json
  },
  {
    name: "audit",
    summary: "Show which commands were allowed or refused, why, and how they ended.",
    examples: [
      "hermes audit",
      "hermes audit --refused --since 7d",
      "hermes -p work audit --decided-by human --limit 0 --json"
    ],
    run: (input) =>
      Effect.gen(function* () {
        const query = yield* toQuery(input, yield* Clock.currentTimeMillis)
        const count = yield* withProfile()(listCommands(query, input.json ? printElements : printTable))
        if (input.json) yield* print(count === 0 ? "[]" : "]")
        else if (count === 0) yield* complain("No commands found in this profile's audit log.")
        return 0
      })
  }
)
