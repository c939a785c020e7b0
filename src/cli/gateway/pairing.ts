import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, operand, optionalOperand } from "../core/CliCommand.js"

const actions = Effect.promise(() => import("./runPairing.js"))

const list: CliCommand = defineCommand(
  { json },
  {
    name: "list",
    summary: "List pending requests and paired users.",
    examples: ["hermes pairing list"],
    run: (input) => Effect.flatMap(actions, ({ listPairings }) => listPairings(input))
  }
)

const approve: CliCommand = defineCommand(
  { json, platform: operand("PLATFORM"), code: operand("CODE") },
  {
    name: "approve",
    summary: "Let in the user who was given this code. A request's id from the list works too.",
    details: "Five wrong codes in a row lock the platform's pairing for an hour.",
    examples: ["hermes pairing approve telegram ABCD2345", "hermes -p work pairing approve slack ABCD2345"],
    run: (input) => Effect.flatMap(actions, ({ approvePairing }) => approvePairing(input))
  }
)

const revoke: CliCommand = defineCommand(
  { json, platform: operand("PLATFORM"), user: operand("USER") },
  {
    name: "revoke",
    summary: "Revoke a user's access, from their next message on.",
    details:
      "It also takes them off the platform's allowlist in the profile's .env. The exit status is 1 if they can still get in.",
    examples: ["hermes pairing revoke telegram 123456789"],
    run: (input) => Effect.flatMap(actions, ({ revokePairing }) => revokePairing(input))
  }
)

const clear: CliCommand = defineCommand(
  { json, platform: optionalOperand("PLATFORM") },
  {
    name: "clear-pending",
    summary: "Delete the pending requests.",
    examples: ["hermes pairing clear-pending"],
    run: (input) => Effect.flatMap(actions, ({ clearPairings }) => clearPairings(input))
  }
)

export const pairing: CliCommand = defineCommand(
  { json },
  {
    name: "pairing",
    summary: "Manage who may talk to the profile's bots. The default is `list`.",
    examples: ["hermes pairing list", "hermes pairing approve telegram ABCD2345"],
    subcommands: [list, approve, revoke, clear],
    run: (input) => list.run(input)
  }
)
