/** The one resolver. Everything that shows or uses a setting reads the `Resolution` made here. */
import * as Redacted from "effect/Redacted"
import type { ConfigLayer, Leaf, Override } from "./ConfigLayer.js"
import { defaultLayer, overrideLayer, variableLayer, yamlLayer } from "./ConfigLayer.js"
import type { Value } from "./files/ConfigNode.js"
import type { Problem } from "./files/Problem.js"
import type { Dotenv } from "./files/parseDotenv.js"
import type { ConfigFiles, SourceFile } from "./files/SourceFile.js"
import type { Managed } from "./Managed.js"
import { isSecretName } from "./secrets/classify.js"
import type { Redactor } from "./secrets/redact.js"
import { makeRedactor } from "./secrets/redact.js"
import type { Variable, Variables } from "./secrets/variables.js"
import { dotenvWarnings, fileVariables, historyOf, shellVariables, stackVariables } from "./secrets/variables.js"
import type { Settings } from "./settings.js"
import { owningKey, settingsByKey } from "./settings.js"

export interface ResolveInput {
  readonly files: ConfigFiles
  readonly managed: Managed
  /** The process's environment. Only the launch profile sees more of it than a few harmless variables. */
  readonly environment: Readonly<Record<string, string>>
  /** Present for the launch profile alone. */
  readonly launch?:
    | {
        readonly project: SourceFile<Dotenv> | undefined
        readonly overlay: ReadonlyArray<Override>
        readonly flags: ReadonlyArray<Override>
      }
    | undefined
}

export interface Resolved {
  readonly value: Value | undefined
  readonly winner: Leaf
  /** Every layer's word on the key, weakest first. */
  readonly layers: ReadonlyArray<Leaf>
}

export interface Resolution {
  readonly leaves: ReadonlyMap<string, Resolved>
  /** With problems, this is the last good read, and nothing may run on it. */
  readonly settings: Settings
  readonly variables: Variables
  readonly managed: Managed
  /** Why the policy is unavailable. Empty means that it is available. */
  readonly problems: ReadonlyArray<Problem>
  readonly warnings: ReadonlyArray<Problem>
  /** Hides every secret value that this profile knows. */
  readonly redact: Redactor
}

const merge = (layers: ReadonlyArray<ConfigLayer>): Map<string, Resolved> => {
  const merged = new Map<string, Resolved>()
  for (const leaf of layers.flatMap((layer) => layer.leaves)) {
    const below = merged.get(leaf.key)
    const grows =
      settingsByKey.get(leaf.key)?.grows === true && Array.isArray(below?.value) && Array.isArray(leaf.value)
    const value = grows ? [...new Set([below?.value, leaf.value].flat() as Array<Value>)] : leaf.value
    merged.set(leaf.key, { value, winner: leaf, layers: [...(below?.layers ?? []), leaf] })
  }
  return merged
}

const toSettings = (leaves: ReadonlyMap<string, Resolved>): Settings => {
  const resolvedValue = (key: string): Value | undefined =>
    settingsByKey.get(key)?.kind.shape === "map"
      ? Object.fromEntries(
          Array.from(leaves)
            .filter(([entry]) => entry.startsWith(`${key}.`))
            .map(([entry, { value }]) => [entry.slice(key.length + 1), value ?? ""])
        )
      : (leaves.get(key)?.value ?? settingsByKey.get(key)?.default)
  return Object.fromEntries(Array.from(settingsByKey.keys(), (key) => [key, resolvedValue(key)])) as Settings
}

/** An invalid value refuses execution only where it would have counted. */
const invalidValues = (leaves: ReadonlyMap<string, Resolved>): Pick<Resolution, "problems" | "warnings"> => {
  const problems: Array<Problem> = []
  const warnings: Array<Problem> = []
  for (const [key, { layers, winner }] of leaves) {
    const setting = settingsByKey.get(key)
    for (const leaf of layers) {
      const counts = setting?.harmless !== true && (leaf === winner || setting?.grows === true)
      if (leaf.invalid !== undefined) (counts ? problems : warnings).push(leaf.invalid)
    }
  }
  return { problems, warnings }
}

/** Whether a key's own name says that its value is a secret. `ssh_key` is a path, and other `*_key` settings are names. */
export const holdsSecret = (key: string): boolean =>
  !(key.startsWith("terminal.") && owningKey(key) === key) && isSecretName(key.slice(key.lastIndexOf(".") + 1))

const asProviderKey = (variable: Variable): Variable => ({
  ...variable,
  secrecy: "infrastructure",
  hides: variable.hides && asProviderKey(variable.hides)
})

/** A variable that the config names as a model's key is a provider key, whatever it is called. */
const markProviderKeys = (variables: Variables, leaves: ReadonlyMap<string, Resolved>): Variables => {
  const marked = new Map(variables)
  for (const { key, value, references = [] } of Array.from(leaves.values()).flatMap(({ layers }) => layers)) {
    const names = /(^|\.)(api_)?key_env$/.test(key) ? [String(value)] : /(^|\.)api_key$/.test(key) ? references : []
    for (const name of names) {
      const variable = variables.get(name)
      if (variable !== undefined) marked.set(name, asProviderKey(variable))
    }
  }
  return marked
}

const knownSecrets = (variables: Variables, leaves: ReadonlyMap<string, Resolved>): Array<string> => [
  ...Array.from(variables.values())
    .flatMap(historyOf)
    .filter(({ secrecy }) => secrecy !== "plain")
    .map(({ value }) => Redacted.value(value)),
  ...Array.from(leaves)
    .filter(([key]) => owningKey(key) !== undefined && holdsSecret(key))
    .flatMap(([, { layers }]) => layers.map(({ value }) => String(value ?? "")))
]

const managedProblems = ({ enforce, problems }: Managed): Pick<Resolution, "problems" | "warnings"> =>
  enforce
    ? { problems, warnings: [] }
    : {
        problems: [],
        warnings: problems.map((problem) => ({
          ...problem,
          message: `${problem.message} MANAGED POLICY IGNORED: what does not load here is not applied. Tell your administrator.`
        }))
      }

/** A launcher may withhold the `.env`. That is safe only when the file cannot be where the backend is chosen. */
const envProblems = (env: SourceFile<Dotenv>, backendPinned: boolean): Pick<Resolution, "problems" | "warnings"> => {
  if (env.problem === undefined) return { problems: [], warnings: [] }
  if (env.state !== "unreadable" || !backendPinned) return { problems: [env.problem], warnings: [] }
  const message = "exists but cannot be read. Going on without it, since your administrator pins terminal.backend."
  return { problems: [], warnings: [{ file: env.path, message }] }
}

export const resolve = ({ files, managed, environment, launch }: ResolveInput): Resolution => {
  const shell = shellVariables(environment, launch !== undefined)
  const own = fileVariables(files.env, "env", stackVariables(shell, managed.env.variables))
  const project = launch?.project === undefined ? new Map() : fileVariables(launch.project, "project", new Map())
  const references = {
    policy: stackVariables(shell, own, managed.env.variables),
    harmless: stackVariables(project, shell, own, managed.env.variables)
  }
  const layers = [
    defaultLayer,
    variableLayer("shell", shell),
    variableLayer("env", own),
    overrideLayer(launch?.overlay ?? []),
    yamlLayer("config", files.config.path, files.config.content, references),
    overrideLayer(launch?.flags ?? []),
    managed.env.layer,
    managed.config.layer
  ]
  const leaves = merge(layers)
  const variables = markProviderKeys(references.harmless, leaves)
  const redact = makeRedactor(knownSecrets(variables, leaves))
  const findings = [
    managedProblems(managed),
    { problems: files.config.problem === undefined ? [] : [files.config.problem], warnings: managed.warnings },
    envProblems(files.env, leaves.get("terminal.backend")?.winner.source === "managed"),
    { problems: [], warnings: dotenvWarnings(files.env) },
    ...layers,
    invalidValues(leaves)
  ]
  const gather = (kind: "problems" | "warnings"): Array<Problem> =>
    [...new Set(findings.flatMap((found) => found[kind]))].map(({ file, line, message }) => ({
      file,
      line,
      message: redact(message)
    }))
  return {
    leaves,
    settings: toSettings(leaves),
    variables,
    managed,
    problems: gather("problems"),
    warnings: gather("warnings"),
    redact
  }
}

export const isPinned = ({ leaves }: Resolution, key: string): boolean => leaves.get(key)?.winner.source === "managed"
