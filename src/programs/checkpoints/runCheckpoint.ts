/** The checkpoint that opens a whole agent's run, and what the run has changed by its end. */
import * as Effect from "effect/Effect"
import * as Runtime from "effect/Runtime"
import type { Checkpoint } from "../../domain/checkpoints/Checkpoint.js"
import { CheckpointFailed } from "../../domain/checkpoints/Checkpoint.js"
import type { CheckpointPolicy } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { PathChange } from "../../domain/checkpoints/describeUndo.js"
import { changesIn } from "../../domain/checkpoints/describeUndo.js"
import { listPaths } from "../../domain/checkpoints/words.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { Notices } from "../../services/Notices.js"

export interface RunStart {
  /** A directory of the host, in the project. */
  readonly directory: string
  readonly command: string
  /** The checkpoints of the run's commands must have the same, so that `hermes undo` finds this one. */
  readonly session: string
}

export interface RunCheckpoint {
  readonly checkpoint: Checkpoint
  /** What it lacks, as a sentence. Absent means that an undo takes the whole run back. */
  readonly gap: string | undefined
}

export const saveForRun = Effect.fnUntraced(function* (
  { directory, command, session }: RunStart,
  policy: CheckpointPolicy
): Effect.fn.Return<RunCheckpoint, CheckpointFailed, Checkpoints | SecretScope | Notices> {
  const [store, { progress }, runtime] = [yield* Checkpoints, yield* Notices, yield* Effect.runtime()]
  const project = yield* store.projectAt(directory, policy.surroundings)
  if (project === undefined) return yield* new CheckpointFailed({ reason: `${directory} is not in a project.` })
  const label = { kind: "run", command: yield* (yield* SecretScope).redact(command), session, project } as const
  const show = (share: number): void =>
    void Runtime.runFork(runtime)(progress(`Saving the project: ${Math.floor(100 * share)}%`))
  const checkpoint = yield* Effect.ensuring(store.saveProject(label, policy, show), progress(""))
  const skipped = yield* store.skippedBy(checkpoint)
  const gap = `The checkpoint lacks what is unreadable or over checkpoints.max_file_size_mb: ${listPaths(skipped, project)}.`
  return { checkpoint, gap: skipped.length === 0 ? undefined : gap }
})

/** Call it once the sandbox has ended, and given git's files back. */
export const finishRun = (
  checkpoint: Checkpoint,
  policy: CheckpointPolicy
): Effect.Effect<Array<PathChange>, CheckpointFailed, Checkpoints> =>
  Effect.flatMap(Checkpoints, ({ finish, compare }) =>
    Effect.all([finish(checkpoint), Effect.either(compare(checkpoint, [], policy))], { concurrency: 2 }).pipe(
      Effect.flatMap(([, found]) => found),
      Effect.map((found) => changesIn(found, checkpoint.project))
    )
  )
