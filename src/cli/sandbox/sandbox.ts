/** Only the declarations are here. What they run is loaded when one of them is used. */
import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, optionalRest, toggle } from "../core/CliCommand.js"

const all = toggle("all", "Every profile, not only the current one.")

const manage = Effect.promise(() => import("./manage.js"))

const list: CliCommand = defineCommand(
  { json, all },
  {
    name: "list",
    summary: "List the containers, cloud sandboxes and persistent workspaces.",
    details: "The exit status is 1 if a profile is broken or its backend cannot be reached.",
    examples: ["hermes sandbox list", "hermes sandbox list --all --json"],
    run: (input) => Effect.flatMap(manage, (commands) => commands.list(input))
  }
)

const stop: CliCommand = defineCommand(
  {
    json,
    all,
    force: toggle("force", "Also stop a sandbox that a live process holds, and end its commands."),
    ids: { ...optionalRest("ID"), mixesWithFlags: true }
  },
  {
    name: "stop",
    summary: "Stop sandboxes. A persistent one keeps its files, and the next command starts it.",
    details: "With no ID it stops all of the profile's. The start of an ID is enough.",
    examples: ["hermes sandbox stop", "hermes sandbox stop hermes-3f9a --force"],
    run: (input) => Effect.flatMap(manage, (commands) => commands.stop(input))
  }
)

const prune: CliCommand = defineCommand(
  {
    json,
    all,
    dryRun: toggle("dry-run", "Show what would be removed, and remove nothing."),
    workspaces: toggle("workspaces", "Also delete the persistent workspaces on this machine."),
    yes: toggle("yes", "Do not ask before deleting files that exist nowhere else.", "y")
  },
  {
    name: "prune",
    summary: "Remove the sandboxes that no live process holds.",
    details:
      "A container's installed packages are removed too. It asks before it deletes a workspace or a persistent cloud sandbox.",
    examples: ["hermes sandbox prune --dry-run", "hermes sandbox prune --all --workspaces"],
    run: (input) => Effect.flatMap(manage, (commands) => commands.prune(input))
  }
)

const check: CliCommand = defineCommand(
  { json },
  {
    name: "check",
    summary: "Run the conformance suite on the profile's backend.",
    details:
      "Its commands work in a directory of their own in the sandbox's /tmp. The exit status is 1 if a check fails.",
    examples: ["hermes sandbox check", "hermes -p work sandbox check --json"],
    run: (input) =>
      Effect.flatMap(
        Effect.promise(() => import("./check.js")),
        (command) => command.check(input)
      )
  }
)

/** With no subcommand it is `list`. */
export const sandbox: CliCommand = {
  ...list,
  name: "sandbox",
  summary: "List, stop, remove and check sandboxes.",
  subcommands: [list, stop, prune, check]
}
