import * as Effect from "effect/Effect"
import { defaultProfile, ProfileRefused } from "../../domain/host/Profile.js"
import { describeProfile } from "../../programs/profile/describeProfile.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { Stdio } from "../../services/Stdio.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, operand, optionalOperand, toggle } from "../core/CliCommand.js"
import { columns, print, printJson } from "../core/output.js"
import { install, update } from "./distributions.js"

const list: CliCommand = defineCommand(
  { json },
  {
    name: "list",
    summary: "List the profiles. A star marks the active one.",
    examples: ["hermes profile list"],
    run: (input) =>
      Effect.gen(function* () {
        const profiles = yield* (yield* Profiles).list
        const summaries = yield* Effect.allSuccesses(profiles.map(({ name }) => withProfile(name)(describeProfile)))
        const rows = summaries.map(({ active, name, backend, directory }) => [
          `${active ? "*" : " "} ${name}`,
          backend ?? "unavailable",
          directory
        ])
        yield* input.json ? printJson(summaries) : print(columns(rows).join("\n"))
        return 0
      })
  }
)

const show: CliCommand = defineCommand(
  { json, name: optionalOperand("NAME") },
  {
    name: "show",
    summary: "Show a profile's files and backend.",
    examples: ["hermes profile show work"],
    run: (input) =>
      Effect.gen(function* () {
        const summary = yield* withProfile(input.name)(describeProfile)
        const rows = [
          ["Profile", `${summary.name}${summary.active ? " (active)" : ""}`],
          ["Directory", summary.directory],
          ["Config", summary.config],
          ["Secrets", summary.env],
          ["Backend", summary.backend ?? `terminal policy unavailable: ${summary.problem}`]
        ]
        yield* input.json ? printJson(summary) : print(columns(rows).join("\n"))
        return 0
      })
  }
)

const create: CliCommand = defineCommand(
  { clone: toggle("clone", "Copy config.yaml, .env and SOUL.md from the current profile."), name: operand("NAME") },
  {
    name: "create",
    summary: "Create a profile.",
    examples: ["hermes profile create work", "hermes -p work profile create staging --clone"],
    run: (input) =>
      Effect.gen(function* () {
        const profiles = yield* Profiles
        const source = input.clone ? yield* profiles.find(profiles.launchProfile) : undefined
        const { name, directory } = yield* profiles.create(input.name, source)
        yield* print(
          `Created profile '${name}' in ${directory}. Use it with -p ${name}, or \`hermes profile use ${name}\`.`
        )
        return 0
      })
  }
)

const use: CliCommand = defineCommand(
  { name: operand("NAME") },
  {
    name: "use",
    summary: "Make a profile the one that is used without -p.",
    examples: ["hermes profile use work", "hermes profile use default"],
    run: (input) =>
      Effect.gen(function* () {
        const profiles = yield* Profiles
        const profile = yield* profiles.find(input.name)
        yield* profiles.use(profile)
        yield* print(`The active profile is now '${profile.name}'.`)
        return 0
      })
  }
)

const remove: CliCommand = defineCommand(
  { yes: toggle("yes", "Do not ask.", "y"), name: operand("NAME") },
  {
    name: "delete",
    summary: "Delete a profile, with its secrets and workspaces.",
    examples: ["hermes profile delete staging"],
    run: (input) =>
      Effect.gen(function* () {
        const profiles = yield* Profiles
        const profile = yield* profiles.find(input.name)
        if (!input.yes && profile.name !== defaultProfile) {
          const answer = yield* (yield* Stdio).ask(
            `This deletes ${profile.directory} and all in it. Type '${profile.name}' to go on`
          )
          if (answer?.trim() !== profile.name)
            return yield* new ProfileRefused({ profile: profile.name, reason: "not confirmed" })
        }
        yield* profiles.remove(profile)
        yield* print(`Deleted profile '${profile.name}'.`)
        return 0
      })
  }
)

/** With no subcommand it is `list`. */
export const profile: CliCommand = {
  ...list,
  name: "profile",
  summary: "Manage profiles: separate sets of settings and secrets.",
  subcommands: [list, show, create, install, update, use, remove]
}
