/** Hooks in a JSON file, in a list for each event. */

import * as Either from "effect/Either"
import { isFields } from "./agentTools.js"
import type { Path } from "./editJson.js"
import { addItem, addKey, faultIn, isHollow, remove, valueAt } from "./editJson.js"
import type { JsonHookedAgent } from "./GuardedAgent.js"
import type { Found, HookFormat } from "./HookFormat.js"
import { listOf } from "./HookFormat.js"
import { isInstalledHook } from "./hookCommand.js"

export const orEmptyObject = (text: string | undefined): string => (text?.trim() ? text : "{}\n")

/** A file that held nothing else goes. */
export const unlessHollow = (text: string): string | undefined => (/^\s*\{\s*\}\s*$/.test(text) ? undefined : text)

const commandsIn = (list: unknown, path: Path, event: string, ofGroup?: unknown): Array<Found> =>
  listOf(list).flatMap((entry, at) => {
    if (!isFields(entry)) return []
    const { command, matcher = ofGroup } = entry
    const own = typeof command === "string" ? [{ path: [...path, at], event, matcher, command }] : []
    return [...own, ...commandsIn(entry.hooks, [...path, at, "hooks"], event, matcher)]
  })

/** A group goes whole, unless someone has put another hook in it. */
const removeHook = (text: string, { path }: Found): string => {
  const isAlone = path.at(-2) === "hooks" && listOf(valueAt(text, path.slice(0, -1))).length === 1
  return remove(text, isAlone ? path.slice(0, -2) : path)
}

const installed = (found: ReadonlyArray<Found>): Array<Found> => found.filter(({ command }) => isInstalledHook(command))

/** `above` are the keys that lead to the events. */
export const jsonHooks = (
  { json: { comments, version }, hookEntries, tools }: JsonHookedAgent,
  above: ReadonlyArray<string> = ["hooks"]
): HookFormat => {
  const find: HookFormat["find"] = (text) => {
    const json = orEmptyObject(text)
    const events = Object.keys(hookEntries("", [], 0))
    const [fault] = events.flatMap((event) => faultIn(json, comments, [...above, event], "array") ?? [])
    return fault === undefined
      ? Either.right(events.flatMap((event) => commandsIn(valueAt(json, [...above, event]), [...above, event], event)))
      : Either.left(fault)
  }
  return {
    find,
    remove: (text) =>
      Either.map(find(text), (found) => {
        if (text === undefined || installed(found).length === 0) return text
        const rest = installed(found).reduceRight(removeHook, text)
        const isBare = version !== undefined && isHollow(remove(rest, ["version"]), [])
        return unlessHollow(isBare ? remove(rest, ["version"]) : rest)
      }),
    add: (text, command, seconds) =>
      Either.map(find(text), (found) => {
        const json = orEmptyObject(text)
        const entries = Object.entries(hookEntries(command, [...tools.keys()], seconds))
        const holds = ([event, entry]: readonly [string, unknown]): boolean =>
          listOf(valueAt(json, [...above, event])).some((each) => JSON.stringify(each) === JSON.stringify(entry))
        if (installed(found).length === entries.length && entries.every(holds)) return text
        const rest = installed(found).reduceRight(removeHook, json)
        const versioned =
          version !== undefined && valueAt(rest, ["version"]) === undefined ? addKey(rest, ["version"], version) : rest
        return entries.reduce((edited, [event, entry]) => addItem(edited, [...above, event], entry), versioned)
      })
  }
}
