/** Compromised packages, for `doctor` and the chat's banner. */
import * as Effect from "effect/Effect"
import type { Check } from "../../domain/config/Check.js"
import { EditRefused } from "../../domain/config/errors.js"
import { enabledPlugins } from "../../domain/config/plugins.js"
import type { Hit } from "../../domain/packages/advisories.js"
import { advisories, hitsAmong } from "../../domain/packages/advisories.js"
import { entryFor } from "../../domain/sandbox/plugin/PluginSpec.js"
import { installedIn, moduleFoldersOf, ownModuleFolders } from "../../layers/packages/installedIn.js"
import type { Change } from "../../programs/config/changeSetting.js"
import { changeSetting } from "../../programs/config/changeSetting.js"
import { availableResolution } from "../../programs/config/readSettings.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import type { Notices } from "../../services/Notices.js"
import type { Explained } from "../core/CliCommand.js"

const key = "security.acked_advisories"

type Finding = Hit & { readonly isAcknowledged: boolean }

const findings: Effect.Effect<Array<Finding>, never, ProfileConfig | Launch> = Effect.gen(function* () {
  const config = yield* ProfileConfig
  const { profile } = config
  const { host } = yield* Launch
  const resolution = yield* config.resolution
  const plugins = enabledPlugins(resolution.settings).flatMap(
    (name) => entryFor({ resolution, profile, host, isLaunchProfile: true }, name).paths
  )
  const installed = installedIn([
    ...ownModuleFolders(),
    `${host.root}/sdks`,
    `${profile.directory}/plugins`,
    `${resolution.managed.directory}/plugins`,
    ...plugins.flatMap((path) => [`${path}/node_modules`, ...moduleFoldersOf(path)])
  ])
  return hitsAmong(installed).map((hit) => ({
    ...hit,
    isAcknowledged: resolution.settings[key].includes(hit.advisory.id)
  }))
})

const checkOf = ({ advisory, release, path, isAcknowledged }: Finding): Check => ({
  area: "packages",
  status: isAcknowledged ? "info" : "broken",
  message: isAcknowledged
    ? `${advisory.id} is acknowledged, and ${release} is still at ${path}.`
    : [
        `${advisory.id}: ${release} at ${path} ${advisory.harm} (${advisory.sources.join(", ")}).`,
        "Delete it, run `npm cache clean --force`, and install another version.",
        "From another machine, replace every key and token that this one could read.",
        `To silence this, run \`hermes doctor --ack ${advisory.id}\`.`
      ].join(" ")
})

export const advisoryChecks: Effect.Effect<Array<Check>, never, ProfileConfig | Launch> = Effect.map(
  findings,
  (found) => found.map(checkOf)
)

/** One line, if any hit is not acknowledged. */
export const advisoryBanner: Effect.Effect<string | undefined, never, ProfileConfig | Launch> = Effect.map(
  findings,
  (found) => {
    const releases = new Set(found.filter(({ isAcknowledged }) => !isAcknowledged).map(({ release }) => release))
    return releases.size === 0
      ? undefined
      : `⚠ Known to be compromised, and installed here: ${[...releases].join(", ")}. Run \`hermes doctor\` for the fix.`
  }
)

export const acknowledge = Effect.fnUntraced(function* (
  id: string
): Effect.fn.Return<Change, Explained, ProfileConfig | Notices> {
  const known = advisories.map((advisory) => advisory.id)
  if (!known.includes(id))
    return yield* new EditRefused({
      fault: "not found",
      reason: `${JSON.stringify(id)} is no advisory. Use one of ${known.join(", ")}.`
    })
  const { settings } = yield* availableResolution
  return yield* changeSetting(key, JSON.stringify([...new Set([...settings[key], id])]))
})
