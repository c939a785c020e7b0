/** Hermes Agent's shell hooks, in the `config.yaml` that it shares with us. */
import * as Either from "effect/Either"
import type { ConfigNode } from "../../config/files/ConfigNode.js"
import type { YamlEdit } from "../../config/files/editYaml.js"
import { appendInYaml, removeItemInYaml, setInYaml, unsetInYaml } from "../../config/files/editYaml.js"
import { parseYaml, parseYamlValue } from "../../config/files/parseYaml.js"
import { quotePosix, readWords } from "../../text/shellWords.js"
import type { Fields } from "../agentTools.js"
import { isFields } from "../agentTools.js"
import type { Edited, HookFormat } from "../HookFormat.js"
import { isInstalledHook } from "../hookCommand.js"
import { hermesAgent } from "./hermesAgent.js"

const event = hermesAgent.toolEvent
const mostSeconds = 300

/** It starts a hook with no shell. */
export const throughShell = (command: string): string => `/bin/sh -c ${quotePosix(command)}`

const asShellText = (command: string): string => {
  const [program, flag, text, ...more] = readWords(command).flat()
  return program === "/bin/sh" && flag === "-c" && text !== undefined && more.length === 0 ? text : command
}

/** Every scalar is text, or null. */
const asPlain = (node: ConfigNode): unknown => {
  if (node.kind === "list") return node.items.map(asPlain)
  if (node.kind === "map") return Object.fromEntries(Array.from(node.entries, ([key, item]) => [key, asPlain(item)]))
  return node.text
}

export const readYaml = (text = ""): Either.Either<Fields, string> =>
  Either.mapBoth(parseYaml("", text), {
    onLeft: ({ line }) => `line ${line} is not valid YAML`,
    onRight: (node) => asPlain(node) as Fields
  })

interface Config {
  readonly entries: ReadonlyArray<unknown>
  readonly otherEvents: Fields
  readonly others: Fields
}

const readConfig = (text: string | undefined): Either.Either<Config, string> =>
  Either.flatMap(readYaml(text), ({ hooks, ...others }) => {
    const events = hooks ?? {}
    if (!isFields(events)) return Either.left('"hooks" is not a map')
    const { [event]: written, ...otherEvents } = events
    const entries = written ?? []
    return Array.isArray(entries)
      ? Either.right({ entries, otherEvents, others })
      : Either.left(`"hooks.${event}" is not a list`)
  })

const commandOf = (entry: unknown): string | undefined =>
  isFields(entry) && typeof entry.command === "string" ? asShellText(entry.command.trim()) : undefined

const isOurs = (entry: unknown): boolean => isInstalledHook(commandOf(entry) ?? "")

const confirmed = (text: string, expected: Config): Edited =>
  JSON.stringify(Either.getOrNull(readConfig(text))) === JSON.stringify(expected)
    ? Either.right(text.trim() === "" ? undefined : text)
    : Either.left(`hooks.${event} is not written as a plain list below "hooks:"`)

const at = (key: string): YamlEdit => ({ key, spelling: (each) => each })
const list = at(`hooks.${event}`)

const remove: HookFormat["remove"] = (text) =>
  Either.flatMap(readConfig(text), (config) => {
    if (text === undefined || !config.entries.some(isOurs)) return Either.right(text)
    const entries = config.entries.filter((entry) => !isOurs(entry))
    const rest =
      entries.length > 0
        ? config.entries.reduceRight<string>(
            (left, each, n) => (isOurs(each) ? removeItemInYaml(left, list, n) : left),
            text
          )
        : unsetInYaml(text, list)
    const isBare = Either.getOrNull(readYaml(rest))?.hooks === null
    return confirmed(isBare ? unsetInYaml(rest, at("hooks")) : rest, { ...config, entries })
  })

export const hermesAgentHooks: HookFormat = {
  remove,
  find: (text) =>
    Either.map(readConfig(text), ({ entries }) =>
      entries.flatMap((entry, n) => {
        const command = commandOf(entry)
        if (command === undefined || !isFields(entry)) return []
        return [{ path: ["hooks", event, n], event, matcher: entry.matcher && `^(?:${entry.matcher})$`, command }]
      })
    ),
  add: (text, command, seconds) =>
    Either.gen(function* () {
      const config = yield* readConfig(text)
      const written = JSON.stringify({
        matcher: [...hermesAgent.tools.keys()].join("|"),
        command: throughShell(command),
        timeout: Math.min(Math.ceil(seconds), mostSeconds),
        fail_closed: true
      })
      const node = yield* Either.mapLeft(
        parseYamlValue("", written),
        () => "the hook's command cannot be written as YAML"
      )
      const entry = asPlain(node)
      if (JSON.stringify(config.entries.filter(isOurs)) === JSON.stringify([entry])) return text
      const rest = (yield* remove(text)) ?? ""
      const added = appendInYaml(rest, list, node) ?? setInYaml(rest, list, { kind: "list", items: [node], line: 1 })
      return yield* confirmed(added, { ...config, entries: [...config.entries.filter((each) => !isOurs(each)), entry] })
    })
}
