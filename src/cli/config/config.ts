import * as Effect from "effect/Effect"
import { jsonSchema } from "../../domain/config/jsonSchema.js"
import { filesOf } from "../../domain/profile/Profile.js"
import { changeSetting } from "../../programs/config/changeSetting.js"
import { availableResolution } from "../../programs/config/readSettings.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { Editor } from "../../services/config/Editor.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { CliCommand } from "../CliCommand.js"
import { defineCommand, operand, toggle } from "../CliCommand.js"
import { print } from "../output.js"
import { explainCommand, get, show } from "./show.js"

const set: CliCommand = defineCommand(
  { key: operand("KEY"), value: operand("VALUE", "text") },
  {
    name: "set",
    summary: "Set a key in the profile's config.yaml.",
    details: [
      "Only that value changes: comments, order and encoding stay. Lists and maps are JSON. A KEY in capitals is a",
      "variable, and goes to the profile's .env. The exit status is 1 for a pinned key or an invalid value."
    ].join("\n"),
    examples: [
      "hermes config set terminal.backend docker",
      `hermes config set terminal.docker_volumes '["/data:/data:ro"]'`,
      "hermes config set terminal.docker_env.NODE_ENV test"
    ],
    run: (input) =>
      changeSetting(input.key, input.value).pipe(
        Effect.flatMap(({ key, file }) => print(`Set ${key} in ${file}.`)),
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
        Effect.flatMap(({ key, file, changed }) =>
          print(changed ? `Removed ${key} from ${file}.` : `${file} does not set ${key}.`)
        ),
        Effect.as(0),
        withProfile()
      )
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
  { json: toggle("json", "No effect: the schema is always JSON.") },
  {
    name: "schema",
    summary: "Print the JSON Schema of config.yaml.",
    examples: ["hermes config schema > hermes.schema.json"],
    run: () => Effect.as(print(JSON.stringify(jsonSchema(), null, 2)), 0)
  }
)

/** With no subcommand it is `show`. */
export const config: CliCommand = {
  ...show,
  name: "config",
  summary: "Show and change settings.",
  subcommands: [show, get, explainCommand, set, unset, edit, path, schema]
}
