import { didYouMean } from "../text/closest.js"
import type { ConfigLayer, Leaf } from "./ConfigLayer.js"
import { misspelling, placeOf, variableLayer, yamlLayer } from "./ConfigLayer.js"
import type { ClosedKeys } from "./closedKeys.js"
import { closedKeysOf, keyNamed } from "./closedKeys.js"
import type { Problem } from "./files/Problem.js"
import type { ConfigFiles } from "./files/SourceFile.js"
import { misnamedFiles } from "./misnamed.js"
import type { Variables } from "./secrets/variables.js"
import { dotenvWarnings, fileVariables } from "./secrets/variables.js"
import { isVariableKey, owningKey, sections } from "./settings.js"
import { choosesSandbox, suggestVariable, wrappedKey } from "./suggest.js"

export interface ManagedLocation {
  readonly directory: string
  readonly exists: boolean
  /** The `enforce` marker: users cannot choose another directory, and nothing runs unrecorded. */
  readonly enforce: boolean
  /** The files in it. */
  readonly names?: ReadonlyArray<string>
  /** What was odd about finding the directory. */
  readonly warnings: ReadonlyArray<Problem>
}

/** What one managed file pins. */
interface Pins {
  readonly layer: ConfigLayer
  /** Whether the file had no problem when these were read. */
  readonly good: boolean
}

/** What the administrator pinned. It is made from the managed files alone, so nothing of a user's can alter it. */
export interface Managed extends ManagedLocation {
  readonly env: Pins & { readonly variables: Variables }
  readonly config: Pins
  readonly closed: ClosedKeys
  /** What is wrong with the files as they are now. While there is anything, nothing runs. */
  readonly problems: ReadonlyArray<Problem>
}

const faultsOf = (layer: ConfigLayer, ...others: ReadonlyArray<Problem | undefined>): Array<Problem> =>
  [...others, ...layer.problems, ...layer.slips, ...layer.leaves.map((leaf) => leaf.invalid)].filter(
    (problem) => problem !== undefined
  )

const whyNoKey = (entry: string): string | undefined => {
  const key = keyNamed(entry)
  if (sections.has(key) || owningKey(key) !== undefined) return undefined
  const variable = isVariableKey(key) ? suggestVariable(key) : undefined
  return variable === undefined ? misspelling(key) : `${key} is not a setting.${didYouMean(variable)}`
}

const whyIdle = ({ key, value }: Leaf): string | undefined => {
  if (isVariableKey(key)) return `config.yaml sets no variable. Move ${key} to the .env beside it.`
  if (owningKey(key) !== undefined) return undefined
  const meant = wrappedKey(key) ?? (choosesSandbox(key, value) ? "terminal.backend" : undefined)
  return meant === undefined ? undefined : `'${key}' is not a setting.${didYouMean(meant)}`
}

/** What only an administrator can get wrong in `config.yaml`. */
const idleLines = ({ leaves, slips }: ConfigLayer): Array<Problem> =>
  leaves.flatMap((leaf) => {
    const isSaid = slips.some(({ line }) => line === leaf.line)
    const messages = /^user_may_(not_)?set$/.test(leaf.key)
      ? [leaf.value ?? []].flat().flatMap((entry) => whyNoKey(String(entry)) ?? [])
      : isSaid
        ? []
        : [whyIdle(leaf) ?? []].flat()
    return messages.map((message) => ({ ...placeOf(leaf), message }))
  })

/** Its faults are the scope's `problems`. An invalid value stays, so that no weaker one is shown in its place. */
const withoutFaults = (layer: ConfigLayer): ConfigLayer => ({ ...layer, problems: [], slips: [] })

/** A file that turns malformed keeps the pins it had in `previous`. */
export const readManaged = (location: ManagedLocation, files: ConfigFiles, previous?: Managed): Managed => {
  const variables = fileVariables(files.env, "managed", new Map())
  const envLayer = variableLayer("managed", variables)
  const envFaults = faultsOf(envLayer, files.env.problem ?? files.env.content.skipped[0])
  const env =
    envFaults.length > 0 && previous?.env.good === true
      ? previous.env
      : { variables, layer: withoutFaults(envLayer), good: envFaults.length === 0 }

  const references = { policy: env.variables, harmless: env.variables }
  const configLayer = yamlLayer("managed", files.config.path, files.config.content, references)
  const configFaults = [...faultsOf(configLayer, files.config.problem), ...idleLines(configLayer)]
  const config =
    configFaults.length > 0 && previous?.config.good === true
      ? previous.config
      : { layer: withoutFaults(configLayer), good: configFaults.length === 0 }

  const problems = [...envFaults, ...configFaults, ...misnamedFiles(location.directory, location.names ?? [], true)]
  const closed = closedKeysOf([...env.layer.leaves, ...config.layer.leaves], env.variables.keys())
  const unused = dotenvWarnings(files.env).filter(({ line }) => !envFaults.some((fault) => fault.line === line))
  return { ...location, env, config, closed, problems, warnings: [...location.warnings, ...unused] }
}
