import * as Effect from "effect/Effect"
import { terminalOverrides } from "../config/overlay.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, optionalOperand, toggle, valued } from "../core/CliCommand.js"
import { UsageError } from "../core/UsageError.js"

export const policy: CliCommand = defineCommand(
  {
    json,
    surface: valued("surface", "NAME", "exec (the default), cron, gateway, guard or run."),
    backend: valued("backend", "NAME", "Show it for this backend."),
    verify: toggle("verify", "Try each claim in the real sandbox, with harmless probes."),
    program: optionalOperand("PROGRAM")
  },
  {
    name: "policy",
    summary: "Show what a command can read, write and reach, and why.",
    details:
      "The exit status is 1 if a claim fails under --verify, and 125 when the policy or the sandbox is unavailable.",
    examples: ["hermes policy", "hermes policy --verify", "hermes policy --surface run claude"],
    actsAsService: ({ surface }) => surface === "cron" || surface === "gateway",
    overrides: ({ backend }) => terminalOverrides({ backend }),
    run: (input) =>
      Effect.gen(function* () {
        const { runPolicy, policySurfaces } = yield* Effect.promise(() => import("./runPolicy.js"))
        const surface = policySurfaces.find((name) => name === (input.surface ?? "exec"))
        if (input.program !== undefined && surface !== "run")
          return yield* new UsageError({ message: "A PROGRAM goes only with --surface run." })
        if (surface !== undefined) return yield* runPolicy(surface, input)
        return yield* new UsageError({ message: `--surface must be one of ${policySurfaces.join(", ")}.` })
      })
  }
)
