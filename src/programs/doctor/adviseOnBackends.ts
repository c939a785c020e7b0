/** The part of `doctor` that looks past the probe: what a pinned backend leaves open, and what the others would need. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { builtInBackends } from "../../domain/config/backendNames.js"
import type { Check } from "../../domain/config/Check.js"
import { checks } from "../../domain/config/Check.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { sandboxSpec } from "../../domain/sandbox/kinds.js"
import { closingPins, openKeys } from "../../domain/sandbox/openUnderPin.js"
import type { PolicyInput } from "../../domain/terminal/PolicyInput.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { Prerequisites } from "../../services/sandbox/Prerequisites.js"
import type { Diagnosis } from "./diagnose.js"

/** What a pinned backend leaves open, and the text for the managed `config.yaml` and `.env` that closes it. */
export interface Unpinned {
  readonly keys: ReadonlyArray<string>
  readonly yaml: string
  readonly env: string
}

export interface Advice {
  /** `null` when the backend is not pinned, or nothing is left open. */
  readonly unpinned: Unpinned | null
  readonly checks: ReadonlyArray<Check>
}

const missingFor = (
  input: PolicyInput,
  backend: string
): Effect.Effect<ReadonlyArray<string>, never, Prerequisites> => {
  const { resolution } = input
  const settings = { ...resolution.settings, "terminal.backend": backend }
  return Either.match(sandboxSpec({ ...input, resolution: { ...resolution, settings } }), {
    onLeft: ({ message }) => Effect.succeed([message]),
    onRight: (spec) => Effect.flatMap(Prerequisites, ({ missing }) => missing(spec, input.host.root))
  })
}

const line = (backend: string, missing: ReadonlyArray<string>): string =>
  `${backend}: ${missing.join(" Also, ") || "ready, as far as can be told without starting it."}`

const leftOpen = (resolution: Resolution): Advice => {
  const found = openKeys(resolution)
  if (found.length === 0) return { unpinned: null, checks: [] }
  return {
    unpinned: { keys: found.map(({ key }) => key), ...closingPins(found) },
    checks: checks(
      "managed",
      "info",
      found.map(({ key, effect }) => `${key} stays the user's, and ${effect}.`)
    )
  }
}

export const adviseOnBackends = Effect.fnUntraced(function* ({
  backend,
  probe
}: Diagnosis): Effect.fn.Return<Advice, never, ProfileConfig | Launch | Prerequisites> {
  const config = yield* ProfileConfig
  const resolution = yield* config.resolution
  // The settings are then those of the last good read, and advice on them would mislead.
  if (resolution.problems.length > 0) return { unpinned: null, checks: [] }
  const input = { resolution, profile: config.profile, host: (yield* Launch).host, isLaunchProfile: true }
  const chosen = resolution.settings["terminal.backend"]
  const lacks = backend === null ? [] : yield* missingFor(input, chosen)
  // A probe that fails names the first thing that is missing, and every plugin that does not load.
  const isPlugin = !builtInBackends.includes(chosen)
  const unsaid = isPlugin ? (probe === null ? [] : lacks) : lacks.length > 1 ? [line(chosen, lacks)] : []
  const others = yield* Effect.forEach(
    builtInBackends.filter((name) => name !== chosen),
    (name) => Effect.map(missingFor(input, name), (missing) => line(name, missing))
  )
  const open = leftOpen(resolution)
  const all = [...checks("backend", "info", unsaid), ...checks("other", "info", others), ...open.checks]
  return { ...open, checks: all.map((check) => ({ ...check, message: resolution.redact(check.message) })) }
})
