import * as Effect from "effect/Effect"
import { terminalOverrides } from "../config/overlay.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, optionalRest, repeated, toggle, valued } from "../core/CliCommand.js"

export const run: CliCommand = defineCommand(
  {
    allow: repeated("allow", "HOST", "Also allow this host, spelled as in network.allow. May be repeated."),
    backend: valued("backend", "NAME", "Use bubblewrap or docker. For Podman, use docker."),
    json: toggle("json", "Print the receipt as JSON on stdout. The program's output goes to stderr."),
    dockerfile: toggle("dockerfile", "Print the recipe of an image with the known agents, and run nothing."),
    program: optionalRest("PROGRAM")
  },
  {
    name: "run",
    summary: "Run a whole agent in a sandbox on this project, with a checkpoint to undo it.",
    details: [
      "The program can change only the project and reach only allowed hosts, and its keys are placeholders. A known agent",
      "keeps its login and history, and gets the guard. Answer questions with `hermes approvals pending`.",
      "The exit status is the program's. Our own: 125 policy unavailable or sandbox failed, 126 refused, 127 not found."
    ].join("\n"),
    examples: [
      "hermes run -- claude",
      "hermes run --allow @npm --allow github.com -- codex",
      "hermes run --json -- claude -p 'Fix the tests' --dangerously-skip-permissions",
      "hermes run --dockerfile | docker build -t localhost/hermes-agents -"
    ],
    // While the program has the screen, a warning would garble it.
    reportsWarnings: true,
    overrides: ({ backend }) => terminalOverrides({ backend }),
    run: (input) =>
      Effect.flatMap(
        Effect.promise(() => import("./startRun.js")),
        ({ startRun }) => startRun(input)
      )
  }
)
