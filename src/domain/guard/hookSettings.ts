/** Our hook in an agent's settings. An absent file is `undefined`. A failure says what is wrong with the text. */

import * as Either from "effect/Either"
import type { Agent } from "./Agent.js"
import { isFields } from "./agentTools.js"
import type { Path } from "./editJson.js"
import { addItem, addKey, faultIn, isHollow, remove, valueAt } from "./editJson.js"
import { isInstalledHook } from "./hookCommand.js"
import { guardedAgents } from "./kinds.js"
import { waitSeconds } from "./ToolCall.js"

export type Edited = Either.Either<string | undefined, string>

export const orEmptyObject = (text: string | undefined): string => (text?.trim() ? text : "{}\n")

/** A file that held nothing else goes. */
export const unlessHollow = (text: string): string | undefined => (/^\s*\{\s*\}\s*$/.test(text) ? undefined : text)

const entriesFor = (agent: Agent, command: string, seconds: number): Readonly<Record<string, unknown>> =>
  guardedAgents[agent].hookEntries(command, [...guardedAgents[agent].tools.keys()], seconds)

const eventsOf = (agent: Agent): Array<string> => Object.keys(entriesFor(agent, "", 0))

const listOf = (value: unknown): ReadonlyArray<unknown> => (Array.isArray(value) ? value : [])

export interface Found {
  readonly path: Path
  readonly command: string
}

const commandsIn = (list: unknown, path: Path): Array<Found> =>
  listOf(list).flatMap((entry, at) => {
    if (!isFields(entry)) return []
    const own = typeof entry.command === "string" ? [{ path: [...path, at], command: entry.command }] : []
    return [...own, ...commandsIn(entry.hooks, [...path, at, "hooks"])]
  })

/** Every command that runs before a tool, ours or not. */
export const hooksIn = (agent: Agent, text: string | undefined): Either.Either<Array<Found>, string> => {
  const json = orEmptyObject(text)
  const paths = eventsOf(agent).map((event) => ["hooks", event])
  const [fault] = paths.flatMap((path) => faultIn(json, guardedAgents[agent].json.comments, path, "array") ?? [])
  return fault === undefined
    ? Either.right(paths.flatMap((path) => commandsIn(valueAt(json, path), path)))
    : Either.left(fault)
}

/** A group goes whole, unless someone has put another hook in it. */
const removeHook = (text: string, { path }: Found): string => {
  const isAlone = path.length > 3 && listOf(valueAt(text, path.slice(0, -1))).length === 1
  return remove(text, isAlone ? path.slice(0, -2) : path)
}

const strip = (text: string, found: ReadonlyArray<Found>): string =>
  found.filter(({ command }) => isInstalledHook(command)).reduceRight(removeHook, text)

export const withoutHook = (agent: Agent, text: string | undefined): Edited =>
  Either.map(hooksIn(agent, text), (found) => {
    if (text === undefined || !found.some(({ command }) => isInstalledHook(command))) return text
    const rest = strip(text, found)
    const isBare = guardedAgents[agent].json.version !== undefined && isHollow(remove(rest, ["version"]), [])
    return unlessHollow(isBare ? remove(rest, ["version"]) : rest)
  })

export const withHook = (
  agent: Agent,
  text: string | undefined,
  command: string,
  seconds: number = waitSeconds.agent
): Edited =>
  Either.map(hooksIn(agent, text), (found) => {
    const json = orEmptyObject(text)
    const entries = Object.entries(entriesFor(agent, command, seconds))
    const holds = ([event, entry]: readonly [string, unknown]): boolean =>
      listOf(valueAt(json, ["hooks", event])).some((each) => JSON.stringify(each) === JSON.stringify(entry))
    const ours = found.filter((hook) => isInstalledHook(hook.command))
    if (ours.length === entries.length && entries.every(holds)) return text
    const rest = strip(json, found)
    const { version } = guardedAgents[agent].json
    const versioned =
      version !== undefined && valueAt(rest, ["version"]) === undefined ? addKey(rest, ["version"], version) : rest
    return entries.reduce((edited, [event, entry]) => addItem(edited, ["hooks", event], entry), versioned)
  })

/** The tools that the guard judges and that no matcher of these hooks sends to it. */
export const unmatchedTools = (agent: Agent, text: string, hooks: ReadonlyArray<Found>): Array<string> => {
  const { toolEvent, tools, ownEvents, matchesByPatternOnly } = guardedAgents[agent]
  const fits = (tool: string, { path }: Found): boolean => {
    if (path[1] !== toolEvent) return tool === ownEvents?.get(path[1])?.[0]
    const matcher = valueAt(text, [...path.slice(0, 3), "matcher"])
    if (typeof matcher !== "string" || matcher === "" || matcher === "*") return true
    if (!matchesByPatternOnly && /^[\w|]+$/.test(matcher)) return matcher.split("|").includes(tool)
    return Either.getOrElse(
      Either.try(() => new RegExp(matcher).test(tool)),
      () => false
    )
  }
  return [...tools.keys()].filter((tool) => !hooks.some((hook) => fits(tool, hook)))
}
