import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, valued } from "../core/CliCommand.js"

export const pending: CliCommand = defineCommand(
  {
    json,
    approve: valued("approve", "ID", "Approve this question: a command once, or a host for its run."),
    deny: valued("deny", "ID", "Refuse this question.")
  },
  {
    name: "pending",
    summary: "Answer the questions of `hermes run`, and of agents whose hooks cannot ask.",
    details:
      "On a terminal it shows each question as it comes, until Ctrl-C. Elsewhere it lists those that are waiting.",
    examples: [
      "hermes approvals pending",
      "hermes approvals pending --json",
      "hermes approvals pending --approve 3f9a0c1e"
    ],
    run: (input) =>
      Effect.flatMap(
        Effect.promise(() => import("./runPending.js")),
        ({ runPending }) => runPending(input)
      )
  }
)
