import * as fs from "node:fs"
import { dirname } from "node:path"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { WriteFailed } from "../../domain/config/errors.js"
import type { Profile } from "../../domain/host/Profile.js"
import { defaultProfile, ProfileNotFound, ProfileRefused, profileAt, profileName } from "../../domain/host/Profile.js"
import { closest } from "../../domain/text/closest.js"
import { decodeText, isUndecoded } from "../../domain/text/encoding.js"
import type { ProfileServices, Profiles } from "../../services/profile/Profiles.js"
import { newDraft } from "../os/drafts.js"
import { withLock } from "../os/lock.js"
import { readFile } from "../os/readFile.js"
import { replaceFile, writeTarget, writing } from "../os/replaceFile.js"
import type { ProcessServices } from "./profileServices.js"
import { profileServices } from "./profileServices.js"

const copiedFiles: ReadonlyArray<string> = ["config.yaml", ".env", "SOUL.md"]

/** What Hermes Agent's `profile use` writes. If it cannot be read, no profile is a safe guess. */
const readActive = (file: string): string => {
  const read = readFile(file)
  if (read.state === "absent") return defaultProfile
  if (read.state !== "read") return `(cannot read ${file})`
  const decoded = decodeText(read.bytes)
  return isUndecoded(decoded, decoded.text)
    ? `(save ${file} as UTF-8)`
    : decoded.text.trim().toLowerCase() || defaultProfile
}

/** A directory that we may not look into counts, so that it fails as unreadable and not as missing. */
const exists = ({ name, directory }: Profile): boolean => {
  try {
    return name === defaultProfile || fs.statSync(directory, { throwIfNoEntry: false })?.isDirectory() === true
  } catch {
    return true
  }
}

const listProfiles = (root: string): Effect.Effect<Array<Profile>> =>
  Effect.try(() => fs.readdirSync(`${root}/profiles`)).pipe(
    Effect.orElseSucceed((): Array<string> => []),
    Effect.map((names) => names.filter((name) => name !== defaultProfile && profileName(name) === name).sort()),
    Effect.map((names) => [defaultProfile, ...names].map((name) => profileAt(root, name)).filter(exists))
  )

const readCopies = ({ directory }: Profile): Array<readonly [string, Uint8Array]> =>
  copiedFiles.flatMap((name) => {
    const read = readFile(`${directory}/${name}`)
    if (read.state === "absent") return []
    if (read.state === "read") return [[name, read.bytes] as const]
    throw new Error(`${directory}/${name} cannot be copied (${read.state === "oversize" ? "over 4 MiB" : read.cause})`)
  })

/** The profile appears whole or not at all. */
const createProfile = (profile: Profile, copyOf: Profile | undefined): Effect.Effect<void, WriteFailed> =>
  writing(profile.directory, () => {
    const copies = copyOf === undefined ? [] : readCopies(copyOf)
    const draft = newDraft(`${dirname(profile.directory)}/.new`)
    try {
      fs.mkdirSync(`${draft}/home`, { recursive: true, mode: 0o700 })
      fs.writeFileSync(`${draft}/.env`, "# This profile's secrets, as NAME=value lines.\n", { mode: 0o600 })
      for (const [name, bytes] of copies) fs.writeFileSync(`${draft}/${name}`, bytes, { mode: 0o600 })
      fs.renameSync(draft, profile.directory)
    } finally {
      fs.rmSync(draft, { recursive: true, force: true })
    }
  })

/** It first leaves its name, so that a removal that fails halfway cannot leave a profile without its policy. */
const removeProfile = ({ directory }: Profile): Effect.Effect<void, WriteFailed> => {
  const trash = newDraft(`${dirname(directory)}/.removed`)
  return Effect.andThen(
    writing(directory, () => fs.renameSync(directory, trash)),
    writing(trash, () => fs.rmSync(trash, { recursive: true, force: true }))
  )
}

export const make = (shared: ProcessServices): Profiles["Type"] => {
  const { root } = shared.launch.host
  const activeFile = `${root}/active_profile`
  const asked = shared.launch.profile ?? readActive(activeFile)
  const launchProfile = profileName(asked) ?? asked
  const entered = new Map<string, Context.Context<ProfileServices>>()

  const find = (text: string): Effect.Effect<Profile, ProfileNotFound> =>
    Effect.suspend(() => {
      const name = profileName(text)
      if (name !== undefined && exists(profileAt(root, name))) return Effect.succeed(profileAt(root, name))
      return Effect.flatMap(listProfiles(root), (profiles) => {
        const names = profiles.map((profile) => profile.name)
        return new ProfileNotFound({ profile: text, suggestion: closest(text, names) })
      })
    })

  const use = ({ name }: Profile): Effect.Effect<void, WriteFailed> =>
    name === defaultProfile
      ? writing(activeFile, () => fs.rmSync(activeFile, { force: true }))
      : Effect.flatMap(writeTarget(activeFile), (target) => replaceFile(target, `${name}\n`))

  return {
    launchProfile,
    active: Effect.sync(() => readActive(activeFile)),
    list: listProfiles(root),
    find,
    use,
    enter: (name) =>
      Effect.map(find(name), (profile) => {
        const services = entered.get(profile.name) ?? profileServices(profile, profile.name === launchProfile, shared)
        entered.set(profile.name, services)
        return services
      }),
    create: (text, copyOf) =>
      Effect.gen(function* () {
        const name = profileName(text)
        if (name === undefined) return yield* new ProfileRefused({ profile: text, reason: "invalid name" })
        const profile = profileAt(root, name)
        const create = Effect.suspend(
          (): Effect.Effect<void, ProfileRefused | WriteFailed> =>
            exists(profile) ? new ProfileRefused({ profile: name, reason: "exists" }) : createProfile(profile, copyOf)
        )
        yield* withLock(yield* writeTarget(`${root}/profiles/.${name}`), create)
        return profile
      }),
    remove: (profile) =>
      Effect.gen(function* () {
        if (profile.name === defaultProfile)
          return yield* new ProfileRefused({ profile: profile.name, reason: "is default" })
        if (readActive(activeFile) === profile.name) yield* use(profileAt(root, defaultProfile))
        entered.delete(profile.name)
        return yield* removeProfile(profile)
      })
  }
}
