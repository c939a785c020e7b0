/** Between a command's verdict and its run: surveys what it would destroy, judges by that, and saves it. */
import * as Effect from "effect/Effect"
import type { Stakes } from "../../domain/approvals/decide.js"
import type { Checkpoint, CheckpointFailed } from "../../domain/checkpoints/Checkpoint.js"
import { hostView } from "../../domain/checkpoints/CheckpointPolicy.js"
import { contentsOf } from "../../domain/checkpoints/contentsOf.js"
import { onHost } from "../../domain/checkpoints/onHost.js"
import type { SessionStart } from "../../domain/checkpoints/Survey.js"
import { hasKnownTarget, stakesOf, targetsIn, unsaved } from "../../domain/checkpoints/stakesOf.js"
import type { Place } from "../../domain/policy/Action.js"
import type { Judgement, Rules } from "../../domain/policy/judge.js"
import { shellContextOf } from "../../domain/policy/judge.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { SecretScope } from "../../services/config/SecretScope.js"

export interface Saving {
  readonly judgement: Judgement
  /** Absent when nothing would be lost, or nothing could be saved. */
  readonly checkpoint?: Checkpoint
  /** Why it could not be saved. The judgement then spares nothing. */
  readonly fault?: string
}

export interface Assessment {
  readonly judgement: Judgement
  readonly save: (session: string | symbol | undefined) => Effect.Effect<Saving, never, Checkpoints | SecretScope>
  /** The judgement that saving would leave. It saves nothing. */
  readonly rehearse: Effect.Effect<Judgement, never, Checkpoints>
}

/** Whether the disk has a say. No other command pays for a survey. */
export const needsSurvey = ({ verdict, analysis }: Judgement, { checkpoints }: Rules): boolean =>
  verdict !== "block" && checkpoints.isEnabled && analysis?.findings.some(hasKnownTarget) === true

/** Where a session of the profile starts, on the host. There is none where its files are elsewhere. */
export const startOnHost = (rules: Rules): string | undefined =>
  rules.checkpoints.view().directoryOf(shellContextOf(rules, { on: "sandbox" }).cwd)

const longestCommand = 2000

export const assess = Effect.fnUntraced(function* (
  judged: Judgement,
  rules: Rules,
  { on, state }: Place,
  start: SessionStart | undefined
): Effect.fn.Return<Assessment, never, Checkpoints> {
  const { analysis, reconsider } = judged
  const { limits, surroundings } = rules.checkpoints
  const view = on === "sandbox" ? rules.checkpoints.view() : hostView
  const targets = analysis === undefined ? [] : targetsIn(analysis).map((target) => onHost(target, view))
  if (analysis === undefined || reconsider === undefined || targets.every(({ kind }) => kind === "unknown"))
    return { judgement: judged, save: () => Effect.succeed({ judgement: judged }), rehearse: Effect.succeed(judged) }

  const store = yield* Checkpoints
  const here = view.directoryOf(state?.cwd ?? judged.cwd ?? "/")
  let project = start?.project
  for (const directory of [on === "sandbox" ? startOnHost(rules) : undefined, here])
    if (directory !== undefined) project ??= yield* store.projectAt(directory, surroundings)
  const found = yield* store
    .survey({ targets, project, surroundings, view })
    .pipe(Effect.catchAll(({ reason }) => Effect.succeed(targets.map(() => ({ lost: [], gap: reason })))))
  const stakes: Stakes = stakesOf(analysis, found, { project, start, limits })
  const judgement = reconsider(stakes)
  const contents = contentsOf(found, limits.file)
  const without = ({ reason }: CheckpointFailed): Saving => ({
    judgement: reconsider(unsaved(stakes, reason)),
    fault: reason
  })

  return {
    judgement,
    save: Effect.fnUntraced(function* (id) {
      if (contents === undefined) return { judgement }
      const command = (yield* (yield* SecretScope).redact(judged.command)).slice(0, longestCommand)
      const label = { kind: "command", command, session: typeof id === "string" ? id : null } as const
      return yield* Effect.match(store.save({ ...label, project: project ?? here ?? "/" }, contents, limits), {
        onFailure: without,
        onSuccess: (checkpoint): Saving => ({ judgement: { ...judgement, checkpoint: checkpoint.id }, checkpoint })
      })
    }),
    rehearse: Effect.match(contents === undefined ? Effect.void : store.checkRoom(contents, limits), {
      onFailure: (error) => without(error).judgement,
      onSuccess: () => judgement
    })
  }
})
