/** Finds a checkpoint, works out what restoring it would do, and restores it. */

import * as Effect from "effect/Effect"
import type { Checkpoint } from "../../domain/checkpoints/Checkpoint.js"
import { CheckpointFailed } from "../../domain/checkpoints/Checkpoint.js"
import type { CheckpointPolicy } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { Comparison, Period } from "../../domain/checkpoints/Comparison.js"
import { isEmpty, laterWork, only } from "../../domain/checkpoints/Comparison.js"
import { clockTick } from "../../domain/checkpoints/weigh.js"
import { listPaths } from "../../domain/checkpoints/words.js"
import { commandFor } from "../../domain/host/Profile.js"
import { rulesOf } from "../../domain/policy/judge.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { isInside } from "../../domain/text/paths.js"
import { visible } from "../../domain/text/visible.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { availableResolution } from "../config/readSettings.js"
import { startOnHost } from "./assess.js"

export interface History {
  readonly policy: CheckpointPolicy
  /** The project, or the directory where there is none. */
  readonly project: string
  /** Its checkpoints, the newest first. */
  readonly checkpoints: ReadonlyArray<Checkpoint>
}

export const historyAt = Effect.fnUntraced(function* (
  directory: string,
  policy: CheckpointPolicy
): Effect.fn.Return<History, CheckpointFailed, Checkpoints> {
  const store = yield* Checkpoints
  const project = yield* store.projectAt(directory, policy.surroundings)
  const all = yield* store.list
  // With no repository, a session that started in a subfolder took that for its project.
  const own = all.filter((each) =>
    project === undefined ? each.project === directory : isInside(each.project, project)
  )
  const place = project ?? directory
  if (own.length > 0) return { policy, project: place, checkpoints: own }
  // The directory itself may be what was deleted.
  const above = all.find((each) => isInside(place, each.project))?.project
  const isProject = above !== undefined && (yield* store.projectAt(above, policy.surroundings)) === above
  return isProject
    ? { policy, project: above, checkpoints: all.filter((each) => each.project === above) }
    : { policy, project: place, checkpoints: [] }
})

/** That of the directory that `hermes` was started in, or else of the one that its commands start in. */
export const currentHistory: Effect.Effect<
  History,
  CheckpointFailed | PolicyUnavailable,
  Checkpoints | ProfileConfig | Launch
> = Effect.gen(function* () {
  const [{ profile }, { host }] = [yield* ProfileConfig, yield* Launch]
  const rules = rulesOf({ resolution: yield* availableResolution, profile, host, isLaunchProfile: true })
  const here = yield* historyAt(host.cwd, rules.checkpoints)
  const start = here.checkpoints.length === 0 ? startOnHost(rules) : undefined
  return start === undefined ? here : yield* historyAt(start, rules.checkpoints)
})

/** By the start of its id, in any project. With no id it is the project's newest, past turns that changed nothing, or that of the run which that was part of. */
export const findCheckpoint = Effect.fnUntraced(function* (
  { project, checkpoints, policy }: History,
  id: string | undefined
): Effect.fn.Return<Checkpoint, CheckpointFailed, Checkpoints | ProfileConfig> {
  const store = yield* Checkpoints
  const list = `\`${commandFor((yield* ProfileConfig).profile.name)} checkpoints list --all\``
  if (id === undefined) {
    const [newest] = checkpoints
    const run = checkpoints.find(({ kind, session }) => kind === "run" && session === newest?.session)
    if (run !== undefined && newest?.kind === "command") return run
    for (const each of checkpoints)
      if (each.kind !== "turn" || each === checkpoints.at(-1) || !isEmpty(yield* store.compare(each, [], policy)))
        return each
    const hint = policy.isEnabled ? `${list} shows those of other projects.` : "checkpoints.enabled is false."
    return yield* new CheckpointFailed({ reason: `There is no checkpoint of ${project}. ${hint}` })
  }
  const [found, other] = (yield* store.list).filter((each) => id !== "" && each.id.startsWith(id.toLowerCase()))
  if (found !== undefined && other === undefined) return found
  const fault = found === undefined ? "No checkpoint has" : "Several checkpoints have"
  return yield* new CheckpointFailed({ reason: `${fault} an id that starts with '${visible(id)}'. See ${list}.` })
})

export interface UndoPlan {
  readonly checkpoint: Checkpoint
  readonly comparison: Comparison
  /** The paths whose present content is not the work of what is being undone. */
  readonly later: ReadonlyArray<string>
}

const periodOf = ({ time, ended }: Checkpoint): Array<Period> =>
  ended === undefined ? [] : [{ from: Date.parse(time) - clockTick, to: ended }]

/** `alsoUndone` are later checkpoints whose commands and turns are meant to be taken back with it. */
export const planUndo = Effect.fnUntraced(function* (
  checkpoint: Checkpoint,
  policy: CheckpointPolicy,
  paths: ReadonlyArray<string>,
  alsoUndone: ReadonlyArray<Checkpoint> = []
): Effect.fn.Return<UndoPlan, CheckpointFailed, Checkpoints> {
  const whole = yield* (yield* Checkpoints).compare(checkpoint, alsoUndone, policy)
  const comparison = paths.length === 0 ? whole : only(whole, paths)
  return { checkpoint, comparison, later: laterWork(comparison, [checkpoint, ...alsoUndone].flatMap(periodOf)) }
})

/** The result is the checkpoint of what it overwrote. */
export const applyUndo = (
  { id, project }: Checkpoint,
  comparison: Comparison,
  { limits }: CheckpointPolicy,
  session: string | null = null
): Effect.Effect<Checkpoint, CheckpointFailed, Checkpoints> =>
  Effect.flatMap(Checkpoints, ({ restore }) =>
    restore({ kind: "undo", command: `hermes undo ${id}`, session, project }, comparison, limits)
  )

export interface UndoOptions {
  /** A checkpoint's id, or its start. Default: the project's newest. */
  readonly id?: string | undefined
  /** Also overwrites what has changed since. That is saved first. */
  readonly overwrite?: boolean | undefined
}

/** Restores a checkpoint. The result is the id of the one that reverses this, unless nothing differed. */
export const undo = ({
  id,
  overwrite = false
}: UndoOptions = {}): Effect.Effect<
  string | undefined,
  CheckpointFailed | PolicyUnavailable,
  Checkpoints | ProfileConfig | Launch
> =>
  Effect.gen(function* () {
    const history = yield* currentHistory
    const { checkpoint, comparison, later } = yield* planUndo(yield* findCheckpoint(history, id), history.policy, [])
    if (later.length > 0 && !overwrite)
      return yield* new CheckpointFailed({
        reason: `Nothing was restored: it would overwrite later work in ${listPaths(later, checkpoint.project)}. Set overwrite to go on.`
      })
    return isEmpty(comparison) ? undefined : (yield* applyUndo(checkpoint, comparison, history.policy)).id
  })
