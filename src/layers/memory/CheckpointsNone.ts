import * as Effect from "effect/Effect"
import { CheckpointFailed } from "../../domain/checkpoints/Checkpoint.js"
import type { Checkpoints } from "../../services/checkpoints/Checkpoints.js"

const refused = (): Effect.Effect<never, CheckpointFailed> =>
  new CheckpointFailed({ reason: "A profile in memory has no checkpoints." })

/** For a profile with no disk. Every target is unknown, so every finding asks. */
export const checkpointsNone: Checkpoints["Type"] = {
  directory: "",
  projectAt: () => Effect.succeed(undefined),
  exists: () => Effect.succeed(false),
  placeOf: Effect.succeed,
  begin: () => Effect.succeed(undefined),
  beginOnce: () => Effect.succeed(Effect.succeed(undefined)),
  survey: ({ targets }) => Effect.succeed(targets.map(() => ({ lost: [], gap: "" }))),
  checkRoom: refused,
  save: refused,
  saveProject: refused,
  finish: () => Effect.void,
  list: Effect.succeed([]),
  skippedBy: refused,
  lacks: refused,
  compare: refused,
  readSaved: refused,
  readCurrent: refused,
  restore: refused,
  usedBytes: Effect.succeed(0),
  prune: refused,
  clear: Effect.suspend(refused)
}
