import type { ConfigLayer } from "./ConfigLayer.js"
import { variableLayer, yamlLayer } from "./ConfigLayer.js"
import type { Problem } from "./files/Problem.js"
import type { ConfigFiles } from "./files/SourceFile.js"
import type { Variables } from "./secrets/variables.js"
import { dotenvWarnings, fileVariables } from "./secrets/variables.js"

export interface ManagedLocation {
  readonly directory: string
  readonly exists: boolean
  /** The `enforce` marker: a malformed managed file refuses execution instead of being ignored. */
  readonly enforce: boolean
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
  /** What is wrong with the files as they are now. */
  readonly problems: ReadonlyArray<Problem>
}

const faultsOf = (layer: ConfigLayer, ...others: ReadonlyArray<Problem | undefined>): Array<Problem> =>
  [...others, ...layer.problems, ...layer.leaves.map((leaf) => leaf.invalid)].filter((problem) => problem !== undefined)

/** An invalid value pins nothing. An invalid backend stays, and refuses execution: ignoring it would mean `local`. */
const validPart = (layer: ConfigLayer): ConfigLayer => ({
  ...layer,
  problems: [],
  leaves: layer.leaves.filter((leaf) => leaf.invalid === undefined || leaf.key === "terminal.backend")
})

/** A file that turns malformed keeps the pins it had in `previous`. */
export const readManaged = (location: ManagedLocation, files: ConfigFiles, previous?: Managed): Managed => {
  const variables = fileVariables(files.env, "managed", new Map())
  const envLayer = variableLayer("managed", variables)
  const envFaults = faultsOf(envLayer, files.env.problem ?? files.env.content.skipped[0])
  const env =
    envFaults.length > 0 && previous?.env.good === true
      ? previous.env
      : { variables, layer: validPart(envLayer), good: envFaults.length === 0 }

  const references = { policy: env.variables, harmless: env.variables }
  const configLayer = yamlLayer("managed", files.config.path, files.config.content, references)
  const configFaults = faultsOf(configLayer, files.config.problem)
  const config =
    configFaults.length > 0 && previous?.config.good === true
      ? previous.config
      : { layer: validPart(configLayer), good: configFaults.length === 0 }

  const problems = [...envFaults, ...configFaults]
  const unused = dotenvWarnings(files.env).filter(({ line }) => !envFaults.some((fault) => fault.line === line))
  return { ...location, env, config, problems, warnings: [...location.warnings, ...unused] }
}
