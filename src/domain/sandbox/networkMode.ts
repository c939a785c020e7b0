/** Which `network.mode` a backend's sandboxes really get. */
import { isImpliedMode } from "../config/impliedMode.js"
import type { SettingKey, Settings } from "../config/settings.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"

export type NetworkMode = Settings["network.mode"]

/** How a backend holds a sandbox to a mode. */
export interface NetworkControl {
  /** `proxy` means that the sandbox's only way out is the proxy in this process. */
  readonly by: "proxy" | "vendor"
  /** Whether it stays `open` until someone sets a mode. */
  isOpenByDefault?(input: PolicyInput): boolean
  /** Why it cannot hold a sandbox to these settings, if it cannot. */
  objection?(input: PolicyInput): string | undefined
  /** Whether every port that a command listens on opens on the host, unless `network.publish` says otherwise. */
  readonly publishesPorts?: true
  /** Where a sandbox keeps its route and a filter cuts it off: shell text that succeeds if that is so. */
  readonly isolation?: { readonly claim: string; readonly test: string }
}

export interface NetworkMeans {
  /** The setting that switches its network off, if one can. */
  readonly networkKey: SettingKey | undefined
  /** Absent means that it can only be `open`. */
  readonly networkControl?: NetworkControl
}

/** The part of a spec that says how its sandbox is connected. With neither, it has only its own loopback. */
export interface NetworkAccess {
  /** Whether it has a route of its own. */
  readonly network: boolean
  readonly proxied?: true
}

export const isModeSet = ({ resolution }: PolicyInput): boolean =>
  (resolution.leaves.get("network.mode")?.winner.source ?? "default") !== "default"

/** `proxy.enabled` asks for its mode only where that can be enforced. */
const isModeSpelledOut = ({ resolution }: PolicyInput): boolean =>
  (resolution.leaves.get("network.mode")?.layers ?? []).some(
    (leaf) => leaf.source !== "default" && !isImpliedMode(leaf)
  )

export const networkModeOf = (input: PolicyInput, { networkKey, networkControl }: NetworkMeans): NetworkMode => {
  const { settings } = input.resolution
  if (networkKey !== undefined && settings[networkKey] === false) return "off"
  const staysOpen =
    networkControl === undefined
      ? !isModeSpelledOut(input)
      : !isModeSet(input) && networkControl.isOpenByDefault?.(input)
  return staysOpen ? "open" : settings["network.mode"]
}

export const networkAccess = (input: PolicyInput, means: NetworkMeans): NetworkAccess => {
  const mode = networkModeOf(input, means)
  return mode === "off" || mode === "open" ? { network: mode === "open" } : { network: false, proxied: true }
}

/** Words that follow the description of a sandbox. */
export const describeAccess = ({ network, proxied }: NetworkAccess): string =>
  network || proxied ? "" : ", with no network"

/** Why no command may run under the mode that someone has set, if that is so. */
export const whyUnenforceable = (input: PolicyInput, means: NetworkMeans): string | undefined => {
  const mode = networkModeOf(input, means)
  if (mode === "open") return undefined
  const { networkControl } = means
  const cause = networkControl ? networkControl.objection?.(input) : "Choose a sandbox, such as bubblewrap or docker."
  const backend = input.resolution.settings["terminal.backend"]
  return cause && `network.mode is ${mode}, which the ${backend} backend cannot enforce. ${cause}`
}
