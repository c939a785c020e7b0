/** Hermes Agent keeps these files in `pairing/` or in `platforms/pairing/`. Both are read, and a removal reaches both. */

import { createHash } from "node:crypto"
import * as fs from "node:fs"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { chatPlatformNamed, namesOf } from "../../domain/config/platformNames.js"
import { PairingFailed } from "../../domain/gateway/PairingFailed.js"
import type { PairingFiles, PairingStep } from "../../domain/gateway/pairing.js"
import { approvedIn } from "../../domain/gateway/pairing.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Pairings } from "../../services/gateway/Pairings.js"
import { attempt } from "../os/attempt.js"
import { readJsonObject } from "../os/jsonFile.js"
import { withLock } from "../os/lock.js"
import { makeDirectory } from "../os/makeDirectory.js"
import { randomHex } from "../os/random.js"
import { replaceFile, writeTarget, writing } from "../os/replaceFile.js"

type Part = keyof PairingFiles
type Json = PairingFiles[Part]

/** The order of writing. A kill between two leaves a user approved and still pending, and never neither. */
const parts: ReadonlyArray<Part> = ["approved", "pending", "limits", "declined"]

/** The one that is written comes first. */
const foldersOf = (profile: string): readonly [string, string] => {
  const [plain, nested] = [`${profile}/pairing`, `${profile}/platforms/pairing`]
  return fs.existsSync(nested) && !fs.existsSync(plain) ? [nested, plain] : [plain, nested]
}

const pathsOf = (profile: string, platform: string, part: Part): Array<string> => {
  const shared = part === "limits" ? "_rate_limits" : part === "declined" ? "_declined" : undefined
  const names = shared === undefined ? namesOf(platform).map((name) => `${name}-${part}`) : [shared]
  return foldersOf(profile).flatMap((folder) => names.map((name) => `${folder}/${name}.json`))
}

/** Each message looks for files that mostly are not there, and a failed `open` costs an exception. */
const isAbsent = (path: string): boolean =>
  attempt(() => fs.lstatSync(path, { throwIfNoEntry: false }) === undefined) === true

const read = (path: string): Effect.Effect<Json, PairingFailed> =>
  Effect.mapError(
    Effect.suspend(() => (isAbsent(path) ? Effect.succeed({}) : readJsonObject(path))),
    (cause) => {
      const fix = /permission/i.test(cause)
        ? "Give it back to the gateway's user with `chown`"
        : "Mend it, or move it away"
      return new PairingFailed({ path, reason: `${cause}. ${fix}.` })
    }
  )

const merged = (paths: ReadonlyArray<string>): Effect.Effect<Json, PairingFailed> =>
  Effect.map(Effect.forEach(paths, read), (all) => Object.fromEntries(all.reverse().flatMap(Object.entries)))

const save = (paths: ReadonlyArray<string>, json: Json): Effect.Effect<void, PairingFailed> =>
  Effect.gen(function* () {
    for (const [at, path] of paths.entries()) {
      const old = yield* read(path)
      const next = at === 0 ? json : Object.fromEntries(Object.entries(old).filter(([key]) => Object.hasOwn(json, key)))
      if (JSON.stringify(next) === JSON.stringify(old)) continue
      const target = yield* writeTarget(path)
      yield* replaceFile(target, `${JSON.stringify(next, undefined, 2)}\n`)
      yield* writing(target, () => fs.chmodSync(target, 0o600))
    }
  }).pipe(Effect.catchTag("WriteFailed", unwritable))

const unwritable = ({ path, reason }: { readonly path: string; readonly reason: string }): PairingFailed =>
  new PairingFailed({ path, reason: `${reason}. Check its owner and its disk.` })

const digest = (salt: string, code: string): string =>
  createHash("sha256").update(Buffer.from(salt, "hex")).update(code).digest("hex")

const change = <A>(profile: string, platform: string, step: PairingStep<A>): Effect.Effect<A, PairingFailed> =>
  Effect.gen(function* () {
    const attempt = Effect.gen(function* () {
      const files = yield* Effect.all(
        Object.fromEntries(parts.map((part) => [part, merged(pathsOf(profile, platform, part))]))
      )
      const now = (yield* Clock.currentTimeMillis) / 1000
      return step(files as unknown as PairingFiles, { platform, now, randomHex, digest })
    })
    // Most attempts change nothing, and those need no lock and create no folder.
    const [result, changed] = yield* attempt
    if (Object.keys(changed).length === 0) return result
    const [folder] = foldersOf(profile)
    yield* writing(folder, () => makeDirectory(folder, profile))
    const commit = Effect.gen(function* () {
      const [result, changed] = yield* attempt
      for (const part of parts) if (changed[part]) yield* save(pathsOf(profile, platform, part), changed[part])
      return result
    })
    return yield* withLock(`${folder}/_store`, Effect.uninterruptible(commit))
  }).pipe(Effect.catchTag("WriteFailed", unwritable))

const platformsIn = (folder: string): Effect.Effect<Array<string>, PairingFailed> =>
  writing(folder, () => (fs.existsSync(folder) ? fs.readdirSync(folder) : [])).pipe(
    Effect.map((names) => names.flatMap((name) => /^([a-z]\w*)-(?:approved|pending)\.json$/.exec(name)?.[1] ?? [])),
    Effect.mapError(unwritable)
  )

const inProfile = <A, E>(use: (directory: string) => Effect.Effect<A, E>): Effect.Effect<A, E, ProfileConfig> =>
  Effect.flatMap(ProfileConfig, ({ profile }) => use(profile.directory))

export const layer: Layer.Layer<Pairings> = Layer.succeed(Pairings, {
  platforms: inProfile((profile) =>
    Effect.map(Effect.forEach(foldersOf(profile), platformsIn), (found) =>
      [...new Set(found.flat().map((name) => chatPlatformNamed(name) ?? name))].sort()
    )
  ),
  approved: (platform) =>
    inProfile((profile) => Effect.map(merged(pathsOf(profile, platform, "approved")), approvedIn)),
  change: (platform, step) => inProfile((profile) => change(profile, platform, step))
})
