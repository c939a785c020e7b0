import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand } from "../core/CliCommand.js"
import { renderHelp } from "../core/help.js"
import { painter, print } from "../core/output.js"
import { pending } from "./pending.js"
import { rules } from "./rules.js"
import { suggest } from "./suggest.js"
import { test } from "./test.js"

export const approvals: CliCommand = defineCommand(
  {},
  {
    name: "approvals",
    summary: "Test a command against the rules, list them, grow the allowlist, or answer questions.",
    examples: ["hermes approvals test -- 'rm -rf build'", "hermes approvals rules", "hermes approvals suggest"],
    subcommands: [test, rules, suggest, pending],
    run: () =>
      Effect.flatMap(painter, (paint) => Effect.as(print(renderHelp(approvals, ["hermes", "approvals"], paint)), 0))
  }
)
