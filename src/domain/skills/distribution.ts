/** A profile that somebody publishes, as Hermes Agent's `distribution.yaml` describes it. */
import * as Either from "effect/Either"
import type { MapNode } from "../config/files/ConfigNode.js"
import { booleanOf, guessValue } from "../config/files/ConfigNode.js"
import { describeProblem } from "../config/files/Problem.js"
import { parseYaml } from "../config/files/parseYaml.js"
import { inProfile } from "../files/protectedPlaces.js"
import { isDotenv } from "../host/secretFiles.js"
import { plainPath, refusalOf } from "../sandbox/credentialPaths.js"
import type { PackageFailed } from "./errors.js"
import { packageFailed } from "./errors.js"
import { isPlainPath } from "./Package.js"
import { field, itemsOf, textOf } from "./Skill.js"

export const manifestName = "distribution.yaml"

export interface Manifest {
  readonly node: MapNode
  readonly name: string
  readonly version: string
  /** Empty means everything that it ships. */
  readonly owned: ReadonlyArray<string>
  /** The variables that the user must set. */
  readonly required: ReadonlyArray<string>
  /** These two are written on installing. */
  readonly source: string | undefined
  readonly installed: ReadonlyArray<string>
}

export const parseManifest = (text: string): Either.Either<Manifest, PackageFailed> =>
  Either.gen(function* () {
    const node = yield* Either.mapLeft(parseYaml(manifestName, text), (problem) =>
      packageFailed("invalid", describeProblem(problem))
    )
    const texts = (key: string): Array<string> => itemsOf(field(node, key)).flatMap((item) => textOf(item) ?? [])
    const name = textOf(field(node, "name"))
    if (name === undefined) return yield* Either.left(packageFailed("invalid", `${manifestName} has no \`name\`.`))
    return {
      node,
      name,
      version: textOf(field(node, "version")) ?? "0.1.0",
      owned: texts("distribution_owned").map(plainPath),
      required: itemsOf(field(node, "env_requires"))
        .filter((entry) => booleanOf(textOf(field(entry, "required")) ?? "") !== false)
        .flatMap((entry) => textOf(field(entry, "name") ?? entry) ?? []),
      source: textOf(field(node, "source")),
      installed: texts("installed_files")
    }
  })

/** As a disk that ignores case sees it. */
export const folded = (path: string): string => path.normalize("NFKC").toUpperCase().toLowerCase()

const isAmong = (path: string, places: ReadonlyArray<string>): boolean =>
  places.some((place) => place === "" || `${folded(path)}/`.startsWith(`${folded(place)}/`))

const userData: ReadonlyArray<string> = `memories plans workspace home local cache checkpoints profiles active_profile
  gateway.pid gateway_state.json processes.json shell-hooks-allowlist.json .hermes_history`.split(/\s+/)

/** Secrets, the user's data, and records of the user's consent. No manifest can claim these. */
export const isUsersOwn = (path: string): boolean =>
  path !== "config.yaml" &&
  !/^\.env\.(template|example)$/i.test(path) &&
  (refusalOf(folded(path)) !== undefined ||
    isDotenv(path) ||
    isAmong(path, [...userData, ...inProfile.secret, ...inProfile.caches]))

export const claims = ({ owned }: Manifest, path: string): boolean => owned.length === 0 || isAmong(path, owned)

/** A manifest that cannot be read owns it, so breaking the manifest lifts no block. */
export const ownsSoul = (manifestText: string): boolean =>
  Either.match(parseManifest(manifestText), { onLeft: () => true, onRight: (manifest) => claims(manifest, "SOUL.md") })

/** What an earlier version installed and this one does not have. */
export const staleFiles = (earlier: Manifest, shipped: ReadonlyArray<string>): Array<string> => {
  const kept = new Set([...shipped, manifestName].map(folded))
  return earlier.installed.filter((path) => isPlainPath(path) && !isUsersOwn(path) && !kept.has(folded(path)))
}

/** The manifest with these keys set. JSON values are YAML too. */
export const manifestText = ({ node }: Manifest, changes: Readonly<Record<string, unknown>>): string =>
  Object.entries({ ...(guessValue(node) as object), ...changes })
    .filter(([key]) => /^\w+$/.test(key))
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
    .join("")
