/** The profile's settings as they hold for one run. */
import * as Either from "effect/Either"
import { builtInBackends } from "../config/backendNames.js"
import type { Leaf } from "../config/ConfigLayer.js"
import { closureOf } from "../config/closedKeys.js"
import type { Resolution, Resolved } from "../config/resolve.js"
import { isFixed, isPinned } from "../config/resolve.js"
import type { SettingKey, Settings } from "../config/settings.js"
import { backendKind } from "../sandbox/kinds.js"
import type { NetworkMode } from "../sandbox/networkMode.js"
import { isModeSet } from "../sandbox/networkMode.js"
import type { RunSupport } from "../sandbox/RunSupport.js"
import type { SandboxSpec } from "../sandbox/SandboxSpec.js"
import type { Built, PolicyInput } from "../terminal/PolicyInput.js"
import { problemWith } from "../terminal/PolicyInput.js"

export const withSettings = (input: PolicyInput, changed: Partial<Settings>): PolicyInput => ({
  ...input,
  resolution: { ...input.resolution, settings: { ...input.resolution.settings, ...changed } }
})

const withLeaf = (input: PolicyInput, key: SettingKey, resolved: Resolved): PolicyInput => ({
  ...input,
  resolution: { ...input.resolution, leaves: new Map(input.resolution.leaves).set(key, resolved) }
})

/** In the order of preference. */
const runBackends: ReadonlyArray<string> = builtInBackends.filter((name) => backendKind(name).run).toSorted()

export interface OnBackend {
  readonly input: PolicyInput
  readonly support: RunSupport<SandboxSpec>
}

/** A profile whose commands run elsewhere gets the default sandbox, unless a flag or a pin asks for that backend. */
export const onRunBackend = (input: PolicyInput): Built<OnBackend> => {
  const { resolution } = input
  const configured = resolution.settings["terminal.backend"]
  const { source } = resolution.leaves.get("terminal.backend")?.winner ?? {}
  const isBinding = source === "managed" || source === "launch" || runBackends.includes(configured)
  const backend = isBinding ? configured : runBackends.find((name) => backendKind(name).run?.isInstalled(input))
  const support = backendKind(backend ?? configured).run
  if (backend === undefined || support === undefined) {
    const fix = source === "managed" ? "Only the administrator can change that." : "Choose one of them with --backend."
    const cause = `hermes run needs a sandbox on this project (${runBackends.join(" or ")}), and the backend is ${configured}.`
    return problemWith(input, "terminal.backend", `${cause} ${fix}`)
  }
  const needed = support.settings(input)
  const against = (Object.keys(needed) as Array<SettingKey>).find(
    (key) => isFixed(resolution, key) && resolution.settings[key] !== needed[key]
  )
  if (against !== undefined)
    return problemWith(
      input,
      against,
      `hermes run needs ${against} to be ${needed[against]}, and it is managed. Only the administrator can change that.`
    )
  const here = isPinned(resolution, "terminal.cwd") ? {} : { "terminal.cwd": "." }
  return Either.right({
    support,
    input: withSettings(input, { ...needed, ...here, "terminal.backend": backend, "terminal.credential_files": [] })
  })
}

const strictestFirst: ReadonlyArray<NetworkMode> = ["off", "allowlist", "public", "open"]

/** The setting that gives the run its network mode. */
export const modeKeyOf = (input: PolicyInput): "network.mode" | "run.network_mode" => {
  const rank = (key: "network.mode" | "run.network_mode"): number =>
    strictestFirst.indexOf(input.resolution.settings[key])
  return isModeSet(input) && rank("network.mode") <= rank("run.network_mode") ? "network.mode" : "run.network_mode"
}

/** A pin of `run.network_mode` closes for a run what one of `network.mode` closes everywhere. */
const underRunPin = (input: PolicyInput): PolicyInput => {
  const { resolution } = input
  const pin = resolution.leaves.get("run.network_mode")?.winner
  if (pin?.source !== "managed" || pin.value === "open") return input
  const keys = ["network.allow", "proxy.extra_allowed_hosts", "network.publish", "security.fake_ip_ranges"] as const
  const added = keys.map((key) => ({ key, by: pin.key, file: pin.file ?? "", line: pin.line }))
  const closed = { ...resolution.managed.closed, closures: [...resolution.managed.closed.closures, ...added] }
  const dropped = keys.filter((key) => closureOf(closed, key) !== undefined)
  const leaves = new Map([...resolution.leaves].filter(([key]) => !dropped.some((each) => each === key)))
  return withSettings(
    { ...input, resolution: { ...resolution, leaves, managed: { ...resolution.managed, closed } } },
    Object.fromEntries(dropped.map((key) => [key, key === "network.publish" ? undefined : []]))
  )
}

export const withRunMode = (input: PolicyInput): PolicyInput => {
  const { leaves, settings } = input.resolution
  const key = modeKeyOf(input)
  const value = settings[key]
  const pin = ["network.mode", "run.network_mode"]
    .map((each) => leaves.get(each)?.winner)
    .find((leaf) => leaf?.source === "managed")
  const chosen = pin ?? leaves.get(key)?.winner
  // A mode that nobody has set would leave some sandboxes open.
  const origin = chosen === undefined || chosen.source === "default" ? ({ source: "launch" } as const) : chosen
  const winner: Leaf = { ...origin, key: "network.mode", value, via: key }
  return withLeaf(withSettings(underRunPin(input), { "network.mode": value }), "network.mode", {
    value,
    winner,
    layers: [winner],
    counted: [winner]
  })
}

/** Adds layers to `network.allow`. */
export const withAllowed = (input: PolicyInput, added: ReadonlyArray<Leaf>): PolicyInput => {
  const { leaves, settings }: Resolution = input.resolution
  const before = leaves.get("network.allow")
  const winner = before?.winner ?? added[0]
  if (winner === undefined) return input
  const value = [...new Set([...settings["network.allow"], ...added.flatMap((leaf) => leaf.value ?? []).map(String)])]
  return withLeaf(withSettings(input, { "network.allow": value }), "network.allow", {
    value,
    winner,
    layers: [...(before?.layers ?? []), ...added],
    counted: [...(before?.counted ?? []), ...added]
  })
}
