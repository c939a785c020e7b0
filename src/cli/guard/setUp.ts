/** The guard's commands but the hook itself. This loads on use. */

import { structuredPatch } from "diff"
import * as Effect from "effect/Effect"
import type { Check } from "../../domain/config/Check.js"
import { EditRefused, WriteFailed } from "../../domain/config/errors.js"
import type { Agent } from "../../domain/guard/Agent.js"
import { agentNames, agents } from "../../domain/guard/Agent.js"
import { asChecks } from "../../domain/guard/HookStatus.js"
import { installedAgents } from "../../domain/guard/installedAgents.js"
import { guardedAgents } from "../../domain/guard/kinds.js"
import { printable } from "../../domain/text/printable.js"
import * as AgentHostNode from "../../layers/guard/AgentHostNode.js"
import { checkHooks, hookedAgents, obstaclesTo } from "../../programs/guard/checkHooks.js"
import type { HookRequest } from "../../programs/guard/installHook.js"
import { installHook, uninstallHook } from "../../programs/guard/installHook.js"
import type { Change } from "../../programs/guard/SettingsDraft.js"
import { AgentHost } from "../../services/guard/AgentHost.js"
import type { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { columns, print, printJson } from "../core/output.js"

const describeChange = ({ path, before, after }: Change, dryRun: boolean): Array<string> => {
  const [verb, done] =
    before === undefined ? ["create", "Created"] : after === undefined ? ["remove", "Removed"] : ["change", "Changed"]
  if (!dryRun) return [`${done} ${path}`]
  const [old = "", now = ""] = [before, after].map((text) => text?.replaceAll("\r", ""))
  const { hunks } = structuredPatch(path, path, old, now, "", "", { context: 0 })
  return [`Would ${verb} ${path}`, ...hunks.flatMap(({ lines }) => lines.filter((line) => !line.startsWith("\\")))]
}

const nextSteps = ({ agent, system, sandbox }: HookRequest): string =>
  [
    `Restart ${agentNames[agent]}.`,
    ...(system ? [] : [guardedAgents[agent].trustStep ?? []].flat()),
    ...(sandbox ? [guardedAgents[agent].server?.step ?? []].flat() : []),
    "`hermes guard status` says whether the hook runs."
  ].join(" ")

type Action = "install" | "uninstall"

const changeHook = (action: Action, request: HookRequest): Effect.Effect<number, Explained, CliServices | AgentHost> =>
  Effect.gen(function* () {
    const isInstall = action === "install"
    const { file, changes } = isInstall ? yield* installHook(request) : yield* uninstallHook(request)
    const unchanged = isInstall ? `Already installed in ${file}.` : `Nothing to take back from ${file}.`
    const lines = changes.flatMap((change) => describeChange(change, request.dryRun))
    if (lines.length === 0) lines.push(unchanged)
    else if (isInstall && !request.dryRun) lines.push(nextSteps(request))
    yield* print(printable(lines.join("\n")))
    if (isInstall && !request.dryRun)
      yield* Effect.forEach(yield* obstaclesTo(request.agent, file, request.system), (yield* Notices).warn)
    return 0
  })

/** With no agent named, one that fails does not keep the others from their turn. */
const changeAll = (
  action: Action,
  flags: Omit<HookRequest, "agent">
): Effect.Effect<number, Explained, CliServices | AgentHost> =>
  Effect.gen(function* () {
    const { machine, disk } = yield* AgentHost
    const { warn } = yield* Notices
    const found = action === "install" ? installedAgents(machine, disk) : yield* hookedAgents(flags.system)
    if (found.length === 0) {
      const none = "No agent was found on your PATH or in your home. Name one: `hermes guard install AGENT`."
      return yield* action === "install" ? Effect.as(warn(none), 1) : Effect.as(print("No hook is installed."), 0)
    }
    const statuses = yield* Effect.forEach(found, (agent) =>
      print(`${agentNames[agent]}:`).pipe(
        Effect.zipRight(changeHook(action, { agent, ...flags })),
        Effect.catchAll((error) =>
          error instanceof EditRefused || error instanceof WriteFailed
            ? Effect.as(warn(error.message), 1)
            : Effect.fail(error)
        )
      )
    )
    return Math.max(...statuses)
  })

export const changeHooks = (
  action: Action,
  agent: Agent | undefined,
  flags: Omit<HookRequest, "agent">
): Effect.Effect<number, Explained, CliServices> =>
  Effect.provide(
    agent === undefined ? changeAll(action, flags) : changeHook(action, { agent, ...flags }),
    AgentHostNode.layer
  )

export const hookChecks: Effect.Effect<Array<Check>, never, Launch> = checkHooks(agents).pipe(
  Effect.map((hooks) => hooks.flatMap(asChecks)),
  Effect.provide(AgentHostNode.layer)
)

/** With no agent named, it looks at all, and only those that have a hook count for the exit status. */
export const showStatus = (agent: Agent | undefined, json: boolean): Effect.Effect<number, Explained, CliServices> =>
  Effect.gen(function* () {
    const hooks = yield* checkHooks(agent === undefined ? agents : [agent])
    const checks = hooks.flatMap(asChecks)
    const none = `No hook is installed${agent === undefined ? "" : ` for ${agentNames[agent]}`}. Run \`hermes guard install${agent === undefined ? "" : ` ${agent}`}\`.`
    const lines = columns(checks.map(({ status, message }) => [status, message]))
    yield* json ? printJson({ hooks }) : print(hooks.length === 0 ? none : lines.join("\n"))
    const isGuarded = (each: Agent): boolean => hooks.some((hook) => hook.agent === each && hook.runs)
    const expected = agent === undefined ? hooks.map((hook) => hook.agent) : [agent]
    return expected.every(isGuarded) && checks.every(({ status }) => status !== "broken") ? 0 : 1
  }).pipe(Effect.provide(AgentHostNode.layer))
