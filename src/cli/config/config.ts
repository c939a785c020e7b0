import * as Effect from "effect/Effect"
import { settingFor } from "../../domain/config/ConfigLayer.js"
import { EditRefused } from "../../domain/config/errors.js"
import { jsonSchema, projectRulesSchema } from "../../domain/config/jsonSchema.js"
import { commandFor, filesOf } from "../../domain/host/Profile.js"
import { printable } from "../../domain/text/printable.js"
import { changeList } from "../../programs/config/changeList.js"
import type { Change } from "../../programs/config/changeSetting.js"
import { changeSetting } from "../../programs/config/changeSetting.js"
import { availableResolution } from "../../programs/config/readSettings.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { Editor } from "../../services/config/Editor.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, operand, toggle } from "../core/CliCommand.js"
import { print } from "../core/output.js"
import { explainCommand, get, show } from "./show.js"

const droppedLines = ({ dropped }: Change): Array<string> =>
  dropped.map((entry) => printable(`  No longer in the list: ${entry}`))

const set: CliCommand = defineCommand(
  { key: operand("KEY"), value: operand("VALUE", "text") },
  {
    name: "set",
    summary: "Set a key in the profile's config.yaml.",
    details: [
      "Only that value changes: comments, order and encoding stay. Lists and maps are JSON. A KEY in capitals is a",
      "variable, and goes to the profile's .env. A list is replaced, and the removed entries are shown.",
      "The exit status is 1 for a pinned or closed key, an invalid value, and a rule that could not work."
    ].join("\n"),
    examples: [
      "hermes config set terminal.backend docker",
      `hermes config set terminal.docker_volumes '["/data:/data:ro"]'`,
      "hermes config set terminal.docker_env.NODE_ENV test"
    ],
    run: (input) =>
      changeSetting(input.key, input.value).pipe(
        Effect.zip(ProfileConfig),
        Effect.flatMap(([change, { profile }]) => {
          const way = settingFor(change.key)?.kind.shape === "records" ? "edit" : `add ${change.key} VALUE`
          const hint = `To keep a list's entries, use: ${commandFor(profile.name)} config ${way}`
          const dropped = change.dropped.length === 0 ? [] : [...droppedLines(change), hint]
          return print([`Set ${change.key} in ${change.file}.`, ...dropped].join("\n"))
        }),
        Effect.as(0),
        withProfile()
      )
  }
)

const unset: CliCommand = defineCommand(
  { key: operand("KEY") },
  {
    name: "unset",
    summary: "Remove a key from the profile's config.yaml.",
    examples: ["hermes config unset terminal.timeout"],
    run: (input) =>
      changeSetting(input.key, undefined).pipe(
        Effect.flatMap((change) => {
          const { key, file, changed } = change
          return print(
            changed
              ? [`Removed ${key} from ${file}.`, ...droppedLines(change)].join("\n")
              : `${file} does not set ${key}.`
          )
        }),
        Effect.as(0),
        withProfile()
      )
  }
)

const add: CliCommand = defineCommand(
  { key: operand("KEY"), entry: operand("ENTRY", "text") },
  {
    name: "add",
    summary: "Add one entry to a list, and keep the others.",
    examples: ["hermes config add approvals.deny 'git push*'", "hermes config add TELEGRAM_ALLOWED_USERS 123456789"],
    run: (input) =>
      changeList("add", input.key, input.entry).pipe(
        Effect.flatMap(({ key, file, changed }) =>
          print(changed ? `Added it to ${key} in ${file}.` : `${key} in ${file} has it already.`)
        ),
        Effect.as(0),
        withProfile()
      )
  }
)

const remove: CliCommand = defineCommand(
  { key: operand("KEY"), entry: operand("ENTRY", "text") },
  {
    name: "remove",
    summary: "Remove one entry from a list, and keep the others.",
    details: "The exit status is 1 if the profile's list does not have it.",
    examples: ["hermes config remove approvals.deny 'git push*'"],
    run: (input) =>
      Effect.gen(function* () {
        const { key, file, changed } = yield* changeList("remove", input.key, input.entry)
        if (!changed)
          return yield* new EditRefused({
            fault: "not found",
            reason: `${key} in ${file} has no such entry. \`${commandFor((yield* ProfileConfig).profile.name)} config explain ${key}\` shows them.`
          })
        return yield* Effect.as(print(`Removed it from ${key} in ${file}.`), 0)
      }).pipe(withProfile())
  }
)

const env = toggle("env", "The profile's .env instead.")

const pathOf = (wantsEnv: boolean): Effect.Effect<string, never, ProfileConfig> =>
  Effect.map(ProfileConfig, ({ profile }) => filesOf(profile.directory)[wantsEnv ? "env" : "config"])

const edit: CliCommand = defineCommand(
  { env },
  {
    name: "edit",
    summary: "Open the profile's config.yaml in your editor, then check it.",
    examples: ["hermes config edit", "EDITOR=nano hermes config edit --env"],
    run: (input) =>
      Effect.gen(function* () {
        yield* (yield* Editor).open(yield* pathOf(input.env))
        yield* availableResolution
        return 0
      }).pipe(withProfile())
  }
)

const path: CliCommand = defineCommand(
  { env },
  {
    name: "path",
    summary: "Print the path of the profile's config.yaml.",
    examples: ["hermes -p work config path"],
    run: (input) => pathOf(input.env).pipe(Effect.flatMap(print), Effect.as(0), withProfile())
  }
)

const schema: CliCommand = defineCommand(
  {
    json: toggle("json", "No effect: the schema is always JSON."),
    rules: toggle("rules", "Print that of a project's .hermes/rules.yaml instead.")
  },
  {
    name: "schema",
    summary: "Print the JSON Schema of config.yaml.",
    examples: ["hermes config schema > hermes.schema.json"],
    run: ({ rules }) => Effect.as(print(JSON.stringify(rules ? projectRulesSchema() : jsonSchema(), null, 2)), 0)
  }
)

/** With no subcommand it is `show`. */
export const config: CliCommand = {
  ...show,
  name: "config",
  summary: "Show and change settings.",
  subcommands: [show, get, explainCommand, set, unset, add, remove, edit, path, schema]
}
