import { statSync } from "node:fs"
import * as Effect from "effect/Effect"
import type { ConfigFiles, FileRead, Format, SourceFile } from "../../domain/config/files/SourceFile.js"
import { dotenvFormat, toSourceFile, yamlFormat } from "../../domain/config/files/SourceFile.js"
import { filesOf } from "../../domain/host/Profile.js"
import { readFile } from "../os/readFile.js"
import { codeOf } from "../os/systemError.js"
import { pause } from "../os/within.js"

const stillMillis = 250
const patienceMillis = 5000

interface Sighting {
  readonly signature: string
  /** Absent when there is no file to carry a time. */
  readonly changedAt: number | undefined
}

const look = (path: string): Sighting => {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats === undefined) return { signature: "absent", changedAt: undefined }
    return {
      signature: `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs} ${stats.mode}`,
      changedAt: Math.floor(stats.ctimeMs)
    }
  } catch (error) {
    return { signature: codeOf(error) ?? "error", changedAt: undefined }
  }
}

/**
 * Makes a reader that looks at the file each time and parses it again when it has changed. A change made while the
 * process runs counts once the file has been still for 250 ms, so a half-saved file is never taken for the policy.
 * The reader returns the same object for as long as nothing changes.
 */
export const watchFile = <A>(format: Format<A>, path: string, startedAt: number): Effect.Effect<SourceFile<A>> => {
  let last: { readonly signature: string; readonly file: SourceFile<A> } | undefined
  let lastGood: A | undefined

  const take = (signature: string, read: FileRead): SourceFile<A> => {
    const file = toSourceFile(format, path, read, lastGood)
    if (file.problem === undefined) lastGood = file.content
    last = { signature, file }
    return file
  }

  const stillFor = ({ changedAt }: Sighting): number => {
    const predatesUs = last === undefined && (changedAt === undefined || changedAt <= startedAt)
    return predatesUs ? stillMillis : changedAt === undefined ? 0 : Math.max(0, Date.now() - changedAt)
  }

  const settle = (seen: Sighting, deadline: number): Effect.Effect<SourceFile<A>> =>
    Effect.gen(function* () {
      const wait = stillMillis - stillFor(seen)
      if (wait > 0) yield* pause(wait)
      const read = readFile(path)
      const now = look(path)
      if (now.signature === last?.signature) return last.file
      if (now.signature === seen.signature) return take(now.signature, read)
      if (Date.now() < deadline) return yield* settle(now, deadline)
      return take("restless", { state: "unreadable", cause: "it keeps changing" })
    })

  return Effect.suspend(() => {
    const seen = look(path)
    return seen.signature === last?.signature ? Effect.succeed(last.file) : settle(seen, Date.now() + patienceMillis)
  })
}

export const watchConfigFiles = (directory: string, startedAt: number): Effect.Effect<ConfigFiles> => {
  const paths = filesOf(directory)
  const config = watchFile(yamlFormat, paths.config, startedAt)
  const env = watchFile(dotenvFormat, paths.env, startedAt)
  return Effect.zipWith(config, env, (config, env) => ({ config, env }))
}

/** Remembers the last result, for as long as each argument is the same object as before. */
export const whileUnchanged = <Args extends ReadonlyArray<unknown>, A>(
  compute: (...args: Args) => A
): ((...args: Args) => A) => {
  let last: { readonly args: Args; readonly value: A } | undefined
  return (...args) => {
    if (last === undefined || last.args.some((arg, index) => arg !== args[index]))
      last = { args, value: compute(...args) }
    return last.value
  }
}
