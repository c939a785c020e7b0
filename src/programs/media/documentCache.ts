import * as Effect from "effect/Effect"
import { landmarksOf } from "../../domain/files/protectedPlaces.js"
import type { Found } from "../../domain/files/Survey.js"
import { safeName } from "../../domain/media/safeName.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { CacheBounds, Content } from "../../services/files/Disk.js"
import { HostDisk } from "../../services/files/Disk.js"
import type { FileEffect, FileError } from "../files/FileSystem.js"

const bounds: CacheBounds = { ageSeconds: 24 * 3600, bytes: 1024 ** 3 }

/** A name that no other file has, as Hermes Agent makes them. */
export const uniqueName = (prefix: "remote" | "doc", name: string): string =>
  `${prefix}_${crypto.randomUUID().slice(-12)}_${safeName(name)}`

/** Keeps a private copy in the profile's `cache/documents/`, and gives its path. */
export const keepInCache = ({ files }: TerminalPolicy, name: string, content: Content<FileError>): FileEffect<string> =>
  Effect.gen(function* () {
    const host = yield* HostDisk
    const directory = `${files.profile}/cache/documents`
    const { found } = yield* host.survey([`${directory}/${name}`], landmarksOf(files))
    yield* host.write(found[0] as Found, { ...content, mode: 0o600 })
    yield* host.trim(directory, bounds)
    return `${directory}/${name}`
  })
