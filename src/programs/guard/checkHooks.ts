/** Whether each installed hook runs: what its agent's settings say, and its answers to two samples, which are never run. */

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Agent } from "../../domain/guard/Agent.js"
import { agents as everyAgent } from "../../domain/guard/Agent.js"
import type { AgentView, Obstacle } from "../../domain/guard/AgentView.js"
import { off } from "../../domain/guard/AgentView.js"
import type { HookStatus, SandboxStatus } from "../../domain/guard/HookStatus.js"
import { inheritedBy, isInstalledHook, runsGuard, sandboxedBy } from "../../domain/guard/hookCommand.js"
import { entryVariables } from "../../domain/guard/hookEnvironment.js"
import { hooksIn, unmatchedTools } from "../../domain/guard/hookSettings.js"
import { shellDeniedLead } from "../../domain/guard/hookVerdicts.js"
import { guardedAgents } from "../../domain/guard/kinds.js"
import { obstacles } from "../../domain/guard/obstacles.js"
import { replyTo } from "../../domain/guard/replies.js"
import { sampleCall } from "../../domain/guard/sampleCall.js"
import { installedServer } from "../../domain/guard/serverSettings.js"
import { hookFile } from "../../domain/guard/settingsFiles.js"
import type { HookReply } from "../../domain/guard/ToolCall.js"
import { AgentHost } from "../../services/guard/AgentHost.js"

const harmless = "echo hermes doctor"
const blocked = "mkfs.ext4 /dev/hermes-doctor-sample"

const blocksEverything = "blocks every call"

const faultOf = (agent: Agent, [safe, risky]: ReadonlyArray<HookReply | undefined>): string | undefined => {
  if (safe === undefined || risky === undefined) return "does not answer."
  const failed = [safe, risky].find(({ status }) => status !== 0)
  if (failed !== undefined) {
    const lines = failed.stderr.split("\n").filter((line) => line.trim() !== "")
    const said = lines.find((line) => /BLOCKED|Error:/.test(line)) ?? lines[0] ?? "nothing"
    const effect = failed.status === 2 ? blocksEverything : `ends with status ${failed.status}, which is no verdict`
    return `${effect}. It says: ${said.replace(/ Tell the user.*/, "").replace(/\.?$/, ".")}`
  }
  const [denial = ""] = JSON.stringify(guardedAgents[agent].objection("deny", "REASON")).split("REASON")
  if (!risky.stdout.includes(denial)) return "lets a blocked command through."
  const passes = safe.stdout === replyTo(agent, { verdict: "allow" }).stdout || safe.stdout.includes(shellDeniedLead)
  return passes ? undefined : `refuses \`${harmless}\`.`
}

const partial = (message: string): Obstacle => ({ effect: "partial", message })

const reportOn = (found: ReadonlyArray<Obstacle>): Pick<HookStatus, "status" | "problems"> => ({
  status: found.some(({ effect }) => effect === "off") ? "broken" : found.length > 0 ? "warning" : "ok",
  problems: found.map(({ message }) => message)
})

/** `known` has been said of the hook already. */
const checkProject = (
  agent: Agent,
  view: AgentView,
  project: string,
  known: ReadonlyArray<Obstacle>
): SandboxStatus => {
  const { disk, machine, isSystem } = view
  const flags = `${agent} --sandbox${isSystem ? " --system" : ""}`
  if (!disk.exists(project)) return { project, backend: null, status: "info", problems: ["The folder does not exist."] }
  const file = `${project}/${guardedAgents[agent].server?.file}`
  const server = installedServer(agent, disk.text(file))
  const fix = `Run \`hermes guard install ${flags}\` there.`
  const found = [
    ...obstacles[agent]({ ...view, machine: { ...machine, cwd: project } }).filter(
      ({ effect, message }) => effect !== "partial" && !known.some((each) => each.message === message)
    ),
    ...(server === undefined
      ? [off(`The hook denies the agent's shell, and ${file} lacks the MCP server. ${fix}`)]
      : []),
    ...(server === undefined || server.env?.[entryVariables] !== undefined
      ? []
      : [partial(`Its MCP server takes settings from the agent's environment, which a project can set. ${fix}`)])
  ]
  const backend = server?.args.find((_, at) => server.args[at - 1] === "--backend") ?? null
  return { project, backend, ...reportOn(found) }
}

/** A file that does not parse counts too. YAML may fold a command's line. */
const mentionsGuard = (agent: Agent, text = ""): boolean => runsGuard(agent, text.replace(/\\?\s+(\\ )?/g, " "))

export const hookedAgents = (isSystem: boolean): Effect.Effect<Array<Agent>, never, AgentHost> =>
  Effect.map(AgentHost, ({ machine, disk }) =>
    everyAgent.filter((agent) => {
      const file = hookFile(agent, isSystem, machine, disk.text)
      return file !== undefined && mentionsGuard(agent, disk.text(file))
    })
  )

const checkFile = Effect.fnUntraced(function* (
  agent: Agent,
  scope: HookStatus["scope"]
): Effect.fn.Return<Array<HookStatus>, never, AgentHost> {
  const { callHook, machine, disk } = yield* AgentHost
  const isSystem = scope === "system"
  const file = hookFile(agent, isSystem, machine, disk.text)
  const text = file && disk.text(file)
  if (file === undefined || text === undefined || !mentionsGuard(agent, text)) return []
  const all = hooksIn(agent, text, file)
  if (Either.isLeft(all))
    return [
      { agent, scope, file, runs: false, sandboxed: [], ...reportOn([off(`In that file, ${all.left}. Fix that.`)]) }
    ]
  const hooks = all.right.filter(({ command }) => runsGuard(agent, command))
  const install = `\`hermes guard install ${agent}${isSystem ? " --system" : ""}\``
  const unmatched = unmatchedTools(agent, hooks)
  const distinct = hooks.filter((hook, at) => hooks.findIndex(({ command }) => command === hook.command) === at)
  return yield* Effect.forEach(distinct, (hook) =>
    Effect.gen(function* () {
      const view: AgentView = { machine, disk, isSystem, file, hook }
      const fault = faultOf(
        agent,
        yield* Effect.forEach([harmless, blocked], (each) => callHook(hook.command, sampleCall(agent, each)))
      )
      const inherited = inheritedBy(hook.command)
      const found = [
        ...obstacles[agent](view),
        ...(fault === undefined ? [] : [off(`It ${fault} If hermes has moved, run ${install}.`)]),
        ...(unmatched.length === 0 ? [] : [partial(`It is not called for ${unmatched.join(", ")}. Run ${install}.`)]),
        ...(inherited.length === 0
          ? []
          : [
              partial(
                `It takes ${inherited.join(" and ")} from the agent's environment, which a project can set. Run ${install}.`
              )
            ])
      ]
      const sandboxed = sandboxedBy(hook.command).map((project) => checkProject(agent, view, project, found))
      return {
        agent,
        scope,
        file,
        runs: found.every(({ effect }) => effect === "partial"),
        sandboxed,
        ...reportOn(found)
      }
    })
  )
})

/** A hook that the agent skips does no harm while its other hook runs. One that blocks every call does. */
const besideOthers = (hooks: ReadonlyArray<HookStatus>): Array<HookStatus> =>
  hooks.map((hook) => {
    const isSkipped = !hook.runs && !hook.problems.some((problem) => problem.includes(blocksEverything))
    return isSkipped && hooks.some(({ runs }) => runs) ? { ...hook, status: "info" } : hook
  })

/** What would keep the agent from running the hook that has just been installed, apart from a step that it asks for. */
export const obstaclesTo = (
  agent: Agent,
  file: string,
  isSystem: boolean
): Effect.Effect<Array<string>, never, AgentHost> =>
  Effect.map(AgentHost, ({ machine, disk }) =>
    Either.getOrElse(hooksIn(agent, disk.text(file), file), () => [])
      .filter(({ command }) => isInstalledHook(command))
      .flatMap((hook) => obstacles[agent]({ machine, disk, isSystem, file, hook }))
      .filter(({ effect }) => effect !== "waiting" || isSystem)
      .map(({ effect, message }) => (effect === "off" ? `The hook will not run. ${message}` : message))
  )

export const checkHooks = (agents: ReadonlyArray<Agent>): Effect.Effect<Array<HookStatus>, never, AgentHost> =>
  Effect.forEach(agents, (agent) => Effect.all([checkFile(agent, "user"), checkFile(agent, "system")]), {
    concurrency: 2
  }).pipe(Effect.map((found) => found.flatMap((scopes) => besideOthers(scopes.flat()))))
