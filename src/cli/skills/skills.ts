import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, operand, toggle, valued } from "../core/CliCommand.js"

const work = Effect.promise(() => import("./runSkills.js"))

const list: CliCommand = defineCommand(
  { json },
  {
    name: "list",
    summary: "List the profile's skills.",
    examples: ["hermes skills list"],
    run: (input) => Effect.flatMap(work, ({ runList }) => runList(input.json))
  }
)

const install: CliCommand = defineCommand(
  {
    path: valued("path", "DIR", "The skill's folder in the source, if that holds several."),
    category: valued("category", "NAME", "Put it in this category."),
    force: toggle("force", "Install in spite of cautions. A danger still refuses."),
    source: operand("SOURCE")
  },
  {
    name: "install",
    summary: "Scan a skill from a directory or a git URL, and install it.",
    examples: [
      "hermes skills install ./gif-search",
      "hermes skills install github.com/acme/skills --path media/gif-search"
    ],
    run: (input) => Effect.flatMap(work, ({ runInstall }) => runInstall(input))
  }
)

const remove: CliCommand = defineCommand(
  { name: operand("NAME") },
  {
    name: "remove",
    summary: "Delete a skill's folder.",
    examples: ["hermes skills remove gif-search"],
    run: (input) => Effect.flatMap(work, ({ runRemove }) => runRemove(input.name))
  }
)

/** With no subcommand it is `list`. */
export const skills: CliCommand = {
  ...list,
  name: "skills",
  summary: "Manage skills: instructions that the agent loads for a task.",
  subcommands: [list, install, remove]
}
