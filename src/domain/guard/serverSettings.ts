/** Our MCP server in a project's settings, which are TOML or JSON. */

import * as Either from "effect/Either"
import type { Agent } from "./Agent.js"
import { serverName } from "./Agent.js"
import { isFields } from "./agentTools.js"
import { addKey, faultIn, remove, valueAt } from "./editJson.js"
import { comparable, parseToml, tomlText, withoutTables, withTable } from "./editToml.js"
import type { AgentServer } from "./GuardedAgent.js"
import type { Edited } from "./HookFormat.js"
import type { Server } from "./hookCommand.js"
import { isInstalledServer } from "./hookCommand.js"
import { orEmptyObject, unlessHollow } from "./jsonHooks.js"
import { guardedAgents } from "./kinds.js"

interface Format {
  /** What the text has under our name. */
  readonly find: (text: string | undefined) => Either.Either<unknown, string>
  readonly add: (text: string | undefined, server: Server) => Edited
  readonly remove: (text: string) => Edited
}

const asCommandList = ({ command, args, env }: Server): unknown => ({
  type: "local",
  command: [command, ...args],
  environment: env
})

const fromCommandList = (entry: unknown): unknown =>
  isFields(entry) && Array.isArray(entry.command)
    ? { command: entry.command[0], args: entry.command.slice(1), env: entry.environment }
    : entry

const json = ({ key = "mcpServers", comments, hasCommandList }: Partial<AgentServer>): Format => {
  const keys = [key, serverName]
  return {
    find: (text) => {
      const fault = faultIn(orEmptyObject(text), comments === true, keys, "object")
      if (fault !== undefined) return Either.left(fault)
      const entry = valueAt(orEmptyObject(text), keys)
      return Either.right(hasCommandList ? fromCommandList(entry) : entry)
    },
    add: (text, server) =>
      Either.right(addKey(orEmptyObject(text), keys, hasCommandList ? asCommandList(server) : server)),
    remove: (text) => Either.right(unlessHollow(remove(text, keys)))
  }
}

/** Our table, and all the rest as text that compares. */
const readToml = (text: string): Either.Either<{ readonly own: unknown; readonly rest: string }, string> =>
  Either.map(parseToml(text), ({ mcp_servers: servers = {}, ...others }) => {
    const { [serverName]: own, ...siblings } = isFields(servers) ? servers : {}
    return { own, rest: comparable([others, siblings]) }
  })

/** Lines are edited as text, and the parser then confirms that nothing else has changed its meaning. */
const confirmed = (before: string, after: string, hasOwn: boolean): Edited => {
  const [old, now] = [before, after].map((text) => Either.getOrUndefined(readToml(text)))
  return now !== undefined && now.rest === old?.rest && (now.own !== undefined) === hasOwn
    ? Either.right(after === "" ? undefined : after)
    : Either.left("its mcp_servers are not written as [mcp_servers.NAME] tables")
}

const ownHeader = new RegExp(`^\\s*\\[\\s*mcp_servers\\s*\\.\\s*"?${serverName}"?\\s*[.\\]]`)

const toml: Format = {
  find: (text = "") => Either.map(readToml(text), ({ own }) => own),
  add: (text = "", { command, args, env }) => {
    const variables = Object.entries(env).map(([name, value]) => `${name} = ${tomlText(value)}`)
    const lines = [
      `[mcp_servers.${serverName}]`,
      `command = ${tomlText(command)}`,
      `args = [${args.map(tomlText).join(", ")}]`,
      `env = { ${variables.join(", ")} }`,
      // Codex's own limit is below terminal.timeout's default.
      "tool_timeout_sec = 3600"
    ]
    return confirmed(text, withTable(text, lines), true)
  },
  remove: (text) =>
    confirmed(
      text,
      withoutTables(text, (line) => ownHeader.test(line)),
      false
    )
}

const formatOf = (agent: Agent): Format => {
  const { server } = guardedAgents[agent]
  return server?.file.endsWith(".toml") ? toml : json(server ?? {})
}

/** Our server in a project's settings, if they have it. */
export const installedServer = (agent: Agent, text: string | undefined): Server | undefined => {
  const found = Either.getOrUndefined(formatOf(agent).find(text))
  return isInstalledServer(found) ? (found as Server) : undefined
}

export const withoutServer = (agent: Agent, text: string | undefined): Edited =>
  Either.flatMap(formatOf(agent).find(text), (found) =>
    text !== undefined && isInstalledServer(found) ? formatOf(agent).remove(text) : Either.right(text)
  )

export const withServer = (agent: Agent, text: string | undefined, server: Server): Edited =>
  Either.flatMap(formatOf(agent).find(text), (found) => {
    if (found !== undefined && !isInstalledServer(found))
      return Either.left(`it has another MCP server named "${serverName}"`)
    const { command, args, env } = isFields(found) ? found : ({} as Partial<Server>)
    if (JSON.stringify({ command, args, env }) === JSON.stringify(server)) return Either.right(text)
    return Either.flatMap(withoutServer(agent, text), (rest) => formatOf(agent).add(rest, server))
  })
