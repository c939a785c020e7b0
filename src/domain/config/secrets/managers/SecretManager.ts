import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { printable } from "../../../text/printable.js"
import type { Resolution } from "../../resolve.js"
import type { Variable } from "../variables.js"
import { harmlessHostVariable, historyOf } from "../variables.js"

export type Entries = ReadonlyArray<readonly [name: string, value: string]>

/** One run of a manager's program. */
export interface Query {
  /** What messages call it. */
  readonly label: string
  readonly argv: ReadonlyArray<string>
  readonly environment: Readonly<Record<string, string>>
  readonly timeoutSeconds: number
  /** What to do when it fails. */
  readonly fix: string
  /** Whether its error output may be shown. An unknown program's may hold a secret. */
  readonly showsErrors: boolean
  /** On the left is what is wrong with the output. It quotes none of it. */
  readonly read: (output: string) => Either.Either<Entries, string>
}

export interface SecretManager {
  /** Whether the user names each variable, which outranks a manager that hands over all that it has. */
  readonly isMapped: boolean
  /** A file of variables in the profile that only this manager reads. */
  readonly envFile?: string
  /** On the left is a fault in the settings, with its fix. `fromFile` is what `envFile` holds. */
  queries(resolution: Resolution, fromFile: ReadonlyMap<string, string>): ReadonlyArray<Either.Either<Query, string>>
}

/** Set for a manager's program, so that a `hermes` which it starts does not start it again. */
export const insideManager = "HERMES_IN_SECRET_MANAGER"

export const noQuery = (fault: string): ReadonlyArray<Either.Either<Query, string>> => [Either.left(fault)]

/** Never a project's, which could point a manager at another server or program. */
export const variablesWhere = (
  { variables }: Resolution,
  isWanted: (name: string, variable: Variable) => boolean
): Record<string, string> =>
  Object.fromEntries(
    Array.from(variables).flatMap(([name, strongest]) => {
      const variable = historyOf(strongest).findLast(({ source }) => source !== "project")
      return variable !== undefined && isWanted(name, variable) ? [[name, Redacted.value(variable.value)]] : []
    })
  )

export const ownValue = (resolution: Resolution, wanted: string): string | undefined =>
  variablesWhere(resolution, (name) => name === wanted)[wanted]?.trim() || undefined

const ofTheMachine: RegExp = /^(XDG_\w+|DBUS_SESSION_BUS_ADDRESS|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR))$/i

/** What a vendor's program needs to find its files and its server, and the variables with its own prefix. */
export const vendorEnvironment = (resolution: Resolution, prefix: string): Record<string, string> => ({
  ...variablesWhere(
    resolution,
    (name) => harmlessHostVariable.test(name) || ofTheMachine.test(name) || name.startsWith(prefix)
  ),
  NO_COLOR: "1"
})

export type Ending =
  { readonly status: number; readonly stdout: string; readonly stderr: string } | { readonly failure: string }

const mostCharacters: number = 1024 * 1024

/** `redact` hides what the program was given. On the left is the cause with the fix. */
export const outcomeOf = (
  query: Query,
  ending: Ending,
  redact: (text: string) => string
): Either.Either<Entries, string> => {
  const failed = (cause: string): string => `${query.label} ${cause}, so its secrets are withheld. ${query.fix}`
  if ("failure" in ending) return Either.left(failed(ending.failure))
  if (ending.status !== 0) {
    const lines = query.showsErrors ? redact(ending.stderr).split("\n", 20) : []
    // `bws` puts `Error:` on a line of its own.
    const said = lines.map((line) => line.trim()).find((line) => !/^(error:?)?$/i.test(line))
    return Either.left(failed(`exited with ${ending.status}${said ? ` (${printable(said.slice(0, 200))})` : ""}`))
  }
  if (ending.stdout.length > mostCharacters) return Either.left(failed("printed more than the limit of 1 MiB"))
  return Either.mapBoth(query.read(ending.stdout), {
    onLeft: failed,
    onRight: (entries) => entries.filter(([, value]) => value.trim() !== "" && !value.includes("\0"))
  })
}
