/** What follows a sandbox's work in a project, in its own process or in the one that cleans up after it. */
import * as Effect from "effect/Effect"
import { withLock } from "../../os/lock.js"
import { causeOf } from "../../os/systemError.js"
import { pause } from "../../os/within.js"
import type { GitCopy } from "./GitCopy.js"
import type { Hold } from "./holds.js"
import { removeLinks, walkLogs } from "./logLinks.js"
import { restoreWatched, reviewRepositories } from "./review.js"
import type { Synced } from "./syncGit.js"
import { syncGit } from "./syncGit.js"

type Turn = Parameters<typeof syncGit>[1]

/** A fault is a note. The copy keeps the change, and the next turn tries again. */
export const syncOnce = (copy: GitCopy, turn: Turn): Effect.Effect<Synced> =>
  withLock(`${copy.store}/sync`, Effect.try({ try: () => syncGit(copy, turn), catch: (error) => error })).pipe(
    Effect.catchAll((error) =>
      Effect.succeed({
        isComplete: true,
        notes: [
          `${copy.directory} and the sandbox's copy in ${copy.store} could not be brought up to date (${causeOf(error)}). Make both yours and writable.`
        ]
      })
    )
  )

const patientTries = 10

/** Waits a moment for a git that holds a lock. */
export const syncPatiently = (copy: GitCopy, turn: Turn): Effect.Effect<Synced> =>
  Effect.gen(function* () {
    const notes: Array<string> = []
    for (let tries = 1; ; tries++) {
      const { isComplete, notes: more } = yield* syncOnce(copy, turn)
      notes.push(...more)
      if (isComplete || tries === patientTries) return { notes, isComplete }
      yield* pause(20)
    }
  })

/** Gives what the user should be told. */
export const finishWork = ({ work }: Hold): Effect.Effect<ReadonlyArray<string>> =>
  Effect.gen(function* () {
    if (work === undefined) return []
    const { watched, logs, logLinks } = work.baseline
    const notes = [
      ...restoreWatched(watched),
      ...removeLinks(walkLogs(logs), logLinks),
      ...reviewRepositories(work.baseline)
    ]
    for (const copy of work.copies) {
      const synced = yield* syncPatiently(copy, "final")
      notes.push(...synced.notes)
      if (!synced.isComplete)
        notes.push(
          `A lock file in ${copy.directory} holds back a change of the sandbox's. The next command tries again.`
        )
    }
    return notes
  })
