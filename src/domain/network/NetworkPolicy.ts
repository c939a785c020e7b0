/** From a profile's settings to what its sandbox may reach. It holds data alone, so a command loads no address parser. */

import { entriesOf } from "../config/blocklistEntries.js"
import type { Leaf } from "../config/ConfigLayer.js"
import { parseNetworkEntry } from "../config/networkEntry.js"
import { allowLayers, denyLayers } from "../config/proxyKeys.js"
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
import type { BoundCredential } from "./BoundCredential.js"

export interface NetworkPolicy {
  readonly profile: string
  /** What the sandbox really gets. */
  readonly mode: NetworkMode
  /** The setting that the mode comes from. */
  readonly modeSource: RuleSource
  readonly allow: ReadonlyArray<Leaf>
  readonly deny: ReadonlyArray<Leaf>
  /** `bindCredentials` adds them. */
  readonly credentials: ReadonlyArray<BoundCredential>
  readonly allowIsFixed: boolean
  /** Whether a person may be asked about a new host. Not where a yes would void a pin, or a vendor's firewall decides. */
  readonly asks: boolean
  readonly publish: "all" | ReadonlyArray<number>
  /** The company's proxy, if there is one. */
  readonly outbound: Outbound
  /** For the blocklists, which are read only for a connection. */
  readonly madeFrom: () => PolicyInput
}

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
    allow: allowLayers(resolution),
    deny: denyLayers(resolution),
    credentials: [],
    allowIsFixed: isFixed(resolution, "network.allow"),
    asks: networkControl?.by === "proxy" && !isFixed(resolution, "network.allow"),
    publish: publish.includes("all") ? "all" : publish.map(Number),
    outbound: outboundFor(resolution),
    madeFrom: () => input
  }
}

/** Why a sandbox can have no placeholders, with the fix. */
export const whyNoProxy = (input: PolicyInput): string | undefined => {
  const backend = chosenBackend(input)
  const mode = networkModeOf(input, backend)
  if (backend.networkControl?.by !== "proxy")
    return `the ${input.resolution.settings["terminal.backend"]} backend has no proxy to send it. Use a sandbox such as bubblewrap or docker.`
  return mode === "off" || mode === "open"
    ? `their network is ${mode}, with no proxy. Set network.mode to allowlist or public.`
    : undefined
}

const isLoopback = (host: string): boolean => /^(localhost|127\.[\d.]+|\[::1\])$/.test(host)

/** What the settings ask for and the sandbox will not get. */
export const networkWarnings = ({ mode, allow, deny }: NetworkPolicy): Array<string> => {
  if (mode === "open")
    return deny.some(({ key }) => key === "network.deny")
      ? ["network.deny has no effect on commands: their network is open, with no proxy."]
      : []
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
