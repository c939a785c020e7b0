import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json } from "../core/CliCommand.js"

const status: CliCommand = defineCommand(
  { json },
  {
    name: "status",
    summary: "Ask each enabled secret manager, and list the names that it supplies.",
    details: "It prints no value. The exit status is 1 if a manager fails.",
    examples: ["hermes secrets status", "hermes -p work secrets status --json"],
    run: (input) =>
      Effect.flatMap(
        Effect.promise(() => import("./runStatus.js")),
        ({ runStatus }) => runStatus(input.json)
      )
  }
)

export const secrets: CliCommand = defineCommand(
  { json },
  {
    name: "secrets",
    summary: "Check the profile's secret managers. The default is `status`.",
    examples: ["hermes secrets status"],
    subcommands: [status],
    run: (input) => status.run(input)
  }
)
