import * as Effect from "effect/Effect"
import type { SandboxRecord } from "../../domain/sandbox/SandboxRecord.js"
import { holdsOnlyCopy } from "../../domain/sandbox/SandboxRecord.js"
import type { Workspace } from "../../domain/sandbox/Workspace.js"
import { Backends } from "../../services/sandbox/Backends.js"
import { SandboxFiles } from "../../services/sandbox/SandboxFiles.js"
import type { Outcome } from "./Outcome.js"
import { attempt } from "./Outcome.js"
import type { BackendListing, Found, SandboxListing } from "./surveySandboxes.js"

/** What holds files that exist nowhere else. */
export interface Losses {
  readonly sandboxes: ReadonlyArray<SandboxRecord>
  readonly workspaces: ReadonlyArray<Workspace>
}

export interface PruneOptions {
  readonly dryRun: boolean
  readonly workspaces: boolean
  /** Asked at most once, before anything is removed. After a no, all else is still removed. */
  readonly confirm: (losses: Losses) => Effect.Effect<boolean>
}

export interface Pruned {
  readonly sandboxes: ReadonlyArray<Outcome<Found>>
  readonly workspaces: ReadonlyArray<Outcome<Workspace>>
}

type Place = Pick<Workspace, "backend" | "owner">

const isAt = (a: Place) => (b: Place) => a.backend === b.backend && a.owner === b.owner

const deleteWorkspace = Effect.fnUntraced(function* (
  item: Workspace,
  { visits, troubles }: SandboxListing
): Effect.fn.Return<Outcome<Workspace>, never, SandboxFiles | Backends> {
  const files = yield* SandboxFiles
  const backends = yield* Backends
  const own = visits.filter(isAt(item))
  const isBroken = troubles.some(({ profile, backend }) => profile === item.owner && backend === undefined)
  if (isBroken || own.some(({ inventory }) => inventory === undefined)) {
    const error = `The workspace ${item.path} was kept: its sandboxes cannot be listed, so one may be using it.`
    return { item, result: "failed", error } as const
  }
  const asked: ReadonlyArray<BackendListing> =
    own.length > 0 ? own : visits.filter(({ backend }) => backend === item.backend)
  const inventory = asked.find((visit) => visit.inventory !== undefined)?.inventory
  // The question may have waited for long, and a command may have started meanwhile.
  const records = yield* Effect.either(inventory?.list ?? Effect.succeed([]))
  if (records._tag === "Left") return { item, result: "failed", error: records.left.message } as const
  for (const record of records.right.filter(isAt(item)))
    if (record.state === "running" || (yield* backends.isHeld(record))) return { item, result: "in use" } as const
  const remove = files.deleteWorkspace(item.path)
  const empty = inventory?.emptyWorkspace?.(item.path)
  return yield* attempt(
    item,
    empty === undefined ? remove : Effect.orElse(remove, () => Effect.andThen(Effect.ignore(empty), remove))
  )
})

/** Removes the sandboxes that no live process holds, and on request the workspaces that none is left to use. */
export const pruneSandboxes = Effect.fnUntraced(function* (
  survey: SandboxListing,
  { dryRun, confirm, ...options }: PruneOptions
): Effect.fn.Return<Pruned, never, Backends | SandboxFiles> {
  const backends = yield* Backends
  const files = yield* SandboxFiles
  const wanted = options.workspaces ? survey.workspaces : []
  const held = survey.sandboxes.filter((found) => found.held).map(({ record }) => record)
  const losses: Losses = {
    sandboxes: survey.sandboxes.flatMap(({ record, held }) => (!held && holdsOnlyCopy(record) ? [record] : [])),
    workspaces: wanted.filter((workspace) => !held.some(isAt(workspace)))
  }
  const mayLose = dryRun || losses.sandboxes.length + losses.workspaces.length === 0 || (yield* confirm(losses))

  const pruneSandbox = (item: Found): Effect.Effect<Outcome<Found>> =>
    Effect.gen(function* () {
      if (item.held || (yield* backends.isHeld(item.record))) return { item, result: "in use" } as const
      if (!mayLose && holdsOnlyCopy(item.record)) return { item, result: "not confirmed" } as const
      return dryRun ? ({ item, result: "planned" } as const) : yield* attempt(item, item.inventory.remove(item.record))
    })
  const pruneWorkspace = (item: Workspace): Effect.Effect<Outcome<Workspace>, never, SandboxFiles | Backends> => {
    if (!losses.workspaces.includes(item)) return Effect.succeed({ item, result: "in use" })
    if (!mayLose) return Effect.succeed({ item, result: "not confirmed" })
    return dryRun ? Effect.succeed({ item, result: "planned" }) : deleteWorkspace(item, survey)
  }
  const sandboxes = yield* Effect.forEach(survey.sandboxes, pruneSandbox, { concurrency: 4 })
  const workspaces = yield* Effect.forEach(wanted, pruneWorkspace)
  if (dryRun) return { sandboxes, workspaces }

  yield* files.clearStaleHolds
  const left = sandboxes.filter(({ result }) => result !== "done").map(({ item }) => item.record)
  for (const visit of survey.visits)
    if (visit.inventory !== undefined && !left.some(isAt(visit))) yield* files.forget(visit.backend, visit.owner)
  return { sandboxes, workspaces }
})
