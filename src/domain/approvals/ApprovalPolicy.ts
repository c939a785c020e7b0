import * as Redacted from "effect/Redacted"
import type { RuleSource } from "../config/RuleSource.js"
import { settingSource } from "../config/RuleSource.js"
import { isFixed, isPinned } from "../config/resolve.js"
import { isOn } from "../config/secrets/variables.js"
import type { Settings } from "../config/settings.js"
import { childEnvironment } from "../sandbox/childEnvironment.js"
import { chosenBackend, runsOnHost, startDirectory } from "../sandbox/kinds.js"
import type { ShellContext } from "../shell/Fact.js"
import { protectionOf } from "../shell/Protection.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import type { ShellState } from "../terminal/ShellState.js"
import { resolvePath } from "../text/paths.js"
import type { Allowlist } from "./allowlist.js"
import { allowlistOf } from "./allowlist.js"
import type { Finding } from "./analyse.js"
import type { DenyList } from "./deny.js"
import { denyListOf } from "./deny.js"
import type { OwnRule, Projects } from "./OwnRule.js"
import { configuredRules, noProjects } from "./OwnRule.js"
import type { ProjectDirectories } from "./projectDirectories.js"
import { projectDirectories } from "./projectDirectories.js"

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
  /** The administrator's and the profile's. */
  readonly ownRules: ReadonlyArray<OwnRule>
  /** Empty until `judgeInProjects` has looked at the directories of a command. */
  readonly projects: Projects
  readonly projectDirectories: ProjectDirectories
  readonly allowlist: Allowlist
  readonly allowlistIsPinned: boolean
  /** Nothing of the host is writable from the sandbox but its own directory. */
  readonly contained: boolean
  /** In a run: what makes a finding harmless, if its sandbox or its checkpoint does. */
  readonly spares?: (finding: Finding) => "container" | "checkpoint" | undefined
  readonly supervised: boolean
  /** What the analysis is told of a session. With no state, that is what a new one is expected to have. */
  surroundings(
    state: ShellState | undefined,
    more: { hasInput: boolean; gatewayPids: ReadonlyArray<number>; directory?: string | undefined; isOnHost?: boolean }
  ): ShellContext
}

const expectedState = (input: PolicyInput): ShellState => {
  const exports = new Map(
    Array.from(childEnvironment(input).variables, ([name, value]) => [name, Redacted.value(value)])
  )
  const backend = chosenBackend(input)
  if (backend.runsOn !== "own files") return { cwd: startDirectory(input), exports }
  const layout = backend.layout?.(input) ?? { home: "/root", start: "/workspace" }
  const home = exports.get("HOME") ?? layout.home
  const cwd = resolvePath(layout.start, { cwd: "/", home })
  return { cwd: resolvePath(startDirectory(input), { cwd, home }), exports: exports.set("HOME", home) }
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
    ownRules: configuredRules(resolution.leaves.get("approvals.rules")?.counted ?? [], host),
    projects: noProjects,
    projectDirectories: projectDirectories(input),
    allowlist: allowlistOf(settings.command_allowlist),
    allowlistIsPinned: isFixed(resolution, "command_allowlist"),
    contained: chosenBackend(input).contains(input),
    supervised: host.supervised,
    surroundings: (state, { hasInput, gatewayPids, directory = ".", isOnHost = false }) => {
      const isLocal = isOnHost || runsOnHost(settings["terminal.backend"])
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
