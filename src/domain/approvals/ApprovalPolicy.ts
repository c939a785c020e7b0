import * as Redacted from "effect/Redacted"
import type { RuleSource } from "../config/RuleSource.js"
import { settingSource } from "../config/RuleSource.js"
import { isFixed, isPinned } from "../config/resolve.js"
import { isOn } from "../config/secrets/variables.js"
import type { SettingKey, Settings } from "../config/settings.js"
import type { Volume } from "../config/Volume.js"
import { isHostPath, parseVolume } from "../config/Volume.js"
import { childEnvironment } from "../sandbox/childEnvironment.js"
import { extraArgs, extraArgsKey, reachesHost } from "../sandbox/docker/extraArgs.js"
import { modalHome } from "../sandbox/modal/ModalSpec.js"
import { vercelPlaces } from "../sandbox/vercel/VercelSpec.js"
import type { ShellContext } from "../shell/Fact.js"
import { protectionOf } from "../shell/Protection.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { hostCwd, hostPath } from "../terminal/PolicyInput.js"
import type { ShellState } from "../terminal/ShellState.js"
import { isInside, resolvePath } from "../text/paths.js"
import type { Allowlist } from "./allowlist.js"
import { allowlistOf } from "./allowlist.js"
import type { DenyList } from "./deny.js"
import { denyListOf } from "./deny.js"

/** The settings that answer when no person can. */
export const fallbackModes = ["single_query_mode", "cron_mode", "unattended_mode"] as const

export type FallbackMode = (typeof fallbackModes)[number]

/** Whether one profile's commands may run. */
export interface ApprovalPolicy {
  readonly mode: Settings["approvals.mode"]
  readonly timeoutSeconds: number
  /** `pinned deny` also holds against YOLO, `mode: off` and the model. */
  readonly fallbackModes: Readonly<Record<FallbackMode, "approve" | "deny" | "pinned deny">>
  /** `on` by the variable, or left to the session. Under a pin it is `forbidden`, or `refused` if the variable asks for it. */
  readonly yolo: "forbidden" | "refused" | "on" | "optional"
  /** Where a fallback mode's answer comes from. */
  sourceOf(fallbackMode: FallbackMode): RuleSource
  readonly deny: DenyList
  readonly allowlist: Allowlist
  readonly allowlistIsPinned: boolean
  /** Nothing of the host is writable from the sandbox but its own directory. */
  readonly contained: boolean
  readonly supervised: boolean
  /** What the analysis is told of a session. With no state, that is what a new one is expected to have. */
  surroundings(
    state: ShellState | undefined,
    more: { hasInput: boolean; gatewayPids: ReadonlyArray<number>; directory?: string | undefined; isOnHost?: boolean }
  ): ShellContext
}

/** A socket or a device takes writes even through a read-only mount. */
const mayHoldSockets =
  /^(\/private)?\/((var\/)?run|dev|proc|sys)(\/|$)|^(\/private)?\/(var|tmp|root|(home|Users)(\/[^/]+)?)?$|\.sock(et)?$|\/\.(docker|colima|lima|orbstack|rd|ssh|gnupg)(\/|$)/

const isContained = (input: PolicyInput): boolean => {
  const { resolution, host } = input
  const { settings } = resolution
  const backend = settings["terminal.backend"]
  if (backend !== "docker") return ["singularity", "modal", "daytona", "vercel_sandbox"].includes(backend)
  const { flags, problem } = extraArgs(resolution)
  const isReadOnly = (key: SettingKey, volume: Volume | undefined): boolean => {
    const options = volume?.options.split(",") ?? []
    if (volume === undefined || !options.includes("ro") || options.includes("rw")) return false
    if (!isHostPath(volume.source)) return true
    const path = hostPath(input, key, volume.source)
    return !mayHoldSockets.test(path) && ![host.home, host.accountHome].some((home) => isInside(home, path))
  }
  return (
    !settings["terminal.docker_mount_cwd_to_workspace"] &&
    problem === undefined &&
    flags.every((flag) => (flag.name === "--volume" ? isReadOnly(extraArgsKey, flag.value) : !reachesHost(flag))) &&
    settings["terminal.docker_volumes"].every((text) => isReadOnly("terminal.docker_volumes", parseVolume(text)))
  )
}

const expectedState = (input: PolicyInput): ShellState => {
  const { settings } = input.resolution
  const backend = settings["terminal.backend"]
  const exports = new Map(
    Array.from(childEnvironment(input).variables, ([name, value]) => [name, Redacted.value(value)])
  )
  if (backend === "local" || backend === "bubblewrap") return { cwd: hostCwd(input), exports }
  const user = backend === "ssh" ? (settings["terminal.ssh_user"] ?? "root") : "root"
  const places = backend === "vercel_sandbox" ? vercelPlaces(input.resolution) : undefined
  const home = exports.get("HOME") ?? places?.home ?? (user === "root" ? "/root" : `/home/${user}`)
  const start =
    places?.start ??
    (backend === "ssh" || backend === "daytona" ? home : backend === "modal" ? modalHome : "/workspace")
  const isOfTheHost = backend === "docker" && settings["terminal.docker_mount_cwd_to_workspace"]
  return {
    cwd: isOfTheHost ? start : resolvePath(settings["terminal.cwd"], { cwd: start, home }),
    exports: exports.set("HOME", home)
  }
}

export const approvalPolicy = (input: PolicyInput): ApprovalPolicy => {
  const { resolution, host } = input
  const { settings, variables, managed } = resolution
  const mode = settings["approvals.mode"]
  const modeIsPinned = isPinned(resolution, "approvals.mode")
  const wantsYolo = isOn(variables, "HERMES_YOLO_MODE")
  const forbidsYolo = modeIsPinned || (variables.get("HERMES_YOLO_MODE")?.source === "managed" && !wantsYolo)
  const fallbackMode = (name: FallbackMode): ApprovalPolicy["fallbackModes"][FallbackMode] => {
    const isFirm = isPinned(resolution, `approvals.${name}`) && !(modeIsPinned && mode === "off")
    return settings[`approvals.${name}`] === "approve" ? "approve" : isFirm ? "pinned deny" : "deny"
  }
  const protection = protectionOf(settings)
  let expected: ShellState | undefined
  return {
    mode,
    timeoutSeconds: settings["approvals.timeout"],
    fallbackModes: {
      single_query_mode: fallbackMode("single_query_mode"),
      cron_mode: fallbackMode("cron_mode"),
      unattended_mode: fallbackMode("unattended_mode")
    },
    yolo: forbidsYolo ? (wantsYolo ? "refused" : "forbidden") : wantsYolo ? "on" : "optional",
    sourceOf: (name) => settingSource(resolution, `approvals.${name}`, "approve", input.profile.name),
    deny: denyListOf(resolution.leaves.get("approvals.deny")?.counted ?? []),
    allowlist: allowlistOf(settings.command_allowlist),
    allowlistIsPinned: isFixed(resolution, "command_allowlist"),
    contained: isContained(input),
    supervised: host.supervised,
    surroundings: (state, { hasInput, gatewayPids, directory = ".", isOnHost = false }) => {
      const isLocal = isOnHost || settings["terminal.backend"] === "local"
      if (state === undefined) expected ??= expectedState(input)
      const { cwd, exports } = (state ?? expected) as ShellState
      const home = resolvePath(exports.get("HOME") || (isLocal ? host.home : "/root"), { cwd, home: "/" })
      return {
        cwd: state === undefined ? resolvePath(directory, { cwd, home }) : cwd,
        home,
        variables: exports,
        complete: state !== undefined || isLocal,
        hasInput,
        protection,
        policyDirectories: { root: host.root, managed: managed.directory },
        own: isLocal
          ? {
              pids: [host.pid, ...gatewayPids],
              commandLines: [`${host.program} gateway run`, "node", "hermes gateway run"]
            }
          : { pids: [], commandLines: [] }
      }
    }
  }
}
