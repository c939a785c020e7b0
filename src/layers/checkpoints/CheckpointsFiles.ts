/** A profile's checkpoints, in `checkpoints/saved/`. The folder around it is also Hermes Agent's, whose files we leave alone. */
import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import type { Checkpoint } from "../../domain/checkpoints/Checkpoint.js"
import { CheckpointFailed, isWhole } from "../../domain/checkpoints/Checkpoint.js"
import type { Surroundings } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { SessionStart } from "../../domain/checkpoints/Survey.js"
import type { Host } from "../../domain/host/Host.js"
import type { Profile } from "../../domain/host/Profile.js"
import { isInside } from "../../domain/text/paths.js"
import type { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { attempt } from "../os/attempt.js"
import { withLongLock } from "../os/lock.js"
import { makeDirectory } from "../os/makeDirectory.js"
import { causeOf } from "../os/systemError.js"
import { pause } from "../os/within.js"
import type { Store } from "./Store.js"

type Operations = typeof import("./operations.js")

type Stored<A> = Effect.Effect<A, CheckpointFailed>

/** Where a guarded session has been, each with the file that holds what was there. */
type Visits = ReadonlyArray<{ readonly directory: string; readonly hasProject: boolean }>

const readJson = <A>(path: string): A | undefined => attempt((): A => JSON.parse(fs.readFileSync(path, "utf8")))

const failed = (error: unknown): CheckpointFailed => {
  const { path, syscall } = error as NodeJS.ErrnoException
  const reason = causeOf(error)
  return new CheckpointFailed({ reason: syscall === undefined ? reason : `${path ?? "The store"}: ${reason}.` })
}

export const make = (profile: Profile, host: Host): Checkpoints["Type"] => {
  const directory = `${profile.directory}/checkpoints/saved`
  const use = <A>(operation: (operations: Operations, store: Store) => A | Promise<A>): Stored<A> =>
    Effect.tryPromise({
      try: () => import("./operations.js").then((loaded) => operation(loaded, new loaded.Store(directory, host.home))),
      catch: failed
    })
  /** Only the default profile is made by its first use. */
  const create = (path: string): void => {
    makeDirectory(path, profile.directory === host.root ? dirname(host.root) : profile.directory)
  }
  /** An operation cannot be stopped halfway, so the lock stays until it has ended. */
  const write = <A>(operation: (operations: Operations, store: Store) => A | Promise<A>): Stored<A> =>
    Effect.try({ try: () => create(directory), catch: failed }).pipe(
      Effect.andThen(withLongLock(`${directory}/store`, Effect.uninterruptible(use(operation)))),
      Effect.catchTag("WriteFailed", ({ message }) => new CheckpointFailed({ reason: message }))
    )
  const ifAny = <A>(effect: Stored<A>, none: A): Stored<A> =>
    Effect.suspend(() => (fs.existsSync(directory) ? effect : Effect.succeed(none)))

  const beginOnce = (
    session: string,
    cwd: string,
    surroundings: Surroundings
  ): Effect.Effect<Effect.Effect<SessionStart | undefined>> =>
    Effect.suspend(() => {
      const folder = `sessions/${Buffer.from(session).toString("base64url")}`
      const visits = readJson<Visits>(`${directory}/${folder}/visits.json`) ?? []
      const startAt = (at: number): Effect.Effect<SessionStart | undefined> =>
        Effect.sync(() => readJson(`${directory}/${folder}/${at}.json`))
      const known = visits.findIndex((each) =>
        each.hasProject ? isInside(cwd, each.directory) : cwd === each.directory
      )
      if (known >= 0) return Effect.succeed(startAt(known))
      return use(async ({ begin, projectAt, forgetOldSessions }, store) => {
        create(`${directory}/${folder}`)
        // The same project under another of its folders keeps its start.
        const project = projectAt(cwd, surroundings)
        const earlier = visits.map((_, at) => store.readJson<SessionStart>(`${folder}/${at}.json`))
        const start = earlier.find((each) => each?.project === project) ?? (await begin(cwd, surroundings))
        store.writeJson(`${folder}/${visits.length}.json`, start)
        store.writeJson(`${folder}/visits.json`, [...visits, { directory: cwd, hasProject: project !== undefined }])
        forgetOldSessions(store)
        return Effect.succeed(start)
      }).pipe(Effect.orElseSucceed(() => Effect.succeed(undefined)))
    })

  /** The pause lets the file system's clock pass the end, so that the next change is seen to come after it. */
  const finish = (checkpoint: Checkpoint): Effect.Effect<void> =>
    Effect.suspend(() => {
      const ended = Date.now() + 1
      const note = use(
        (_, store) => store.readJson(`records/${checkpoint.id}.json`) && store.write({ ...checkpoint, ended })
      )
      return Effect.andThen(Effect.ignore(note), () => pause(Math.max(0, ended + 10 - Date.now())))
    })

  const nothing = { removed: 0, freed: 0 }
  return {
    directory,
    projectAt: (start, surroundings) =>
      Effect.orElseSucceed(
        use(({ projectAt }) => projectAt(start, surroundings)),
        () => undefined
      ),
    exists: (path) => Effect.sync(() => attempt(() => fs.lstatSync(path, { throwIfNoEntry: false })) !== undefined),
    placeOf: (path) => use(({ nearest }) => nearest(path)),
    begin: (start, surroundings) =>
      Effect.orElseSucceed(
        use(({ begin }) => begin(start, surroundings)),
        () => undefined
      ),
    beginOnce,
    survey: (request) => use(({ survey }) => survey(request)),
    checkRoom: (contents, limits) => use(({ checkRoom }, store) => checkRoom(store, contents, limits)),
    save: (label, contents, limits) => write(({ save }, store) => save(store, label, contents, limits)),
    skippedBy: (checkpoint) => use((_, store) => store.contentsOf(checkpoint).skipped),
    saveProject: (label, policy, onProgress) =>
      write(({ saveProject }, store) => saveProject(store, label, policy, onProgress)),
    finish,
    list: use((_, store) => store.list()),
    lacks: (checkpoint, paths) =>
      use((_, store) => {
        if (isWhole(checkpoint)) return paths.filter((path) => !isInside(path, checkpoint.project))
        const { entries } = store.contentsOf(checkpoint)
        return paths.filter((path) => !entries.some((entry) => isInside(entry.path, path)))
      }),
    compare: (checkpoint, later, policy) => use(({ compare }, store) => compare(store, checkpoint, later, policy)),
    readSaved: ({ content = "" }) => use((_, store) => store.objects.read(content)),
    readCurrent: ({ path }) =>
      use(({ readThrough }) => {
        const chunks: Array<Buffer> = []
        readThrough(path, (chunk) => chunks.push(Buffer.from(chunk)))
        return Buffer.concat(chunks)
      }),
    restore: (label, comparison, limits) =>
      Effect.tap(
        write(({ restore }, store) => restore(store, label, comparison, limits)),
        finish
      ),
    usedBytes: use((_, store) => store.usage.bytes),
    prune: (limits) =>
      ifAny(
        write(({ prune }, store) => prune(store, limits)),
        nothing
      ),
    clear: ifAny(
      write(({ clear }, store) => clear(store)),
      nothing
    )
  }
}
