import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Checkpoint, CheckpointFailed, Contents, Entry, Label } from "../../domain/checkpoints/Checkpoint.js"
import type { CheckpointPolicy, Limits, Surroundings, View } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { Comparison } from "../../domain/checkpoints/Comparison.js"
import type { Found, SessionStart } from "../../domain/checkpoints/Survey.js"
import type { Target } from "../../domain/shell/targets/Target.js"

type Stored<A> = Effect.Effect<A, CheckpointFailed>

export interface SurveyRequest {
  /** By the host's paths. */
  readonly targets: ReadonlyArray<Target>
  readonly project: string | undefined
  readonly surroundings: Surroundings
  readonly view: Pick<View, "isSandboxed" | "followsLinks">
}

/** Takes the share of the work that is done, from 0 to 1. */
export type OnProgress = (share: number) => void

export interface Pruned {
  readonly removed: number
  readonly freed: number
}

/** One profile's saved files, and the look at the host's disk that they need. It decides nothing, and runs no command. */
export class Checkpoints extends Context.Tag("hermes/Checkpoints")<
  Checkpoints,
  {
    readonly directory: string
    /** The repository around a directory, or else the directory, by its real path. A home or a system's folder has none. */
    readonly projectAt: (directory: string, surroundings: Surroundings) => Effect.Effect<string | undefined>
    /** It loads none of the survey's code. */
    readonly exists: (path: string) => Effect.Effect<boolean>
    /** Where a path is or would be, with the links in its folders resolved, as a checkpoint names it. */
    readonly placeOf: (path: string) => Stored<string>
    readonly begin: (directory: string, surroundings: Surroundings) => Effect.Effect<SessionStart | undefined>
    /** The same for a session that lasts over many processes. The first call takes it, and the result reads it. */
    readonly beginOnce: (
      session: string,
      directory: string,
      surroundings: Surroundings
    ) => Effect.Effect<Effect.Effect<SessionStart | undefined>>
    /** One result for each target. */
    readonly survey: (request: SurveyRequest) => Stored<ReadonlyArray<Found>>
    /** Fails as `save` would for want of room, and changes nothing. */
    readonly checkRoom: (contents: Contents, limits: Limits) => Stored<void>
    readonly save: (label: Label, contents: Contents, limits: Limits) => Stored<Checkpoint>
    readonly saveProject: (label: Label, policy: CheckpointPolicy, onProgress?: OnProgress) => Stored<Checkpoint>
    /** What a checkpoint left out, as too large or unreadable. */
    readonly skippedBy: (checkpoint: Checkpoint) => Stored<ReadonlyArray<string>>
    /** Notes that its command or turn has ended. */
    readonly finish: (checkpoint: Checkpoint) => Effect.Effect<void>
    /** Of all projects, the newest first. */
    readonly list: Stored<ReadonlyArray<Checkpoint>>
    /** Those of these paths at and below which it has nothing. A whole project's lacks only what is outside it. */
    readonly lacks: (checkpoint: Checkpoint, paths: ReadonlyArray<string>) => Stored<ReadonlyArray<string>>
    /** `later` are the checkpoints whose versions of a file count as written since. */
    readonly compare: (
      checkpoint: Checkpoint,
      later: ReadonlyArray<Checkpoint>,
      policy: CheckpointPolicy
    ) => Stored<Comparison>
    readonly readSaved: (entry: Entry) => Stored<Uint8Array>
    readonly readCurrent: (entry: Entry) => Stored<Uint8Array>
    /** Saves what it would overwrite under `label`, then puts the saved side back. */
    readonly restore: (label: Label, comparison: Comparison, limits: Limits) => Stored<Checkpoint>
    readonly usedBytes: Stored<number>
    readonly prune: (limits: Limits) => Stored<Pruned>
    readonly clear: Stored<Pruned>
  }
>() {}
