/** A `SKILL.md`: YAML front matter, then instructions. */

import * as Either from "effect/Either"
import type { ConfigNode } from "../config/files/ConfigNode.js"
import { booleanOf, emptyMap } from "../config/files/ConfigNode.js"
import { parseYaml } from "../config/files/parseYaml.js"
import { variableName } from "../config/kinds.js"
import { keptByText } from "../text/keptWith.js"

export interface RequiredVariable {
  readonly name: string
  /** Where to get a value. */
  readonly help: string | undefined
  readonly optional: boolean
}

export interface Skill {
  readonly name: string
  readonly description: string
  /** Empty means all. */
  readonly platforms: ReadonlyArray<string>
  readonly variables: ReadonlyArray<RequiredVariable>
  /** Relative to the profile. */
  readonly credentialFiles: ReadonlyArray<string>
  /** Why the front matter could not be read whole. Such a skill is granted nothing. */
  readonly fault: string | undefined
}

export const field = (node: ConfigNode | undefined, key: string): ConfigNode | undefined =>
  node?.kind === "map" ? node.entries.get(key) : undefined

export const textOf = (node: ConfigNode | undefined): string | undefined =>
  (node?.kind === "scalar" && node.text?.trim()) || undefined

/** One item stands for a list of it. */
export const itemsOf = (node: ConfigNode | undefined): ReadonlyArray<ConfigNode> =>
  node === undefined ? [] : node.kind === "list" ? node.items : [node]

const oneLine = (text: string, length: number): string =>
  Array.from(text.replace(/[\s\p{Cc}]+/gu, " ").trim())
    .slice(0, length)
    .join("")

/** People write `description: Use when: …`, which is not YAML. Each attempt gives up on more of the text. */
const frontMatter = (yaml: string): { readonly head: ConfigNode; readonly fault?: string } => {
  const quoted = yaml
    .replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length))
    .replace(
      /^( *(?:name|description|argument-hint|prompt|help)): +([^\s"'|>].*)$/gm,
      (_, key, value) => `${key}: ${JSON.stringify(value)}`
    )
  const lines = ["name", "description", "platforms"].flatMap((key) => new RegExp(`^${key}:.*`, "m").exec(quoted) ?? [])
  const whole = Either.orElse(parseYaml("SKILL.md", yaml), () => parseYaml("SKILL.md", quoted))
  if (Either.isRight(whole)) return { head: whole.right }
  const { line = 0, message } = whole.left
  const head = Either.getOrElse(parseYaml("SKILL.md", lines.join("\n")), () => emptyMap)
  return { head, fault: `line ${line + 1}: ${message}` }
}

/** Hermes Agent has had three places for them. */
const variablesIn = (head: ConfigNode): Array<RequiredVariable> => {
  const declared = [
    field(head, "required_environment_variables"),
    field(field(head, "setup"), "collect_secrets"),
    field(field(head, "prerequisites"), "env_vars")
  ].flatMap(itemsOf)
  const variables = new Map<string, RequiredVariable>()
  for (const entry of declared) {
    const name = textOf(field(entry, "name") ?? field(entry, "env_var") ?? entry) ?? ""
    const help = textOf(field(entry, "help") ?? field(entry, "provider_url") ?? field(entry, "url"))
    const optional = booleanOf(textOf(field(entry, "optional")) ?? "") === true
    if (variableName.test(name) && !variables.has(name))
      variables.set(name, { name, help: help && oneLine(help, 300), optional })
  }
  return [...variables.values()]
}

const keptFrontMatter = keptByText(frontMatter)

/** Any text is a skill. Without front matter it has its folder's name, and its first line of prose describes it. */
export const parseSkill = (text: string, folder: string): Skill => {
  const lines = text.trimStart().split(/\r\n|\r|\n/)
  const isFence = (line = ""): boolean => line.trimEnd() === "---"
  const end = isFence(lines[0]) ? lines.findIndex((line, at) => at > 0 && isFence(line)) : -1
  // Text that is copied from a web page has no-break spaces, which YAML does not take for spaces.
  const { head, fault } =
    end === -1
      ? { head: emptyMap, fault: undefined }
      : keptFrontMatter(lines.slice(1, end).join("\n").replaceAll("\u00a0", " "))
  const prose = lines.slice(end + 1).find((line) => /^\s*[^\s#]/.test(line)) ?? ""
  return {
    fault,
    name: oneLine(textOf(field(head, "name")) ?? folder, 64),
    description: oneLine(textOf(field(head, "description")) ?? prose, 1024),
    platforms: itemsOf(field(head, "platforms")).flatMap((item) => textOf(item)?.toLowerCase().match(/\w+/g) ?? []),
    variables: variablesIn(head),
    credentialFiles: itemsOf(field(head, "required_credential_files")).flatMap(
      (entry) => textOf(field(entry, "path") ?? field(entry, "name") ?? entry) ?? []
    )
  }
}

/** `platform` is as Node names it. */
export const runsOn = ({ platforms }: Skill, platform: string): boolean =>
  platforms.length === 0 || platforms.some((name) => (name === "macos" ? "darwin" : name) === platform)

/** What a skill would be granted, for the person who installs it. */
export const needsOf = ({ variables, credentialFiles }: Skill): Array<string> => [
  ...variables.map(({ name }) => `$${name}`),
  ...credentialFiles
]
