import * as Effect from "effect/Effect"
import type { Check } from "../../domain/config/Check.js"
import { printable } from "../../domain/text/printable.js"
import * as PrerequisitesHost from "../../layers/sandbox/PrerequisitesHost.js"
import type { Advice } from "../../programs/doctor/adviseOnBackends.js"
import type { Diagnosis } from "../../programs/doctor/diagnose.js"
import { diagnose } from "../../programs/doctor/diagnose.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { Profiles } from "../../services/profile/Profiles.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, toggle, valued } from "../core/CliCommand.js"
import type { Style } from "../core/output.js"
import { painter, print, printJson } from "../core/output.js"
import { withHookChecks } from "../guard/guard.js"

const styles: Readonly<Record<Check["status"], Style>> = { ok: "green", info: "dim", warning: "yellow", broken: "red" }

const advisories = Effect.promise(() => import("../config/advisories.js"))

const otherProfiles = Effect.fnUntraced(function* (own: string): Effect.fn.Return<Array<Check>, never, Profiles> {
  const others = (yield* (yield* Profiles).list).map(({ name }) => name).filter((name) => name !== own)
  const message = `Run it with -p NAME for the other profiles: ${others.join(", ")}.`
  return others.length === 0 ? [] : [{ area: "profile", status: "info", message }]
})

const examine = Effect.gen(function* () {
  const diagnosis = yield* diagnose
  const { adviseOnBackends } = yield* Effect.promise(() => import("../../programs/doctor/adviseOnBackends.js"))
  const { unpinned, checks } = yield* Effect.provide(adviseOnBackends(diagnosis), PrerequisitesHost.layer)
  const compromised = yield* (yield* advisories).advisoryChecks
  const files = yield* (yield* Effect.promise(() => import("./fileChecks.js"))).fileChecks
  const gateway = yield* (yield* Effect.promise(() => import("./gatewayChecks.js"))).gatewayChecks
  const original = yield* (yield* Effect.promise(() => import("../../programs/doctor/checkCompatibility.js")))
    .checkCompatibility
  // Smart mode's reviewer is often the main model, whose fault is then said already.
  const unsaid = original.filter(({ message }) => !diagnosis.checks.some((check) => check.message === message))
  const all = [diagnosis.checks, files, gateway, unsaid, compromised, checks, yield* otherProfiles(diagnosis.profile)]
  return { ...diagnosis, unpinned, checks: all.flat() }
})

/** Not indented, so that it can be pasted. */
const closingLines = ({ managed, unpinned }: Diagnosis & Advice): Array<string> =>
  Object.entries({ "config.yaml": unpinned?.yaml, ".env": unpinned?.env }).flatMap(([file, text]) =>
    text
      ? [
          "",
          `# Optional. To leave users less, merge the lines that you want into ${managed?.directory}/${file}:`,
          ...text.trimEnd().split("\n")
        ].map(printable)
      : []
  )

export const doctor: CliCommand = defineCommand(
  {
    json,
    strict: toggle("strict", "Fail on warnings too."),
    ack: valued("ack", "ID", "Silence an advisory for this profile, and check nothing.")
  },
  {
    name: "doctor",
    summary: "Check the setup, and run a probe through the real backend.",
    details: [
      "It also says what each other backend lacks, and under a pinned backend which keys stay the user's.",
      "On a home of Hermes Agent, it lists what does not carry over.",
      "The exit status is 1 if anything is broken."
    ].join("\n"),
    examples: ["hermes doctor", "hermes -p work doctor --strict --json"],
    reportsWarnings: true,
    run: (input) =>
      Effect.gen(function* () {
        if (input.ack !== undefined) {
          const change = yield* withProfile()((yield* advisories).acknowledge(input.ack))
          yield* input.json ? printJson(change) : print(printable(`Acknowledged ${input.ack} in ${change.file}.`))
          return 0
        }
        const diagnosis = yield* withProfile()(examine).pipe(
          Effect.catchTag("ProfileNotFound", ({ profile, message }) =>
            Effect.succeed<Diagnosis & Advice>({
              profile,
              backend: null,
              managed: null,
              probe: null,
              unpinned: null,
              checks: [{ area: "profile", status: "broken", message }]
            })
          ),
          Effect.flatMap(withHookChecks)
        )
        const ok = diagnosis.checks.every(
          ({ status }) => status !== "broken" && !(status === "warning" && input.strict)
        )
        const paint = yield* painter
        const lines = diagnosis.checks.map(
          ({ area, status, message }) =>
            `${paint(styles[status], status.padEnd(7))}  ${area.padEnd(9)}  ${printable(message)}`
        )
        yield* input.json ? printJson({ ok, ...diagnosis }) : print([...lines, ...closingLines(diagnosis)].join("\n"))
        return ok ? 0 : 1
      })
  }
)
