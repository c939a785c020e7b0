/** Kimi Code's hooks, which are `[[hooks]]` tables of its config. */
import * as Either from "effect/Either"
import type { AgentView, Obstacle } from "../AgentView.js"
import { off } from "../AgentView.js"
import type { Fields } from "../agentTools.js"
import { isFields } from "../agentTools.js"
import { comparable, parseToml, tomlText, withoutTables, withTable } from "../editToml.js"
import type { Edited, HookFormat } from "../HookFormat.js"
import { isInstalledHook } from "../hookCommand.js"
import { kimi, mostHookSeconds } from "./kimi.js"

const notTables = "its hooks are not written as [[hooks]] tables"

interface Config {
  readonly hooks: ReadonlyArray<Fields>
  readonly others: Fields
}

const readConfig = (text = ""): Either.Either<Config, string> =>
  Either.flatMap(parseToml(text), ({ hooks = [], ...others }) =>
    Array.isArray(hooks) && hooks.every(isFields) ? Either.right({ hooks, others }) : Either.left(notTables)
  )

const isOurs = ({ command }: Fields): boolean => typeof command === "string" && isInstalledHook(command)

const confirmed = (text: string, expected: Config): Edited =>
  comparable(Either.getOrNull(readConfig(text))) === comparable(expected)
    ? Either.right(text === "" ? undefined : text)
    : Either.left(notTables)

const remove: HookFormat["remove"] = (text) =>
  Either.flatMap(readConfig(text), ({ hooks, others }) => {
    if (text === undefined || !hooks.some(isOurs)) return Either.right(text)
    let at = 0
    const rest = withoutTables(
      text,
      (line) => /^\s*\[\[\s*["']?hooks["']?\s*\]\]/.test(line) && isOurs(hooks[at++] ?? {})
    )
    return confirmed(rest, { hooks: hooks.filter((hook) => !isOurs(hook)), others })
  })

export const kimiHooks: HookFormat = {
  remove,
  find: (text) =>
    Either.map(readConfig(text), ({ hooks }) =>
      hooks.flatMap(({ event, matcher, command }, at) =>
        event === kimi.toolEvent && typeof command === "string"
          ? [{ path: ["hooks", at], event, matcher, command }]
          : []
      )
    ),
  add: (text, command, seconds) =>
    Either.flatMap(readConfig(text), ({ hooks, others }) => {
      const matcher = `^(${[...kimi.tools.keys()].join("|")})$`
      const entry = { event: kimi.toolEvent, matcher, command, timeout: Math.min(Math.ceil(seconds), mostHookSeconds) }
      if (comparable(hooks.filter(isOurs)) === comparable([entry])) return Either.right(text)
      const lines = Object.entries(entry).map(
        ([key, value]) => `${key} = ${typeof value === "string" ? tomlText(value) : value}`
      )
      const expected = { hooks: [...hooks.filter((hook) => !isOurs(hook)), entry], others }
      return Either.flatMap(remove(text), (rest = "") =>
        // TOML cannot add a table to an empty list.
        confirmed(withTable(rest.replace(/^hooks\s*=\s*\[\s*\][ \t]*\r?\n?/m, ""), ["[[hooks]]", ...lines]), expected)
      )
    })
}

const isValid = ({ event, command, matcher = "", timeout = 1, ...unknown }: Fields): boolean =>
  [event, command, matcher].every((value) => typeof value === "string") &&
  command !== "" &&
  typeof timeout === "number" &&
  Number.isInteger(timeout) &&
  timeout >= 1 &&
  timeout <= mostHookSeconds &&
  Object.keys(unknown).length === 0

export const kimiObstacles = ({ disk, file }: AgentView): Array<Obstacle> => {
  const at = Either.getOrNull(readConfig(disk.text(file)))?.hooks.findIndex((hook) => !isValid(hook)) ?? -1
  const fix = `Give it only event, command, matcher and a timeout of 1 to ${mostHookSeconds}.`
  return at === -1 ? [] : [off(`Hook ${at + 1} in ${file} is invalid, so none is loaded. ${fix}`)]
}
