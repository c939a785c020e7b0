import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import type { ApprovalPolicy } from "../approvals/ApprovalPolicy.js"
import type { Leaf } from "../config/ConfigLayer.js"
import { closureOf } from "../config/closedKeys.js"
import { SettingPinned } from "../config/pins.js"
import { settingSource } from "../config/RuleSource.js"
import type { Resolution } from "../config/resolve.js"
import { isFixed, isPinned } from "../config/resolve.js"
import type { Agent } from "../guard/Agent.js"
import { agentNames } from "../guard/Agent.js"
import { agentOf, agentRuns } from "../guard/runs.js"
import type { TerminalPolicy } from "../policy/TerminalPolicy.js"
import { toPolicy } from "../policy/TerminalPolicy.js"
import { unattended } from "../sandbox/childEnvironment.js"
import type { RunSupport } from "../sandbox/RunSupport.js"
import type { SandboxSpec } from "../sandbox/SandboxSpec.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import type { PolicyUnavailable } from "../terminal/PolicyUnavailable.js"
import { unavailable } from "../terminal/PolicyUnavailable.js"
import type { AgentAccess, PlacedFolder } from "./agentAccess.js"
import { agentAccess, callerVariables, noAccess } from "./agentAccess.js"
import { modeKeyOf, onRunBackend, withAllowed, withRunMode, withSettings } from "./RunInput.js"
import { sparedInRun } from "./sparedInRun.js"

export interface RunOptions {
  /** Absent means one that is no known agent. */
  readonly program?: string | undefined
  /** The hosts of `--allow`. */
  readonly allow?: ReadonlyArray<string>
  /** Whether a checkpoint holds the whole project. Absent means that it will, if checkpoints are on. */
  readonly isSaved?: boolean
}

/** Where and how one program runs, with all that it starts. */
export interface RunPolicy extends TerminalPolicy {
  readonly agent: Agent | undefined
  /** The agent's. The sandbox gets their mounts when it starts, since those depend on what the host has. */
  readonly folders: ReadonlyArray<PlacedFolder>
  readonly support: RunSupport<SandboxSpec>
}

/** They describe the caller's terminal. */
const screenVariables: ReadonlyArray<string> =
  "TERM COLORTERM TERM_PROGRAM TERM_PROGRAM_VERSION NO_COLOR FORCE_COLOR CI".split(" ")

const allowing = (value: ReadonlyArray<string>, source: Leaf["source"], via: string): Array<Leaf> =>
  value.length === 0 ? [] : [{ key: "network.allow", source, value, via }]

const againstPin = ({ managed, leaves }: Resolution): SettingPinned => {
  const key = "network.allow"
  const closure = closureOf(managed.closed, key)
  const file = closure?.file ?? leaves.get(key)?.winner.file ?? managed.directory
  return new SettingPinned({ key, via: "--allow", file, closedBy: closure?.by })
}

/** An administrator's list is the whole list, but a pinned `public` allows a vendor's hosts anyway. */
const mayReachVendor = (resolution: Resolution): boolean =>
  !isFixed(resolution, "network.allow") ||
  (closureOf(resolution.managed.closed, "network.allow")?.by === "network.mode" &&
    resolution.settings["network.mode"] === "public")

const historyOf = ({ folders }: AgentAccess): Array<string> =>
  folders.flatMap(({ folder, inSandbox }) =>
    (folder.history ?? []).map((name) => `${inSandbox}/${name}`.replace(/\/$/, ""))
  )

/** The hook is told neither the variables of the agent's shell, nor what its start-up files define. */
const forAgentShell =
  (approvals: ApprovalPolicy): ApprovalPolicy["surroundings"] =>
  (state, more) => {
    const around = approvals.surroundings(state, more)
    const protection = around.protection && { ...around.protection, masksOutput: false }
    return { ...around, complete: false, distrustsVariables: true, ...(protection && { protection }) }
  }

export const runPolicy = (
  profileInput: PolicyInput,
  { program = "", allow = [], isSaved = true }: RunOptions = {}
): Either.Either<RunPolicy, PolicyUnavailable | SettingPinned> =>
  Either.gen(function* () {
    const { resolution, profile } = profileInput
    const [problem] = resolution.problems
    const { input: placed, support } = yield* Either.mapLeft(
      problem === undefined ? onRunBackend(profileInput) : Either.left(problem),
      (found) => unavailable(profile.name, found)
    )
    const input = withRunMode(placed)
    const isClosed = isFixed(input.resolution, "network.allow")
    if (allow.length > 0 && isClosed) return yield* Either.left(againstPin(input.resolution))

    const agent = agentOf(program)
    const access = agent === undefined ? noAccess : agentAccess(agentRuns[agent], input, support.home)
    const title = agent === undefined ? program : agentNames[agent]
    const policy = yield* toPolicy(
      withSettings(
        withAllowed(input, [
          ...allowing(mayReachVendor(resolution) ? access.hosts : [], "default", title),
          ...allowing(isClosed ? [] : access.servers, "launch", "a base URL"),
          ...allowing(allow, "launch", "--allow")
        ]),
        { "network.credentials": { ...access.credentials, ...resolution.settings["network.credentials"] } }
      )
    )

    const given = callerVariables(resolution)
    const added = Object.entries({
      ...Object.fromEntries(screenVariables.flatMap((name) => (name in given ? [[name, given[name]]] : []))),
      ...(support.home !== undefined && { HOME: support.home }),
      ...access.variables
    }).filter(([name]) => !(policy.environment.has(name) && isPinned(resolution, `terminal.docker_env.${name}`)))
    // A person may be there to answer a prompt and to quit a pager.
    const kept = [...policy.environment].filter(
      ([name, value]) => !unattended.some(([each, text]) => each === name && text === Redacted.value(value))
    )
    const spares = sparedInRun({
      isSaved: isSaved && policy.checkpoints.isEnabled,
      alsoWritable: support.alsoWritable(policy.sandbox).flatMap((path) => {
        if (!path.startsWith("/")) return []
        return support.home === undefined ? path : "/"
      }),
      history: support.home === undefined ? historyOf(access) : []
    })
    const { network, approvals } = policy
    const modeKey = modeKeyOf(profileInput)
    const isSwitchedOff = network.modeSource.key !== "network.mode"
    return {
      ...policy,
      agent,
      support,
      folders: access.folders,
      environment: new Map([...kept, ...added.map(([name, value]) => [name, Redacted.make(`${value}`)] as const)]),
      approvals: { ...approvals, spares, surroundings: forAgentShell(approvals) },
      network: isSwitchedOff
        ? network
        : { ...network, modeSource: settingSource(resolution, modeKey, "allowlist", profile.name) },
      warnings: [
        ...policy.warnings.map((text) =>
          Object.keys(access.credentials).some((name) => text.startsWith(`${name} is in network.credentials`))
            ? text
                .replace(" is in network.credentials, and commands do not get it", ` is not passed to ${title}`)
                .replace("Set network.mode", `Set ${modeKey}`)
            : text
        ),
        ...access.warnings,
        ...(allow.length > 0 && network.mode === "off" ? ["--allow has no effect: the run's network is off."] : [])
      ]
    }
  })
