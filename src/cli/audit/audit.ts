import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, toggle, valued } from "../core/CliCommand.js"
import { allProfiles } from "../core/eachProfile.js"
import { defaultLimit, defaultTop } from "./query.js"

const filters = {
  since: valued("since", "WHEN", "Only from this age (30m, 2h, 7d) or date (2026-01-31, in UTC) on."),
  verdict: valued("verdict", "VERDICT", "Only this verdict of the policy: allow, ask or block."),
  rule: valued("rule", "ID", "Only commands that this rule matched."),
  user: valued("user", "USER", "Only this user's commands."),
  surface: valued("surface", "SURFACE", "Only commands from this surface."),
  backend: valued("backend", "BACKEND", "Only commands for this backend."),
  decidedBy: valued("decided-by", "DECIDER", "Only what this decided: human, allowlist, yolo and so on."),
  refused: toggle("refused", "Only commands that were refused."),
  search: valued("search", "TEXT", "Only commands that hold this text, in any case.")
}

const checks = Effect.promise(() => import("./runChecks.js"))

const stats: CliCommand = defineCommand(
  {
    ...filters,
    limit: valued("limit", "N", `Show N rules and N hosts, or all with 0. Default: ${defaultTop}.`),
    allProfiles,
    json
  },
  {
    name: "stats",
    summary: "Show the rules and hosts that interrupt most.",
    examples: ["hermes audit stats --since 7d"],
    run: (input) =>
      Effect.flatMap(
        Effect.promise(() => import("./runStats.js")),
        ({ runStats }) => runStats(input)
      )
  }
)

const verify: CliCommand = defineCommand(
  { allProfiles, json },
  {
    name: "verify",
    summary: "Check the log's hash chain. Exits 1, and names the lines, if one was changed, removed, moved or added.",
    examples: ["hermes audit verify"],
    run: (input) => Effect.flatMap(checks, ({ runVerify }) => runVerify(input))
  }
)

const forward: CliCommand = defineCommand(
  { allProfiles, json },
  {
    name: "forward",
    summary: "Send the administrator's collectors the entries that they lack, now. Exits 1 if one cannot be reached.",
    examples: ["hermes audit forward --all-profiles"],
    run: (input) => Effect.flatMap(checks, ({ runForward }) => runForward(input))
  }
)

export const audit: CliCommand = defineCommand(
  {
    ...filters,
    limit: valued("limit", "N", `Show the last N matches, or all with 0. Default: ${defaultLimit}.`),
    follow: toggle("follow", "Go on showing new entries. With --json, each is a line of its own.", "f"),
    allProfiles,
    json
  },
  {
    name: "audit",
    summary: "Show which commands were allowed or refused, why, and how they ended.",
    examples: [
      "hermes audit",
      "hermes audit --refused --since 7d",
      "hermes audit --all-profiles --follow",
      "hermes -p work audit --decided-by human --limit 0 --json"
    ],
    subcommands: [stats, verify, forward],
    run: (input) =>
      Effect.flatMap(
        Effect.promise(() => import("./runList.js")),
        ({ runList }) => runList(input)
      )
  }
)
