/** Installing and updating a distribution. Each gives a plan, which changes nothing until it is applied. */
import * as Effect from "effect/Effect"
import type { WriteFailed } from "../../domain/config/errors.js"
import { describeProblem } from "../../domain/config/files/Problem.js"
import { yamlFormat } from "../../domain/config/files/SourceFile.js"
import type { FileFailed } from "../../domain/files/errors.js"
import type { Profile } from "../../domain/host/Profile.js"
import { ProfileRefused, profileAt, profileName } from "../../domain/host/Profile.js"
import type { Manifest } from "../../domain/skills/distribution.js"
import {
  claims,
  folded,
  isUsersOwn,
  manifestName,
  manifestText,
  parseManifest,
  staleFiles
} from "../../domain/skills/distribution.js"
import type { PackageFailed } from "../../domain/skills/errors.js"
import { packageFailed } from "../../domain/skills/errors.js"
import type { PackageFile } from "../../domain/skills/Package.js"
import { copyRefusal } from "../../domain/skills/Package.js"
import { decodeText } from "../../domain/text/encoding.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { Packages } from "../../services/skills/Packages.js"
import type { HostTextServices } from "../files/hostTexts.js"
import { hostText, hostTexts } from "../files/hostTexts.js"

interface Distribution {
  readonly origin: string
  readonly manifest: Manifest
  readonly files: ReadonlyArray<PackageFile>
  /** What it ships that only a user may own. */
  readonly withheld: ReadonlyArray<string>
}

export interface Plan extends Distribution {
  readonly profile: Profile
  /** The user's copies of these stay. */
  readonly kept: ReadonlyArray<string>
  readonly deleted: ReadonlyArray<string>
  readonly apply: Effect.Effect<void, WriteFailed>
}

/** A distribution gives the first version of these, and the user then makes them their own. */
const tuned: ReadonlyArray<string> = ["config.yaml", "cron/jobs.json"]

const textFile = (path: string, text: string): PackageFile => ({
  path,
  bytes: new TextEncoder().encode(text),
  isExecutable: false
})

export const textIn = ({ bytes }: PackageFile): string => decodeText(bytes).text

const fetch = (source: string): Effect.Effect<Distribution, PackageFailed, Packages> =>
  Effect.gen(function* () {
    const { origin, entries, read } = yield* (yield* Packages).open(source)
    const readPlain: typeof read = (some) => copyRefusal(some) ?? read(some)
    const [head] = yield* readPlain(entries.filter(({ path }) => path === manifestName))
    if (head === undefined)
      return yield* packageFailed("invalid", `${origin} has no ${manifestName}, so it is not a distribution.`)
    const manifest = yield* parseManifest(textIn(head))
    const claimed = entries.filter(({ path }) => folded(path) !== manifestName && claims(manifest, path))
    const files = yield* readPlain(claimed.filter(({ path }) => !isUsersOwn(path)))
    const config = files.find(({ path }) => path === "config.yaml")
    const problem = config && yamlFormat.parse(config.path, decodeText(config.bytes)).problem
    if (problem !== undefined) return yield* packageFailed("invalid", describeProblem(problem))
    const hasTemplate = files.some(({ path }) => path === ".env.template")
    return {
      origin,
      manifest,
      files: files
        .filter(({ path }) => !hasTemplate || folded(path) !== ".env.example")
        .map((file) => (file.path === ".env.template" ? { ...file, path: ".env.EXAMPLE" } : file)),
      withheld: claimed.map(({ path }) => path).filter(isUsersOwn)
    }
  }).pipe(Effect.scoped)

const record = ({ manifest, origin, files }: Distribution, name: string, more: object = {}): PackageFile =>
  textFile(
    manifestName,
    manifestText(manifest, {
      name,
      source: origin,
      installed_at: new Date().toISOString(),
      installed_files: files.map(({ path }) => path),
      ...more
    })
  )

export const planInstall = Effect.fnUntraced(function* (
  source: string,
  wantedName: string | undefined
): Effect.fn.Return<Plan, PackageFailed | ProfileRefused, Packages | Profiles | Launch> {
  const distribution = yield* fetch(source)
  const wanted = wantedName ?? distribution.manifest.name
  const name = profileName(wanted)
  if (name === undefined) return yield* new ProfileRefused({ profile: wanted, reason: "invalid name" })
  if (yield* Effect.isSuccess((yield* Profiles).find(name)))
    return yield* packageFailed(
      "conflict",
      `Profile '${name}' already exists. Choose another name with --name, or use \`hermes profile update\`.`
    )
  const profile = profileAt((yield* Launch).host.root, name)
  const ours = [record(distribution, name), textFile(".env", "# This profile's secrets, as NAME=value lines.\n")]
  const apply = (yield* Packages).create(profile.directory, [...distribution.files, ...ours], ["home"])
  return { ...distribution, profile, kept: [], deleted: [], apply }
})

/** For the current profile. */
export const planUpdate = Effect.fnUntraced(function* (
  replacesConfig: boolean
): Effect.fn.Return<Plan, PackageFailed | FileFailed, Packages | HostTextServices> {
  const { profile } = yield* ProfileConfig
  const stored = yield* hostText(`${profile.directory}/${manifestName}`)
  const earlier = stored.kind === "missing" ? undefined : yield* parseManifest(yield* stored.read())
  if (earlier?.source === undefined)
    return yield* packageFailed(
      "invalid",
      `Profile '${profile.name}' was not installed from a distribution, so it has no source.`
    )
  const distribution = yield* fetch(earlier.source)
  const shipped = distribution.files.map(({ path }) => path)
  const found = yield* hostTexts(tuned.map((path) => `${profile.directory}/${path}`))
  const kept = tuned.filter((_, at) => !replacesConfig && found[at]?.kind !== "missing")
  const files = distribution.files.filter(({ path }) => !kept.includes(folded(path)))
  const deleted = staleFiles(earlier, [...shipped, ...tuned])
  // A SOUL.md that the distribution may have brought does not become the user's own by being disowned.
  const keepsSoul =
    claims(earlier, "SOUL.md") && !claims(distribution.manifest, "SOUL.md") && !deleted.includes("SOUL.md")
  const owned = keepsSoul ? { distribution_owned: [...distribution.manifest.owned, "SOUL.md"] } : {}
  // The manifest goes first, so that a new SOUL.md is never there without it.
  const apply = (yield* Packages).change(
    profile.directory,
    [record(distribution, profile.name, owned), ...files],
    deleted
  )
  return { ...distribution, files, profile, kept: kept.filter((path) => shipped.includes(path)), deleted, apply }
})
