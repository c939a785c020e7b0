import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, operand, optionalOperand, valued } from "../core/CliCommand.js"

const actions = Effect.promise(() => import("./runAuth.js"))

const add: CliCommand = defineCommand(
  { json, label: valued("label", "TEXT", "A name for the key."), provider: operand("PROVIDER") },
  {
    name: "add",
    summary: "Store a provider's API key in the profile's auth.json.",
    details: "The key comes from a hidden prompt or from stdin, so it is in no process list and no shell history.",
    examples: ["hermes auth add openrouter", "hermes auth add anthropic --label work < key.txt"],
    run: (input) => Effect.flatMap(actions, ({ addKey }) => addKey(input))
  }
)

const list: CliCommand = defineCommand(
  { json, provider: optionalOperand("PROVIDER") },
  {
    name: "list",
    summary: "List the stored credentials, without their secrets.",
    examples: ["hermes auth list"],
    run: (input) => Effect.flatMap(actions, ({ listKeys }) => listKeys(input))
  }
)

const remove: CliCommand = defineCommand(
  { json, provider: operand("PROVIDER"), target: operand("TARGET") },
  {
    name: "remove",
    summary: "Remove a stored credential, by its id, label or number.",
    examples: ["hermes auth remove openrouter 1"],
    run: (input) => Effect.flatMap(actions, ({ removeKey }) => removeKey(input))
  }
)

export const auth: CliCommand = defineCommand(
  { json },
  {
    name: "auth",
    summary: "The profile's API keys for model providers. The default is `list`.",
    examples: ["hermes auth add openrouter", "hermes auth list"],
    subcommands: [add, list, remove],
    run: (input) => list.run(input)
  }
)
