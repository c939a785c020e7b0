/** What Hermes Agent's `proxy.*` keys mean in terms of `network.*`. */
import { visible } from "../text/visible.js"
import { entriesOf } from "./blocklistEntries.js"
import type { Leaf } from "./ConfigLayer.js"
import { parseNetworkEntry } from "./networkEntry.js"
import type { Resolution } from "./resolve.js"
import { isFixed } from "./resolve.js"
import { providerHosts } from "./usualHosts.js"

const layersOf = ({ leaves }: Resolution, key: string): Array<Leaf> =>
  (leaves.get(key)?.counted ?? []).filter((leaf) => entriesOf(leaf).length > 0)

const withParents = (entry: string): Array<string> => (entry.startsWith("*.") ? [entry, entry.slice(2)] : [entry])

const allowedByProxyKeys = (resolution: Resolution): Array<Leaf> => {
  const enabled = resolution.leaves.get("proxy.enabled")?.winner
  if (enabled?.value !== true) return []
  const extra = layersOf(resolution, "proxy.extra_allowed_hosts")
  return [
    { ...enabled, value: [...new Set([...providerHosts.values()].flat())] },
    ...extra.map((leaf) => ({ ...leaf, value: entriesOf(leaf).flatMap(withParents) }))
  ].filter(({ source }) => source === "managed" || !isFixed(resolution, "network.allow"))
}

/** Every layer that adds to `network.allow`. */
export const allowLayers = (resolution: Resolution): Array<Leaf> => [
  ...layersOf(resolution, "network.allow"),
  ...allowedByProxyKeys(resolution)
]

/** Every layer that adds to `network.deny`. The user's switch does not lift the administrator's list. */
export const denyLayers = (resolution: Resolution): Array<Leaf> => [
  ...layersOf(resolution, "network.deny"),
  ...layersOf(resolution, "proxy.upstream_deny_cidrs").filter(
    ({ source }) => source === "managed" || resolution.settings["proxy.enabled"]
  )
]

/** Whether the names in a layer of `allowLayers` may lead only to public addresses. */
export const needsPublicAddress = ({ settings }: Resolution, { key }: Leaf): boolean =>
  key.startsWith("proxy.") && settings["proxy.upstream_deny_cidrs"] === undefined

export const proxyKeyWarnings = ({ settings }: Resolution): Array<string> =>
  (settings["proxy.enabled"] ? settings["proxy.extra_allowed_hosts"] : [])
    .filter((entry) => parseNetworkEntry(entry).length === 0)
    .map(
      (entry) =>
        `proxy.extra_allowed_hosts: ${entry.includes("@") ? "an entry" : `'${visible(entry)}'`} is skipped. Write it like example.com, *.example.com or 10.0.0.0/8.`
    )
