import * as Effect from "effect/Effect"
import { hostView } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { Place } from "../../domain/policy/Action.js"
import type { Rules } from "../../domain/policy/judge.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"

/** Those of a command's paths that are on the host's disk. */
export const presentPaths = (
  paths: ReadonlyArray<string>,
  { checkpoints }: Rules,
  { on }: Place
): Effect.Effect<Array<string>, never, Checkpoints> =>
  Effect.flatMap(Checkpoints, ({ exists }) => {
    if (paths.length === 0) return Effect.succeed([])
    const { directoryOf } = on === "sandbox" ? checkpoints.view() : hostView
    return Effect.filter(paths, (path) => {
      const onHost = directoryOf(path)
      return onHost === undefined ? Effect.succeed(false) : exists(onHost)
    })
  })
