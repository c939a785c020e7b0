/** Our MCP server in a project's settings, which are TOML or JSON. */

import * as Either from "effect/Either"
import { parse, TomlError } from "smol-toml"
import { lineEndingOf } from "../text/encoding.js"
import type { Agent } from "./Agent.js"
import { serverName } from "./Agent.js"
import { isFields } from "./agentTools.js"
import { addKey, faultIn, remove, valueAt } from "./editJson.js"
import type { Server } from "./hookCommand.js"
import { isInstalledServer } from "./hookCommand.js"
import type { Edited } from "./hookSettings.js"
import { orEmptyObject, unlessHollow } from "./hookSettings.js"
import { guardedAgents } from "./kinds.js"

interface Format {
  /** What the text has under our name. */
  readonly find: (text: string | undefined) => Either.Either<unknown, string>
  readonly add: (text: string | undefined, server: Server) => Edited
  readonly remove: (text: string) => Edited
}

const keys = ["mcpServers", serverName]

const json = (agent: Agent): Format => ({
  find: (text) => {
    const fault = faultIn(orEmptyObject(text), guardedAgents[agent].json.comments, keys, "object")
    return fault === undefined ? Either.right(valueAt(orEmptyObject(text), keys)) : Either.left(fault)
  },
  add: (text, server) => Either.right(addKey(orEmptyObject(text), keys, server)),
  remove: (text) => Either.right(unlessHollow(remove(text, keys)))
})

/** Our table, and all the rest as text that compares. */
const readToml = (text: string): Either.Either<{ readonly own: unknown; readonly rest: string }, string> =>
  Either.try({
    try: () => {
      const { mcp_servers: servers = {}, ...others } = parse(text, { integersAsBigInt: "asNeeded" })
      const { [serverName]: own, ...siblings } = isFields(servers) ? servers : {}
      const rest = JSON.stringify([others, siblings], (_, value) => (typeof value === "bigint" ? `${value}` : value))
      return { own, rest }
    },
    catch: (error) => `${error instanceof TomlError ? `line ${error.line}` : "it"} is not valid TOML`
  })

/** Lines are edited as text, and the parser then confirms that nothing else has changed its meaning. */
const confirmed = (before: string, after: string, hasOwn: boolean): Edited => {
  const [old, now] = [before, after].map((text) => Either.getOrUndefined(readToml(text)))
  return now !== undefined && now.rest === old?.rest && (now.own !== undefined) === hasOwn
    ? Either.right(after === "" ? undefined : after)
    : Either.left("its mcp_servers are not written as [mcp_servers.NAME] tables")
}

const tomlText = (text: string): string => JSON.stringify(text).replaceAll("\x7f", "\\u007f")

const ownHeader = new RegExp(`^\\s*\\[\\s*mcp_servers\\s*\\.\\s*"?${serverName}"?\\s*[.\\]]`)

const toml: Format = {
  find: (text = "") => Either.map(readToml(text), ({ own }) => own),
  add: (text = "", { command, args, env }) => {
    const variables = Object.entries(env).map(([name, value]) => `${name} = ${tomlText(value)}`)
    const lines = [
      ...(text === "" ? [] : text.endsWith("\n") ? [""] : ["", ""]),
      `[mcp_servers.${serverName}]`,
      `command = ${tomlText(command)}`,
      `args = [${args.map(tomlText).join(", ")}]`,
      `env = { ${variables.join(", ")} }`,
      // Codex's own limit is below terminal.timeout's default.
      "tool_timeout_sec = 3600",
      ""
    ]
    return confirmed(text, text + lines.join(lineEndingOf(text)), true)
  },
  remove: (text) => {
    const kept: Array<string> = []
    let isOwn = false
    for (const line of text.split(/(?<=\n)/)) {
      if (/^\s*\[/.test(line)) isOwn = ownHeader.test(line)
      if (ownHeader.test(line) && kept.at(-1)?.trim() === "") kept.pop()
      if (!isOwn || /^\s*(#|$)/.test(line)) kept.push(line)
    }
    return confirmed(text, kept.join(""), false)
  }
}

const formatOf = (agent: Agent): Format => (guardedAgents[agent].server.file.endsWith(".toml") ? toml : json(agent))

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
