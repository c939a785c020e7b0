import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, operand, toggle, valued } from "../core/CliCommand.js"
import { renderHelp } from "../core/help.js"
import { painter, print } from "../core/output.js"

const runners = Effect.promise(() => import("./runNetwork.js"))

const since = valued("since", "WHEN", "Only from this age (30m, 2h, 7d) or date (2026-01-31, in UTC) on.")

const log: CliCommand = defineCommand(
  { since, refused: toggle("refused", "Only destinations that were refused."), json },
  {
    name: "log",
    summary: "Show where sandboxed commands connected, or tried to.",
    examples: ["hermes network log", "hermes network log --refused --since 1h"],
    run: (input) => Effect.flatMap(runners, ({ showLog }) => showLog(input))
  }
)

const suggest: CliCommand = defineCommand(
  { since, apply: toggle("apply", "Add the public hosts to network.allow."), json },
  {
    name: "suggest",
    summary: "Propose network.allow entries from the connections that were refused.",
    details: "Read the list before you apply it. Private addresses, and hosts that you refused, are only ever listed.",
    examples: ["hermes network suggest", "hermes network suggest --since 1h --apply"],
    run: (input) => Effect.flatMap(runners, ({ showSuggestions }) => showSuggestions(input))
  }
)

const test: CliCommand = defineCommand(
  { json, url: operand("URL") },
  {
    name: "test",
    summary: "Show the verdict on a URL or a host and port, without connecting.",
    details: [
      "A name that is allowed is looked up, since its addresses count too.",
      "The exit status is 0 for allow, 2 for ask, 3 for block, and 125 when the policy is unavailable."
    ].join("\n"),
    examples: ["hermes network test https://registry.npmjs.org", "hermes network test db.internal:5432"],
    run: (input) => Effect.flatMap(runners, ({ showVerdict }) => showVerdict(input))
  }
)

export const network: CliCommand = defineCommand(
  {},
  {
    name: "network",
    summary: "Show what sandboxes connected to, test a host, or grow network.allow.",
    examples: ["hermes network log", "hermes network suggest --apply", "hermes network test https://pypi.org"],
    subcommands: [log, suggest, test],
    run: () =>
      Effect.flatMap(painter, (paint) => Effect.as(print(renderHelp(network, ["hermes", "network"], paint)), 0))
  }
)
