/** From a profile's settings to what its sandbox may reach. It holds data alone, so a command loads no address parser. */
import { entriesOf } from "../config/blocklistEntries.js"
import type { Leaf } from "../config/ConfigLayer.js"
import { parseNetworkEntry } from "../config/networkEntry.js"
import type { RuleSource } from "../config/RuleSource.js"
import { settingSource } from "../config/RuleSource.js"
import type { Resolution } from "../config/resolve.js"
import { isFixed, isPinned } from "../config/resolve.js"
import { chosenBackend } from "../sandbox/kinds.js"
import type { NetworkMode } from "../sandbox/networkMode.js"
import { networkModeOf } from "../sandbox/networkMode.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import type { Outbound } from "../web/Outbound.js"
import { outboundOf } from "../web/Outbound.js"

export interface NetworkPolicy {
  readonly profile: string
  /** What the sandbox really gets. */
  readonly mode: NetworkMode
  /** The setting that the mode comes from. */
  readonly modeSource: RuleSource
  readonly allow: ReadonlyArray<Leaf>
  readonly deny: ReadonlyArray<Leaf>
  readonly allowIsFixed: boolean
  /** Whether a person may be asked about a new host. Not where a yes would void a pin, or a vendor's firewall decides. */
  readonly asks: boolean
  readonly publish: "all" | ReadonlyArray<number>
  /** The company's proxy, if there is one. */
  readonly outbound: Outbound
  /** For the blocklists, which are read only for a connection. */
  readonly madeFrom: () => PolicyInput
}

const layersOf = ({ leaves }: Resolution, key: string): ReadonlyArray<Leaf> =>
  (leaves.get(key)?.counted ?? []).filter((leaf) => entriesOf(leaf).length > 0)

/** A proxy of the user's could take an allowed connection anywhere, so under a pinned mode it is not used. */
const outboundFor = (resolution: Resolution): Outbound => {
  if (!isPinned(resolution, "network.mode")) return outboundOf(resolution)
  const { handedBack } = resolution.managed.closed
  const variables = [...resolution.variables].filter(
    ([name, { source }]) => source === "managed" || handedBack.includes(name.toUpperCase())
  )
  return outboundOf({ ...resolution, variables: new Map(variables) })
}

export const networkPolicy = (input: PolicyInput): NetworkPolicy => {
  const { resolution, profile } = input
  const backend = chosenBackend(input)
  const { networkKey, networkControl } = backend
  const isSwitchedOff = networkKey !== undefined && resolution.settings[networkKey] === false
  const publish = resolution.settings["network.publish"] ?? (networkControl?.publishesPorts ? ["all"] : [])
  return {
    profile: profile.name,
    mode: networkModeOf(input, backend),
    modeSource: isSwitchedOff
      ? settingSource(resolution, networkKey, "true", profile.name)
      : settingSource(resolution, "network.mode", "public", profile.name),
    allow: layersOf(resolution, "network.allow"),
    deny: layersOf(resolution, "network.deny"),
    allowIsFixed: isFixed(resolution, "network.allow"),
    asks: networkControl?.by === "proxy" && !isFixed(resolution, "network.allow"),
    publish: publish.includes("all") ? "all" : publish.map(Number),
    outbound: outboundFor(resolution),
    madeFrom: () => input
  }
}

const isLoopback = (host: string): boolean => /^(localhost|127\.[\d.]+|\[::1\])$/.test(host)

/** What the settings ask for and the sandbox will not get. */
export const networkWarnings = ({ mode, allow, deny }: NetworkPolicy): Array<string> => {
  if (mode === "open")
    return deny.length > 0 ? ["network.deny has no effect on commands: their network is open, with no proxy."] : []
  return allow
    .flatMap(entriesOf)
    .filter((text) => parseNetworkEntry(text).some(({ host, port }) => port === undefined && isLoopback(host)))
    .map((text) => `network.allow: '${text}' allows nothing, since loopback needs a port. Write it like ${text}:8080.`)
}

/** The host's own ports that appear at the same address in the sandbox. */
export const forwardedPorts = ({ allow }: NetworkPolicy): Array<{ readonly host: string; readonly port: number }> =>
  allow
    .flatMap(entriesOf)
    .flatMap(parseNetworkEntry)
    .flatMap(({ host, port, prefixBits }) =>
      port !== undefined && prefixBits === undefined && isLoopback(host) ? [{ host, port }] : []
    )
