import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, optionalOperand, optionalRest, toggle, valued } from "../core/CliCommand.js"

const undoing = Effect.promise(() => import("./runUndo.js"))

const managing = Effect.promise(() => import("./manage.js"))

const chosen = {
  id: { ...optionalOperand("ID"), endsAtDashes: true },
  paths: { ...optionalRest("PATH"), mixesWithFlags: true }
}

export const undo: CliCommand = defineCommand(
  {
    json,
    yes: toggle("yes", "Also overwrite work that came later, without asking.", "y"),
    dryRun: toggle("dry-run", "Only show what would be done."),
    ...chosen
  },
  {
    name: "undo",
    summary: "Bring back what a command or a turn destroyed.",
    details: [
      "It restores the project's newest checkpoint, or the one whose id starts with ID. Paths go after `--`.",
      "What it overwrites is saved first, so a second undo reverses it. It asks before it overwrites later work."
    ].join("\n"),
    examples: ["hermes undo", "hermes undo --dry-run", "hermes undo 3fa85f64 -- src/app.ts"],
    run: (input) => Effect.flatMap(undoing, ({ runUndo }) => runUndo(input))
  }
)

const list: CliCommand = defineCommand(
  { json, all: toggle("all", "List those of every project.") },
  {
    name: "list",
    summary: "List this project's checkpoints, the newest first.",
    examples: ["hermes checkpoints list --json"],
    run: (input) => Effect.flatMap(managing, ({ runList }) => runList(input))
  }
)

const diff: CliCommand = defineCommand(
  { json, ...chosen },
  {
    name: "diff",
    summary: "Show what has changed since a checkpoint.",
    details: "An undo takes these changes back. The lines of a secret file are not shown.",
    examples: ["hermes checkpoints diff", "hermes checkpoints diff 3fa85f64 -- src"],
    run: (input) => Effect.flatMap(undoing, ({ runDiff }) => runDiff(input))
  }
)

const status: CliCommand = defineCommand(
  { json },
  {
    name: "status",
    summary: "Show the store's size and projects.",
    examples: ["hermes checkpoints status"],
    run: (input) => Effect.flatMap(managing, ({ runStatus }) => runStatus(input))
  }
)

const prune: CliCommand = defineCommand(
  {
    json,
    days: valued("retention-days", "DAYS", "In place of checkpoints.retention_days."),
    megabytes: valued("max-size-mb", "MB", "In place of checkpoints.max_total_size_mb.")
  },
  {
    name: "prune",
    summary: "Remove the checkpoints that are past the limits. Those under a day old stay.",
    examples: ["hermes checkpoints prune --retention-days 3"],
    run: (input) => Effect.flatMap(managing, ({ runPrune }) => runPrune(input))
  }
)

const clear: CliCommand = defineCommand(
  { json, yes: toggle("yes", "Do not ask.", "y"), force: toggle("force", "The same as --yes.", "f") },
  {
    name: "clear",
    summary: "Remove all of the profile's checkpoints.",
    examples: ["hermes checkpoints clear --yes"],
    run: (input) => Effect.flatMap(managing, ({ runClear }) => runClear({ ...input, yes: input.yes || input.force }))
  }
)

export const checkpoints: CliCommand = defineCommand(
  { json },
  {
    name: "checkpoints",
    summary: "List, compare and remove the saved copies that `hermes undo` restores.",
    details: "With no subcommand, it shows the status.",
    examples: ["hermes checkpoints list", "hermes checkpoints diff"],
    subcommands: [list, diff, status, prune, clear],
    run: (input) => Effect.flatMap(managing, ({ runStatus }) => runStatus(input))
  }
)
