/** Whose rule refused something, for the refusal and for the audit log. */
import { commandFor, defaultProfile } from "../host/Profile.js"
import type { Leaf, Source } from "./ConfigLayer.js"
import { closureOf } from "./closedKeys.js"
import { describePlace } from "./files/Problem.js"
import type { Resolution } from "./resolve.js"

export interface RuleSource {
  readonly key: string
  /** The entry that matched, or the key's value. */
  readonly pattern: string
  readonly layer: Source | "project"
  /** `null` for a default, or a value from the command line or the shell. */
  readonly file: string | null
  readonly line: number | null
  /** What a person can do about it. */
  readonly remedy: string
}

export const askAdministrator = "Only the administrator can change that."

const owners: Readonly<Record<RuleSource["layer"], string>> = {
  default: "the default",
  shell: "the shell's environment",
  env: "the profile's .env",
  launch: "the command line",
  config: "the profile's config",
  managed: "managed by your administrator",
  project: "the project's rules",
  "secrets.command": "the secret command",
  "secrets.onepassword": "1Password",
  "secrets.bitwarden": "Bitwarden"
}

export const describeSource = ({ layer, file, line }: RuleSource): string =>
  file === null ? owners[layer] : `${owners[layer]}, ${describePlace({ file, line: line ?? undefined })}`

const quoted = (entry: string): string => `'${entry.replaceAll("'", "'\\''")}'`

const profileOf = (config: string | null): string =>
  /\/profiles\/([^/]+)\/[^/]+$/.exec(config ?? "")?.[1] ?? defaultProfile

/** An entry of a deny list. `inFile` is for one that stands in a file which the list names. */
export const entrySource = (leaf: Leaf, pattern: string, inFile?: Pick<RuleSource, "file" | "line">): RuleSource => {
  const { key, source: layer, file = null, line = null, via } = leaf
  const removal =
    inFile !== undefined || layer !== "config"
      ? `The user can remove it from ${inFile?.file ?? via ?? owners[layer]}.`
      : `The user can remove it with \`${commandFor(profileOf(file))} config remove ${key} ${quoted(leaf.writtenAs?.get(pattern) ?? pattern)}\`.`
  const place = inFile ?? { file, line: leaf.entryLines?.get(pattern) ?? line }
  return { key, pattern, layer, ...place, remedy: layer === "managed" ? askAdministrator : removal }
}

/** A setting whose value refuses, where `wanted` would not. */
export const settingSource = (
  { leaves, managed }: Resolution,
  key: string,
  wanted: string,
  profile: string
): RuleSource => {
  const { value, winner } = leaves.get(key) ?? {}
  const closure = closureOf(managed.closed, key)
  const { file = null, line = null } = closure ?? winner ?? {}
  const layer = closure === undefined ? (winner?.source ?? "default") : "managed"
  const remedy =
    layer === "managed"
      ? askAdministrator
      : `The user can change that with \`${commandFor(profile)} config set ${key} ${wanted}\`.`
  return { key, pattern: String(value), layer, file, line, remedy }
}
