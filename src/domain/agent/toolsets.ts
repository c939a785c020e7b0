/** Which tools a surface has, by Hermes Agent's `toolsets`, `platform_toolsets` and `agent.disabled_toolsets`. */

import type { Surface } from "../approvals/Approval.js"
import type { Value } from "../config/files/ConfigNode.js"
import type { ChatPlatform } from "../config/platformNames.js"
import { isChatPlatform, namesOf } from "../config/platformNames.js"
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import { serverNames } from "../mcp/ServerSpec.js"
import { closest, didYouMean } from "../text/closest.js"

const [terminal, file, web] = [
  "terminal process",
  "read_file write_file patch search_files send_file",
  "web_search web_extract"
]

const browser: string = "navigate snapshot click type scroll back press get_images console vision".replace(
  /\w+/g,
  "browser_$&"
)

const toolsets: ReadonlyMap<string, string> = new Map(
  Object.entries({
    terminal,
    file,
    web,
    search: "web_search",
    browser,
    vision: "vision_analyze",
    code_execution: "execute_code",
    skills: "skills_list skill_view",
    cronjob: "cronjob_manage",
    debugging: `${terminal} ${file} ${web}`,
    coding: `${terminal} ${file} ${web} ${browser} vision_analyze execute_code skills_list skill_view`,
    safe: `${web} vision_analyze`,
    // A webhook's text comes from strangers.
    "hermes-webhook": web
  })
)

/** The keys of `platform_toolsets` that speak for each surface. The first that is set counts. A chat's are its names. */
const platforms: Readonly<Record<Exclude<Surface, ChatPlatform>, ReadonlyArray<string>>> = {
  chat: ["cli"],
  exec: ["cli"],
  run: ["cli"],
  library: ["cli"],
  mcp: ["mcp", "cli"],
  api: ["api_server"],
  webhook: ["webhook"],
  cron: ["cron"]
}

export const platformsOf = (surface: Surface): ReadonlyArray<string> =>
  isChatPlatform(surface) ? namesOf(surface) : platforms[surface]

export const isSurface = (name: unknown): name is Surface =>
  typeof name === "string" && (Object.hasOwn(platforms, name) || isChatPlatform(name))

/** What narrows one session's tools and skills beyond its own surface's settings. */
export interface ToolLimits {
  /** It has only what each of these has too. */
  readonly surfaces: ReadonlyArray<Surface>
  /** It has only what is in these. Empty means no limit. */
  readonly toolsets: ReadonlyArray<string>
}

export interface NamedTool {
  readonly name: string
  /** The MCP server that it comes from. */
  readonly server?: string | undefined
}

const namesIn = (value: Value | undefined): Array<string> =>
  (Array.isArray(value) ? value : [value]).flatMap(
    (each) =>
      String(each)
        .toLowerCase()
        .match(/[\w*.-]+/g) ?? []
  )

/** A toolset that we do not know holds none of our tools. */
const holds = (toolset: string, { name, server }: NamedTool): boolean => {
  if (toolset === "all" || toolset === "*" || toolset === name.toLowerCase()) return true
  if (server !== undefined) return [server, `mcp-${server}`].some((each) => each.toLowerCase() === toolset)
  const members = toolsets.get(toolset.replace(/_tools$/, ""))
  return members === undefined ? toolset.startsWith("hermes-") : members.split(" ").includes(name)
}

/** As in Hermes Agent, MCP servers are on everywhere, unless the list says `no_mcp` or names some, even ones that are gone. */
const enables = (list: ReadonlyArray<string>, tool: NamedTool, servers: ReadonlyArray<string>): boolean => {
  if (tool.server === undefined) return list.some((toolset) => holds(toolset, tool))
  const choosesServers = list.some(
    (toolset) => /^mcp[-_]/.test(toolset) || servers.some((server) => holds(toolset, { name: "", server }))
  )
  return (
    list.length > 0 && !list.includes("no_mcp") && (!choosesServers || list.some((toolset) => holds(toolset, tool)))
  )
}

export const isOffered = (resolution: Resolution, surface: Surface, tool: NamedTool, limits?: ToolLimits): boolean => {
  // Jobs that make jobs could multiply without end.
  if (surface === "cron" && tool.name === "cronjob_manage") return false
  if (limits?.surfaces.some((other) => !isOffered(resolution, other, tool))) return false
  const { leaves, settings } = resolution
  const servers = tool.server === undefined ? [] : serverNames(resolution)
  const chosen = platformsOf(surface).flatMap((platform) => leaves.get(`platform_toolsets.${platform}`) ?? [])
  // A surface's own entry does not get round a pinned one that speaks for it too.
  const lists = chosen
    .filter(({ winner }, at) => at === 0 || winner.source === "managed")
    .map(({ value }) => namesIn(value))
  if (isPinned(resolution, "toolsets") || (chosen.length === 0 && settings.toolsets.length > 0))
    lists.push(namesIn(settings.toolsets))
  if (chosen.length === 0) lists.push([`hermes-${platformsOf(surface)[0]}`])
  if (limits !== undefined && limits.toolsets.length > 0) lists.push(namesIn(limits.toolsets))
  const isDisabled = namesIn(settings["agent.disabled_toolsets"]).some((toolset) => holds(toolset, tool))
  return !isDisabled && lists.every((list) => enables(list, tool, servers))
}

/** The entries of `agent.disabled_toolsets` that disable nothing, and nearly name a toolset. */
export const misspeltToolsets = (resolution: Resolution): Array<string> =>
  namesIn(resolution.settings["agent.disabled_toolsets"]).flatMap((name) => {
    const isServer = serverNames(resolution).some((server) => holds(name, { name: "", server }))
    const known = [...toolsets].flatMap(([toolset, tools]) => [toolset, ...tools.split(" ")])
    const meant = isServer ? undefined : closest(name, known)
    return meant === undefined || meant === name
      ? []
      : `'${name}' in agent.disabled_toolsets is no toolset, so it disables nothing.${didYouMean(meant)}`
  })
