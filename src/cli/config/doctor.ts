import * as Effect from "effect/Effect"
import type { Check } from "../../domain/config/Check.js"
import { printable } from "../../domain/printable.js"
import type { Diagnosis } from "../../programs/config/diagnose.js"
import { diagnose } from "../../programs/config/diagnose.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import type { CliCommand } from "../CliCommand.js"
import { defineCommand, json, toggle } from "../CliCommand.js"
import type { Style } from "../output.js"
import { painter, print, printJson } from "../output.js"

const styles: Readonly<Record<Check["status"], Style>> = { ok: "green", warning: "yellow", broken: "red" }

export const doctor: CliCommand = defineCommand(
  { json, strict: toggle("strict", "Fail on warnings too.") },
  {
    name: "doctor",
    summary: "Check the setup, and run a probe through the real backend.",
    details: "The exit status is 1 if anything is broken.",
    examples: ["hermes doctor", "hermes -p work doctor --strict --json"],
    reportsWarnings: true,
    run: (input) =>
      Effect.gen(function* () {
        const diagnosis = yield* withProfile()(diagnose).pipe(
          Effect.catchTag("ProfileNotFound", ({ profile, message }) =>
            Effect.succeed<Diagnosis>({
              profile,
              backend: null,
              managed: null,
              probe: null,
              checks: [{ area: "profile", status: "broken", message }]
            })
          )
        )
        const ok = diagnosis.checks.every(({ status }) => status === "ok" || (status === "warning" && !input.strict))
        const paint = yield* painter
        const lines = diagnosis.checks.map(
          ({ area, status, message }) =>
            `${paint(styles[status], status.padEnd(7))}  ${area.padEnd(9)}  ${printable(message)}`
        )
        yield* input.json ? printJson({ ok, ...diagnosis }) : print(lines.join("\n"))
        return ok ? 0 : 1
      })
  }
)
