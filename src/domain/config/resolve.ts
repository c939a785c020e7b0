import * as Redacted from "effect/Redacted"
import type { Credential, JsonObject } from "./AuthStore.js"
import { credentialsOf, tokensIn } from "./AuthStore.js"
import type { Leaf, Override } from "./ConfigLayer.js"
import { defaultLeaves, overrideLayer, variableLayer, yamlLayer } from "./ConfigLayer.js"
import type { Closure } from "./closedKeys.js"
import { closureOf } from "./closedKeys.js"
import { isDockerFlag, withDockerFlags } from "./dockerFlagLeaves.js"
import type { Value } from "./files/ConfigNode.js"
import type { Problem } from "./files/Problem.js"
import type { Dotenv } from "./files/parseDotenv.js"
import type { ConfigFiles, SourceFile } from "./files/SourceFile.js"
import { withoutLapsedMode } from "./impliedMode.js"
import type { Managed } from "./Managed.js"
import { enabledPlugins, namesPluginBackend, withoutPluginBackend } from "./plugins.js"
import type { FetchedSecrets, ManagerReport } from "./secrets/fetched.js"
import { managerWarnings, reportsOf, unlockingVariables } from "./secrets/fetched.js"
import { keepHome, knownSecrets, literalsOf, markProviderKeys, providerKeyFinder } from "./secrets/known.js"
import type { Redactor } from "./secrets/redact.js"
import { makeRedactor, unfinishedSecretAt } from "./secrets/redact.js"
import type { Variable, Variables } from "./secrets/variables.js"
import { dotenvWarnings, fileVariables, shellVariables, stackVariables } from "./secrets/variables.js"
import { dictionary } from "./sections/Setting.js"
import type { Settings } from "./settings.js"
import { isVariableKey, owningKey, settingsByKey } from "./settings.js"

export interface ResolveInput {
  readonly files: ConfigFiles
  readonly managed: Managed
  /** The process's environment. Only the launch profile sees more of it than a few harmless variables. */
  readonly environment: Readonly<Record<string, string>>
  /** What the profile's `auth.json` holds. */
  readonly auth?: JsonObject | undefined
  readonly borrowedLogin?: string | undefined
  /** What its secret managers gave. The guard asks none. */
  readonly fetched?: FetchedSecrets | undefined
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
  /** Those that make the value: the winner, and more for a list that adds up. */
  readonly counted: ReadonlyArray<Leaf>
}

/** What the user set, and a pin has closed. */
export interface Closed {
  readonly leaves: ReadonlyArray<{ readonly leaf: Leaf; readonly closure: Closure }>
  readonly variables: ReadonlyArray<{ readonly variable: Variable; readonly closure: Closure }>
}

export interface Resolution {
  readonly leaves: ReadonlyMap<string, Resolved>
  /** With problems, this is the last good read, and nothing may run on it. */
  readonly settings: Settings
  readonly variables: Variables
  readonly managed: Managed
  readonly managers: ReadonlyArray<ManagerReport>
  /** These are in neither `leaves` nor `variables`. */
  readonly closed: Closed
  readonly credentials: ReadonlyArray<Credential>
  /** Claude Code's access token, where the profile borrows it. */
  readonly borrowedLogin: Redacted.Redacted<string> | undefined
  /** Why the policy is unavailable. Empty means that it is available. */
  readonly problems: ReadonlyArray<Problem>
  readonly warnings: ReadonlyArray<Problem>
  /** Hides every secret value that this profile knows. */
  readonly redact: Redactor
  /** For text that is still arriving: how much of it cannot be the start of a secret. */
  readonly settledLength: (text: string) => number
  readonly holdsProviderKey: (text: string) => boolean
}

const countedOf = (layers: ReadonlyArray<Leaf>, winner: Leaf): ReadonlyArray<Leaf> => {
  const { grows, addsUp } = settingsByKey.get(winner.key) ?? {}
  if (!(grows || addsUp)) return [winner]
  const given = layers.filter(({ source }) => source !== "default")
  if (grows) return given
  const open = winner.source === "managed" ? given.filter(({ source }) => source === "managed") : given
  // A variable hides the same variable of a weaker layer, and a key the same setting's other spellings.
  return [...new Map(open.map((leaf) => [isVariableKey(leaf.via ?? "") ? leaf.via : "", leaf])).values()]
}

/** Weakest first. Below them all lie the defaults. */
const merge = (written: ReadonlyArray<Leaf>): Map<string, Resolved> => {
  const merged = new Map<string, Resolved>()
  for (const winner of defaultLeaves.concat(written)) {
    const layers = merged.get(winner.key)?.layers.concat(winner) ?? [winner]
    const counted = layers.length === 1 ? layers : countedOf(layers, winner)
    const value = counted.length === 1 ? winner.value : [...new Set(counted.flatMap((leaf) => leaf.value ?? []))]
    merged.set(winner.key, { value, winner, layers, counted })
  }
  return merged
}

/** See `Setting.variableWins` and `opensAccess`. Under a broken file, the last good read opens nothing. */
const withVariablesFirst = (written: ReadonlyArray<Leaf>, mayOpenAccess: boolean): ReadonlyArray<Leaf> => {
  const yields = ({ key, source }: Leaf): boolean =>
    source === "config" && settingsByKey.get(key)?.variableWins === true
  const counts = ({ key }: Leaf): boolean => mayOpenAccess || settingsByKey.get(key)?.opensAccess !== true
  const yielding = written.filter(yields)
  return yielding.length === 0 ? written : yielding.filter(counts).concat(written.filter((leaf) => !yields(leaf)))
}

const closedOf = ({ closed }: Managed, written: ReadonlyArray<Leaf>, variables: Variables): Closed => {
  if (closed.closures.length === 0) return { leaves: [], variables: [] }
  const closureFor = ({ key, source, via, value }: Leaf): Closure | undefined => {
    if (source === "managed") return undefined
    // A pin must not give a browser to a user who wants none.
    if (key === "browser.executable_path" && value === "none") return undefined
    // Closing the flags must not give a container the network that one of them took away.
    const isFlag = isDockerFlag(via) && !(key === "terminal.docker_network" && value === false)
    return closureOf(closed, key) ?? (isFlag ? closureOf(closed, "terminal.docker_extra_args") : undefined)
  }
  return {
    leaves: written.flatMap((leaf) => {
      const closure = closureFor(leaf)
      return closure === undefined ? [] : [{ leaf, closure }]
    }),
    variables: Array.from(variables).flatMap(([name, variable]) => {
      const closure = closureOf(closed, name)
      return closure === undefined ? [] : [{ variable, closure }]
    })
  }
}

const toSettings = (leaves: ReadonlyMap<string, Resolved>): Settings => {
  const settings = dictionary<Record<string, Value | undefined>>()
  const entries = new Map<string, Array<[string, Value]>>()
  leaves.forEach(({ value }, key) => {
    const owner = settingsByKey.has(key) ? undefined : owningKey(key)
    if (owner === undefined) return
    const known = entries.get(owner) ?? []
    known.push([key.slice(owner.length + 1), value ?? ""])
    entries.set(owner, known)
  })
  settingsByKey.forEach((setting, key) => {
    settings[key] =
      setting.kind.shape === "map"
        ? Object.fromEntries(entries.get(key) ?? [])
        : (leaves.get(key)?.value ?? setting.default)
  })
  return settings as Settings
}

/** An invalid value refuses execution only where it would have counted. */
const invalidValues = (
  leaves: ReadonlyMap<string, Resolved>,
  said: ReadonlyArray<Problem>
): Pick<Resolution, "problems" | "warnings"> => {
  const problems: Array<Problem> = []
  const warnings: Array<Problem> = []
  leaves.forEach(({ layers, winner }, key) => {
    for (const leaf of layers) {
      if (leaf.invalid === undefined || said.includes(leaf.invalid)) continue
      const { harmless, lenient, grows, variableWins } = settingsByKey.get(key) ?? {}
      // A shell's WEBHOOK_PORT or API_SERVER_PORT may be another program's. A platform that is started names it.
      if (leaf.source === "shell" && variableWins) continue
      const found = !harmless && !lenient && (leaf === winner || grows) ? problems : warnings
      found.push(leaf.invalid)
    }
  })
  return { problems, warnings }
}

/** A launcher may withhold the `.env`. That is safe only when the file cannot be where the backend is chosen. */
const envProblems = (env: SourceFile<Dotenv>, backendPinned: boolean): Pick<Resolution, "problems" | "warnings"> => {
  if (env.problem === undefined) return { problems: [], warnings: [] }
  if (env.state !== "unreadable" || !backendPinned) return { problems: [env.problem], warnings: [] }
  const message = "exists but cannot be read. Going on without it, since your administrator pins terminal.backend."
  return { problems: [], warnings: [{ file: env.path, message }] }
}

export const resolve = ({
  files,
  managed,
  environment,
  launch,
  auth = {},
  borrowedLogin,
  fetched
}: ResolveInput): Resolution => {
  const shell = shellVariables(environment, launch !== undefined)
  const own = fileVariables(files.env, "env", stackVariables(shell, managed.env.variables))
  const project = launch?.project === undefined ? new Map() : fileVariables(launch.project, "project", new Map())
  const managers = fetched === undefined ? [] : reportsOf(fetched, stackVariables(shell, own))
  const trusted = [...managers.map(({ weak }) => weak), shell, own, ...managers.map(({ strong }) => strong)]
  const references = {
    policy: stackVariables(...trusted, managed.env.variables),
    harmless: stackVariables(project, ...trusted, managed.env.variables)
  }
  const layers = [
    ...managers.map(({ source, weak }) => variableLayer(source, weak)),
    variableLayer("shell", shell),
    variableLayer("env", own),
    ...managers.map(({ source, strong }) => variableLayer(source, strong)),
    overrideLayer(launch?.overlay ?? []),
    yamlLayer("config", files.config.path, files.config.content, references),
    overrideLayer(launch?.flags ?? []),
    managed.env.layer,
    managed.config.layer
  ]
  const written = withVariablesFirst(
    withDockerFlags(layers.reduce<Array<Leaf>>((all, layer) => all.concat(layer.leaves), [])),
    launch !== undefined && files.config.problem === undefined
  )
  const stacked = markProviderKeys(references.harmless, written)
  const closed = closedOf(managed, written, stacked)
  const dropped = new Set(closed.leaves.map(({ leaf }) => leaf))
  const open = withoutLapsedMode(dropped.size === 0 ? written : written.filter((leaf) => !dropped.has(leaf)))
  const lacksPlugin = open.some(namesPluginBackend) && enabledPlugins(toSettings(merge(open))).length === 0
  const leaves = merge(lacksPlugin ? open.map(withoutPluginBackend) : open)
  const settings = toSettings(leaves)
  const variables = keepHome(stacked, [
    ...unlockingVariables(settings),
    ...Object.keys(settings["network.credentials"])
  ])
  // A stored token is guarded like a key that the config spells out.
  const withTokens = written.concat(
    tokensIn([auth, { token: borrowedLogin }]).map((value): Leaf => ({ key: "auth.api_key", source: "config", value }))
  )
  const literals = literalsOf(withTokens)
  const secrets = knownSecrets(variables, literals)
  const redact = makeRedactor(secrets)
  const invalid = invalidValues(leaves, managed.problems)
  const findings = [
    { problems: managed.problems, warnings: [] },
    { problems: files.config.problem === undefined ? [] : [files.config.problem], warnings: managed.warnings },
    envProblems(files.env, leaves.get("terminal.backend")?.winner.source === "managed"),
    { problems: [], warnings: [...dotenvWarnings(files.env), ...managers.flatMap(managerWarnings)] },
    ...layers.map(({ problems, warnings, slips }) => ({ problems, warnings: [...warnings, ...slips] })),
    invalid
  ]
  const gather = (kind: "problems" | "warnings"): Array<Problem> =>
    [...new Set(findings.flatMap((found) => found[kind]))].map(({ file, line, message }) => ({
      file,
      line,
      message: redact(message)
    }))
  return {
    leaves,
    settings,
    variables:
      closed.variables.length === 0
        ? variables
        : new Map([...variables].filter(([name]) => closureOf(managed.closed, name) === undefined)),
    managed,
    managers,
    closed,
    credentials: credentialsOf(auth),
    borrowedLogin: borrowedLogin === undefined ? undefined : Redacted.make(borrowedLogin),
    problems: gather("problems"),
    warnings: gather("warnings"),
    redact,
    settledLength: (text) => unfinishedSecretAt(text, secrets),
    holdsProviderKey: providerKeyFinder(variables, literals)
  }
}

export const isPinned = ({ leaves }: Resolution, key: string): boolean => leaves.get(key)?.winner.source === "managed"

/** Whether the user has no say in a key or a variable: it is pinned, or a pin has closed it. */
export const isFixed = ({ managed: { closed } }: Resolution, key: string): boolean =>
  closed.pinned.has(key) || closureOf(closed, key) !== undefined
