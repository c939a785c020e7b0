import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { WriteFailed } from "../../domain/config/errors.js"
import { EditRefused } from "../../domain/config/errors.js"
import { isPinned } from "../../domain/config/resolve.js"
import type { Agent } from "../../domain/guard/Agent.js"
import { agentNames } from "../../domain/guard/Agent.js"
import type { Launcher } from "../../domain/guard/hookCommand.js"
import {
  hookCommand,
  inAnyVersion,
  isInstalledHook,
  sandboxedBy,
  serverFor,
  withoutProject
} from "../../domain/guard/hookCommand.js"
import { sandboxVariables } from "../../domain/guard/hookEnvironment.js"
import type { Edited } from "../../domain/guard/hookSettings.js"
import { hooksIn, withHook, withoutHook } from "../../domain/guard/hookSettings.js"
import { guardedAgents } from "../../domain/guard/kinds.js"
import { withoutServer, withServer } from "../../domain/guard/serverSettings.js"
import { hookFile } from "../../domain/guard/settingsFiles.js"
import { waitSeconds } from "../../domain/guard/ToolCall.js"
import type { ProfileNotFound } from "../../domain/host/Profile.js"
import { backendKind, defaultSandbox, runsOnHost } from "../../domain/sandbox/kinds.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { isInside, resolvePath } from "../../domain/text/paths.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { AgentHost } from "../../services/guard/AgentHost.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import type { Profiles } from "../../services/profile/Profiles.js"
import { availableResolution } from "../config/readSettings.js"
import { withProfile } from "../profile/withProfile.js"
import type { Change, SettingsDraft } from "./SettingsDraft.js"
import { openDraft } from "./SettingsDraft.js"

export interface HookRequest {
  readonly agent: Agent
  readonly system: boolean
  readonly sandbox: boolean
  readonly dryRun: boolean
}

export interface HookChanges {
  /** The one that holds the hook, or would. */
  readonly file: string
  readonly changes: ReadonlyArray<Change>
}

const open = Effect.fnUntraced(function* ({
  agent,
  system,
  sandbox
}: HookRequest): Effect.fn.Return<
  { readonly draft: SettingsDraft; readonly file: string; readonly installed: string | undefined },
  EditRefused,
  AgentHost | Launch
> {
  const { machine, disk } = yield* AgentHost
  const file = hookFile(agent, system, machine, disk.text)
  const name = agentNames[agent]
  if (file === undefined)
    return yield* new EditRefused({
      fault: "conflict",
      reason: `${name} has no administrator-level file for a hook. Leave out --system, and run this as each user.`
    })
  if (sandbox && guardedAgents[agent].server === undefined)
    return yield* new EditRefused({
      fault: "conflict",
      reason: `${name} runs its commands on the profile's terminal.backend. Set that, and leave out --sandbox.`
    })
  const draft = yield* openDraft((yield* Launch).host.root)
  const hooks = yield* draft.look(file, (text) => hooksIn(agent, text, file))
  return { draft, file, installed: hooks.map(({ command }) => command).find(isInstalledHook) }
})

const finish = (draft: SettingsDraft, file: string, request: HookRequest): Effect.Effect<HookChanges, WriteFailed> =>
  Effect.as(request.dryRun ? Effect.void : draft.save(request.system ? file : undefined), {
    file,
    changes: draft.changes()
  })

const usualNodes: ReadonlyArray<string> = ["/usr/local/bin/node", "/usr/bin/node"]

const isInAHome = (path: string): boolean => /^\/(root|home|Users)\//.test(path)

/** An administrator's own root is closed to other users, so a system hook leaves the root to each of them. */
const launcherFor = Effect.fnUntraced(function* (
  system: boolean
): Effect.fn.Return<Launcher, never, AgentHost | Launch | ProfileConfig> {
  const { node, script, nodesOnPath, startedAs, timeoutProgram } = yield* AgentHost
  const { host, environment, profile: named } = yield* Launch
  const managed = environment.HERMES_MANAGED_DIR?.trim()
  const variables = {
    ...(system ? {} : { HOME: host.home, HERMES_HOME: host.root }),
    // This Node may need it to start.
    ...(environment.LD_LIBRARY_PATH ? { LD_LIBRARY_PATH: environment.LD_LIBRARY_PATH } : {}),
    ...(managed ? { HERMES_MANAGED_DIR: resolvePath(managed, host) } : {})
  }
  const { name } = (yield* ProfileConfig).profile
  const usable = (paths: ReadonlyArray<string>): Array<string> => paths.filter((path) => !(system && isInAHome(path)))
  return {
    ...{ node, script, timeoutProgram, variables },
    otherNodes: usable([...inAnyVersion(node), ...nodesOnPath, ...usualNodes]),
    otherScripts: usable([startedAs, ...inAnyVersion(script)]),
    profile: system && named === undefined ? undefined : name
  }
})

/** The server is told its backend, so that no later edit and no lost variable moves its commands to the host. */
const sandboxBackend: Effect.Effect<
  string | undefined,
  EditRefused | PolicyUnavailable,
  ProfileConfig | Launch | Notices
> = Effect.gen(function* () {
  const { cwd, home, accountHome, root } = (yield* Launch).host
  const held = [home, accountHome, root].find((directory) => isInside(directory, cwd))
  if (held !== undefined)
    return yield* new EditRefused({
      fault: "conflict",
      reason: `--sandbox would mount ${cwd}, and with it the credentials in ${held}. Run it in a project's directory.`
    })
  const resolution = yield* availableResolution
  const backend = resolution.settings["terminal.backend"]
  if (!runsOnHost(backend) && backendKind(backend).mounts === undefined)
    yield* (yield* Notices).warn(`Commands will run on the ${backend} backend, which does not mount this project.`)
  if (!isPinned(resolution, "terminal.backend")) return runsOnHost(backend) ? defaultSandbox : backend
  if (!runsOnHost(backend)) return undefined
  return yield* new EditRefused({
    fault: "conflict",
    reason: "--sandbox needs a sandbox, and your administrator pins the local backend."
  })
})

/** Writes the hook, or with no command takes it back. A user's hook may be in an extension too. */
const setHook = Effect.fnUntraced(function* (
  draft: SettingsDraft,
  file: string,
  { agent, system }: HookRequest,
  command: string | undefined
): Effect.fn.Return<void, EditRefused, AgentHost> {
  const extension = system ? undefined : guardedAgents[agent].extension?.(file)
  const undo = (text: string | undefined): Edited => withoutHook(agent, text, file)
  for (const path of extension === undefined ? [file] : [file, extension.hooks])
    yield* command === undefined
      ? draft.takeBack(path, undo)
      : draft.add(path, (text) => withHook(agent, text, command, waitSeconds.agent, file), undo)
  if (extension === undefined) return
  const remove = (): Edited => Either.right(undefined)
  yield* command === undefined
    ? draft.takeBack(extension.manifest, remove)
    : draft.add(extension.manifest, () => Either.right(extension.manifestText), remove)
})

export const installHook = (
  request: HookRequest
): Effect.Effect<
  HookChanges,
  EditRefused | WriteFailed | PolicyUnavailable | ProfileNotFound,
  AgentHost | Launch | Notices | Profiles
> =>
  Effect.gen(function* () {
    const { agent, system, sandbox } = request
    const { host, environment, overlay } = yield* Launch
    const { warn } = yield* Notices
    const { draft, file, installed } = yield* open(request)
    if (overlay.length > 0) yield* warn("The hook does not carry --set. Use `hermes config set`.")
    const launcher = yield* launcherFor(system)
    const projects = new Set(sandboxedBy(installed ?? ""))
    // The server is written first, so that a failure never leaves the agent with no shell at all.
    if (sandbox) {
      const variables = { ...launcher.variables, ...sandboxVariables(environment) }
      const server = serverFor(agent, { ...launcher, variables }, host.cwd, yield* sandboxBackend)
      yield* draft.add(
        `${host.cwd}/${guardedAgents[agent].server?.file}`,
        (text) => withServer(agent, text, server),
        (text) => withoutServer(agent, text)
      )
      projects.add(host.cwd)
    }
    if (!sandbox) draft.forSandbox.delete(file)
    else if (installed === undefined) draft.forSandbox.add(file)
    yield* setHook(draft, file, request, hookCommand(agent, launcher, [...projects]))
    const inHome = [launcher.node, launcher.script].find(isInAHome)
    if (system && inHome !== undefined)
      yield* warn(
        `${inHome} is in a home: its owner can change it, and a user who cannot run it has every call blocked.`
      )
    return yield* finish(draft, file, request)
  }).pipe(withProfile())

/** It needs no profile, so it also frees an agent from a hook whose profile is broken or gone. */
export const uninstallHook = Effect.fnUntraced(function* (
  request: HookRequest
): Effect.fn.Return<HookChanges, EditRefused | WriteFailed, AgentHost | Launch> {
  const { agent, sandbox } = request
  const { cwd } = (yield* Launch).host
  const { draft, file, installed = "" } = yield* open(request)
  const projects = sandboxedBy(installed)
  for (const project of sandbox ? [cwd] : projects)
    yield* draft.takeBack(`${project}/${guardedAgents[agent].server?.file}`, (text) => withoutServer(agent, text))
  if (!sandbox || (draft.forSandbox.has(file) && projects.every((project) => project === cwd))) {
    draft.forSandbox.delete(file)
    yield* setHook(draft, file, request, undefined)
  } else if (projects.includes(cwd)) yield* setHook(draft, file, request, withoutProject(installed, cwd))
  return yield* finish(draft, file, request)
})
