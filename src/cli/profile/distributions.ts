import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, operand, toggle, valued } from "../core/CliCommand.js"

const work = Effect.promise(() => import("./runDistributions.js"))

const yes = toggle("yes", "Do not show the plan or ask.", "y")

export const install: CliCommand = defineCommand(
  {
    name: valued("name", "NAME", "The new profile's name, in place of the distribution's."),
    yes,
    source: operand("SOURCE")
  },
  {
    name: "install",
    summary: "Create a profile from a distribution: a git URL or a directory with a distribution.yaml.",
    details: "Its config.yaml becomes the profile's policy, so install only what you would run as a program.",
    examples: ["hermes profile install github.com/acme/researcher", "hermes profile install ./researcher --name trial"],
    run: (input) => Effect.flatMap(work, ({ runInstall }) => runInstall(input))
  }
)

export const update: CliCommand = defineCommand(
  { forceConfig: toggle("force-config", "Replace config.yaml and cron/jobs.json too."), yes, name: operand("NAME") },
  {
    name: "update",
    summary: "Fetch a profile's distribution again. Your settings, secrets and data stay.",
    examples: ["hermes profile update researcher"],
    run: (input) => Effect.flatMap(work, ({ runUpdate }) => runUpdate(input))
  }
)
