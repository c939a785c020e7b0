import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { claudeLoginFile } from "../../domain/agent/borrowedLogin.js"
import { vendorKey } from "../../domain/agent/keys.js"
import { vendorNamed, vendors } from "../../domain/agent/vendors.js"
import { credentialsOf, poolOf, withPool } from "../../domain/config/AuthStore.js"
import { EditRefused } from "../../domain/config/errors.js"
import { printable } from "../../domain/text/printable.js"
import { changeAuth, readAuth } from "../../layers/auth/authFile.js"
import { hint } from "../../programs/profile/hint.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Stdio } from "../../services/Stdio.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { readInput } from "../core/input.js"
import { columns, complain, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"

type Done = Effect.Effect<number, Explained, CliServices>

interface Input {
  readonly json: boolean
  readonly provider: string
}

const poolName = (text: string): string => vendorNamed(text.toLowerCase())?.id ?? text.toLowerCase()

const readKey: Effect.Effect<string, UsageError, Stdio> = Effect.gen(function* () {
  const { screen, lines } = yield* Stdio
  const given = screen.isOnStdin()
    ? yield* (yield* lines).read({ prompt: "API key: ", isSecret: true })
    : (yield* readInput).text
  const key = given?.trim() ?? ""
  if (/^[!-~]{1,8192}$/.test(key)) return key
  return yield* new UsageError({ message: "Give the key alone, with no spaces, at the prompt or on stdin." })
})

export const addKey = (input: Input & { readonly label: string | undefined }): Done =>
  Effect.gen(function* () {
    const { profile, resolution } = yield* ProfileConfig
    const vendor = vendorNamed(poolName(input.provider))
    // What was typed is not quoted back: it may be the key.
    if (vendor === undefined)
      return yield* new UsageError({
        message: `Keys can be stored for ${vendors.map(({ id }) => id).join(", ")}. Signing in with OAuth is not supported, and another server takes model.key_env.`
      })
    const provider = vendor.id
    const key = yield* readKey
    const owner = vendors.find(({ keyPrefix }) => keyPrefix !== undefined && key.startsWith(keyPrefix)) ?? vendor
    if (owner !== vendor)
      return yield* new EditRefused({ fault: "invalid", reason: `That is a key for ${owner.id}, not ${provider}.` })
    const id = crypto.randomUUID().slice(0, 6)
    const label = input.label?.trim() || `api-key-${id}`
    let isFirst = true
    yield* changeAuth(profile, (store) => {
      const others = credentialsOf(store).filter((each) => each.provider === provider)
      if (others.some((each) => each.key !== undefined && Redacted.value(each.key) === key))
        return new EditRefused({ fault: "conflict", reason: "That key is stored already." })
      isFirst = others.every((each) => each.key === undefined)
      const priority = Math.max(-1, ...others.map((each) => each.priority)) + 1
      const entry = { id, label, auth_type: "api_key", priority, source: "manual", access_token: key }
      return Effect.succeed(withPool(store, provider, [...poolOf(store, provider), entry]))
    })
    const variable = vendorKey(yield* resolution, vendor)
    if (variable !== undefined) yield* complain(`${variable.name} is set, and is used in place of a stored key.`)
    else if (!isFirst)
      yield* complain(yield* hint("An earlier key is used until you remove it with `hermes auth remove`."))
    yield* input.json ? printJson({ provider, id, label }) : print(printable(`Stored ${label} for ${provider}.`))
    return 0
  }).pipe(withProfile())

export const listKeys = (input: { readonly json: boolean; readonly provider: string | undefined }): Done =>
  Effect.gen(function* () {
    const { profile, resolution } = yield* ProfileConfig
    const { settings, redact, borrowedLogin } = yield* resolution
    const adopts = settings["auth.adopt_external_logins"]
    const stored = credentialsOf(yield* readAuth(profile))
      .filter(({ source }) => adopts || source !== "claude_code")
      .map(({ provider, index, id, label, type, source, key }) => ({
        ...{ provider, index, id, label: redact(label), type, source },
        usable: key !== undefined && vendorNamed(provider)?.id === provider
      }))
    const login = { provider: "anthropic", index: null, id: "", label: "claude_code", type: "oauth", usable: true }
    const credentials = [...stored, ...(borrowedLogin ? [{ ...login, source: `~/${claudeLoginFile}` }] : [])].filter(
      ({ provider }) => input.provider === undefined || provider === poolName(input.provider)
    )
    if (input.json) return yield* Effect.as(printJson({ credentials, adopt_external_logins: adopts }), 0)
    const rows = credentials.map(({ provider, index, id, label, type, source, usable }) => [
      ...[provider, index === null ? "" : `#${index}`, label, id, type, source],
      usable ? "" : "(not usable here)"
    ])
    yield* print(
      columns(rows).join("\n") || (yield* hint("No key is stored. Add one with `hermes auth add PROVIDER`."))
    )
    if (!adopts) yield* print("Other programs' logins are not read: auth.adopt_external_logins is false.")
    return 0
  }).pipe(withProfile())

export const removeKey = ({ json, target, ...input }: Input & { readonly target: string }): Done =>
  Effect.gen(function* () {
    const provider = poolName(input.provider)
    const listing = yield* hint("`hermes auth list` shows their ids.")
    let id = ""
    yield* changeAuth((yield* ProfileConfig).profile, (store) => {
      const own = credentialsOf(store).filter((each) => each.provider === provider)
      const named = own.filter((each) => each.id === target || each.label === target)
      const [found, second] = named.length > 0 ? named : own.filter(({ index }) => `${index}` === target)
      if (found === undefined || second !== undefined) {
        const count = found === undefined ? "No credential" : "More than one credential"
        return new EditRefused({ fault: "not found", reason: `${count} of that provider matches. ${listing}` })
      }
      id = found.id
      const kept = poolOf(store, provider).filter((_, at) => at + 1 !== found.index)
      return Effect.succeed(withPool(store, provider, kept))
    })
    yield* json ? printJson({ provider, id }) : print(printable(`Removed ${id} from ${provider}.`))
    return 0
  }).pipe(withProfile())
