/** `hermes undo` and `hermes checkpoints diff`. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { CheckpointFailed } from "../../domain/checkpoints/Checkpoint.js"
import type { CheckpointPolicy } from "../../domain/checkpoints/CheckpointPolicy.js"
import { isEmpty } from "../../domain/checkpoints/Comparison.js"
import { changesIn, describeAge, describeCause, describeSteps } from "../../domain/checkpoints/describeUndo.js"
import { relativeTo } from "../../domain/checkpoints/places.js"
import { counted, listPaths } from "../../domain/checkpoints/words.js"
import { commandFor } from "../../domain/host/Profile.js"
import { isInside, resolvePath } from "../../domain/text/paths.js"
import { showDiff } from "../../programs/checkpoints/showDiff.js"
import type { UndoPlan } from "../../programs/checkpoints/undo.js"
import { applyUndo, currentHistory, findCheckpoint, planUndo } from "../../programs/checkpoints/undo.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { Stdio } from "../../services/Stdio.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import type { Paint } from "../core/output.js"
import { painter, print, printJson } from "../core/output.js"

interface Choice {
  readonly id: string | undefined
  readonly paths: ReadonlyArray<string>
  readonly json: boolean
}

type Ran = Effect.Effect<number, Explained, CliServices>

const planFor = Effect.fnUntraced(function* ({
  id,
  paths
}: Choice): Effect.fn.Return<
  UndoPlan & { readonly policy: CheckpointPolicy },
  Explained,
  Checkpoints | ProfileConfig | Launch
> {
  const [history, { host }] = [yield* currentHistory, yield* Launch]
  const checkpoint = yield* findCheckpoint(history, id || undefined)
  const { placeOf, lacks } = yield* Checkpoints
  // The project may be reached through a link. A link inside it may have taken a saved folder's place.
  const absolute = yield* Effect.forEach(
    paths.map((path) => resolvePath(path, host)),
    (path) => (isInside(path, checkpoint.project) ? Effect.succeed(path) : placeOf(path))
  )
  const [stranger] = yield* lacks(checkpoint, absolute)
  if (stranger !== undefined)
    return yield* new CheckpointFailed({
      reason: `Checkpoint ${checkpoint.id} does not hold ${listPaths([stranger], history.project)}, so nothing was done. \`hermes checkpoints list\` shows the others.`
    })
  return { ...(yield* planUndo(checkpoint, history.policy, absolute)), policy: history.policy }
})

const heading = ({ checkpoint }: UndoPlan): Effect.Effect<string> =>
  Effect.map(
    Clock.currentTimeMillis,
    (now) =>
      `Checkpoint ${checkpoint.id}, ${describeAge(now - Date.parse(checkpoint.time))}, before ${describeCause(checkpoint)}`
  )

const report = ({ checkpoint: { id, project }, comparison, later }: UndoPlan): Record<string, unknown> => ({
  id,
  project,
  changes: changesIn(comparison, project),
  later: later.map((path) => relativeTo(project, path))
})

const confirm = ({ later, checkpoint: { project } }: UndoPlan): Effect.Effect<void, CheckpointFailed, Stdio> =>
  Effect.gen(function* () {
    const stake = `${counted(later.length, "file")} changed since: ${listPaths(later, project, 10)}`
    const answer = yield* (yield* Stdio).ask(`This overwrites ${stake}. It saves that work first. Go on? [y/N]`)
    if (/^y(es)?$/i.test(answer?.trim() ?? "")) return
    const fix = "Add --yes to save that work and overwrite it, or name other paths after --."
    return yield* new CheckpointFailed({
      reason:
        answer === undefined ? `Nothing was restored: it would overwrite ${stake}. ${fix}` : "Nothing was restored."
    })
  })

export const runUndo = (input: Choice & { readonly yes: boolean; readonly dryRun: boolean }): Ran =>
  Effect.gen(function* () {
    const plan = yield* planFor(input)
    const { checkpoint, comparison, later, policy } = plan
    const applies = !input.dryRun && !isEmpty(comparison)
    if (applies && later.length > 0 && !input.yes) yield* confirm(plan)
    const undo = applies ? yield* applyUndo(checkpoint, comparison, policy) : undefined
    if (input.json) return yield* Effect.as(printJson({ ...report(plan), undo: undo?.id ?? null }), 0)
    const overwritten =
      later.length > 0
        ? [`${applies ? "Overwrote" : "It would overwrite"} later work: ${listPaths(later, checkpoint.project, 10)}.`]
        : []
    const end = undo
      ? `Done. To reverse it: ${commandFor((yield* ProfileConfig).profile.name)} undo ${undo.id}`
      : isEmpty(comparison)
        ? "Nothing differs from it."
        : "Nothing was changed."
    const steps = describeSteps(comparison, checkpoint.project, input.dryRun ? Number.POSITIVE_INFINITY : 40)
    return yield* Effect.as(print([yield* heading(plan), ...steps, ...overwritten, end].join("\n")), 0)
  }).pipe(withProfile())

const coloured = (text: string, paint: Paint): string =>
  text.replace(/^(?:(---|\+\+\+) |(@@)|(-)|\+).*$/gm, (line, name, hunk, minus) =>
    paint(name ? "bold" : hunk ? "dim" : minus ? "red" : "green", line)
  )

export const runDiff = (input: Choice): Ran =>
  Effect.gen(function* () {
    const plan = yield* planFor(input)
    const diff = (yield* showDiff(plan, plan.policy)).join("\n")
    if (input.json) return yield* Effect.as(printJson({ ...report(plan), diff }), 0)
    const changes = changesIn(plan.comparison, plan.checkpoint.project)
    const totals = [...new Set(changes.map(({ change }) => change))].map(
      (kind) => `${changes.filter(({ change }) => change === kind).length.toLocaleString("en")} ${kind}`
    )
    const summary = totals.length === 0 ? "Nothing differs from it." : `Since then: ${totals.join(", ")}.`
    const parts = [yield* heading(plan), summary, ...(diff === "" ? [] : ["", coloured(diff, yield* painter)])]
    return yield* Effect.as(print(parts.join("\n")), 0)
  }).pipe(withProfile())
