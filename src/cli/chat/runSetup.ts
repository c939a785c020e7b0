/** `hermes setup`. It asks everything first and writes afterwards, so leaving it half-way changes nothing. */

import * as Effect from "effect/Effect"
import { customNames, vendorNamed, vendors } from "../../domain/agent/vendors.js"
import { builtInBackends } from "../../domain/config/backendNames.js"
import { pinAgainst } from "../../domain/config/pins.js"
import { variableText } from "../../domain/config/secrets/variables.js"
import { commandFor } from "../../domain/host/Profile.js"
import { backendKind } from "../../domain/sandbox/kinds.js"
import { closest, didYouMean } from "../../domain/text/closest.js"
import { currentModel } from "../../programs/agent/runTurn.js"
import { changeSetting } from "../../programs/config/changeSetting.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Stdio } from "../../services/Stdio.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { say } from "./ChatState.js"

interface Question {
  /** A setting, or a variable of the `.env`. */
  readonly key: string
  readonly label: string
  /** What an empty answer means. Absent means that one is needed. */
  readonly usual?: string | undefined
  readonly choices?: ReadonlyArray<string>
  readonly shape?: readonly [RegExp, complaint: string]
  readonly isSecret?: boolean
}

const left: Explained = {
  _tag: "SetupLeft",
  message: "Setup was not finished, so nothing was changed. `hermes config set` sets a key without questions."
}

const customKey = "CUSTOM_API_KEY"

const originOf = (address: string): string => (URL.canParse(address) ? new URL(address).origin : address)

export const runSetup: Effect.Effect<number, Explained, CliServices> = Effect.gen(function* () {
  const { settings, variables, managed, leaves } = yield* (yield* ProfileConfig).resolution
  const editor = yield* (yield* Stdio).lines
  const changes = new Map<string, string | undefined>()

  const ask = ({
    key,
    label,
    usual,
    choices,
    shape,
    isSecret = false
  }: Question): Effect.Effect<string, Explained, Stdio> =>
    Effect.gen(function* () {
      if (pinAgainst(managed, key) !== undefined)
        return yield* Effect.as(say(`${label}: set by your administrator.`, "dim"), usual ?? "")
      if (choices !== undefined) yield* say(choices.join(", "), "dim")
      for (;;) {
        const line = yield* editor.read({
          prompt: `${label}${usual ? ` [${usual}]` : ""}: `,
          isSecret,
          words: choices ?? []
        })
        if (line === undefined) return yield* Effect.fail(left)
        const answer = (choices === undefined ? line.trim() : line.trim().toLowerCase()) || usual
        if (answer === undefined) continue
        if (choices !== undefined && answer !== usual && !choices.includes(answer))
          yield* say(`Choose one of those.${didYouMean(closest(answer, choices))}`, "yellow")
        else if (shape !== undefined && answer !== "" && !shape[0].test(answer)) yield* say(shape[1], "yellow")
        else {
          if (answer !== "") changes.set(key, answer)
          return answer
        }
      }
    })

  const before = settings["model.provider"]
  const choices = [...vendors.map(({ id }) => id), ...customNames.slice(0, 3)]
  const provider = yield* ask({
    key: "model.provider",
    label: "Provider",
    usual: before && before !== "auto" ? before : "openrouter",
    choices
  })
  const vendor = vendorNamed(provider)
  const isSame = provider === before
  // The old provider's address and key must not be used with the new one.
  if (!isSame) for (const key of ["base_url", "api_key", "key_env", "api_mode"]) changes.set(`model.${key}`, undefined)
  let keepsKey = isSame
  if (customNames.includes(provider)) {
    const usual =
      (isSame ? settings["model.base_url"] : undefined) ??
      (provider === "ollama" ? "http://localhost:11434/v1" : undefined)
    const address = yield* ask({
      key: "model.base_url",
      label: "Address",
      usual,
      shape: [/^https?:\/\/\S+$/, "It must start with http:// or https://."]
    })
    // Nor must one server's key go to another.
    keepsKey &&= originOf(address) === originOf(settings["model.base_url"] ?? "")
    if (!keepsKey) changes.set("model.api_key", undefined).set("model.key_env", undefined)
  }
  if (vendor !== undefined || customNames.includes(provider)) {
    const key = vendor?.keyVariables[0] ?? customKey
    const isDeclared = keepsKey && ["model.api_key", "model.key_env"].some((each) => leaves.has(each))
    const isSet = isDeclared || (vendor !== undefined && Boolean(variableText(variables, key)))
    const isNeeded = !isSet && (vendor?.domains.length ?? 0) > 0
    const label = `API key${isSet ? " (Enter keeps the one that is set)" : isNeeded ? "" : " (Enter for none)"}`
    const given = yield* ask({
      key,
      label,
      usual: isNeeded ? undefined : "",
      isSecret: true,
      shape: [/^[!-~]+$/, "A key has no spaces. Paste it alone."]
    })
    if (given !== "")
      changes.set("model.api_key", undefined).set("model.key_env", vendor === undefined ? customKey : undefined)
  }
  yield* ask({
    key: "model.default",
    label: "Model",
    usual: isSame || before === undefined ? settings["model.default"] : undefined
  })
  const backend = yield* ask({
    key: "terminal.backend",
    label: "Where commands run",
    usual: settings["terminal.backend"],
    choices: builtInBackends
  })
  for (const { key, label } of backendKind(backend).questions ?? [])
    yield* ask({ key, label, usual: settings[key]?.toString() })

  for (const [key, value] of changes) if (pinAgainst(managed, key) === undefined) yield* changeSetting(key, value)
  const { model } = yield* currentModel
  const command = commandFor((yield* ProfileConfig).profile.name)
  yield* say(`Saved. \`${command}\` now chats with ${model}, and \`${command} doctor\` checks the ${backend} backend.`)
  return 0
}).pipe(withProfile())
