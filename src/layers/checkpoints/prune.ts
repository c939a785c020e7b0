/** Removes old checkpoints, by age, by number and for room. */
import type { Checkpoint } from "../../domain/checkpoints/Checkpoint.js"
import type { Limits } from "../../domain/checkpoints/CheckpointPolicy.js"
import { day } from "../../domain/checkpoints/CheckpointPolicy.js"
import { describeSize } from "../../domain/checkpoints/words.js"
import type { Pruned } from "../../services/checkpoints/Checkpoints.js"
import { attempt } from "../os/attempt.js"
import { entryAt, namesIn, Refusal } from "./disk.js"
import type { Store } from "./Store.js"

/** Objects by their hashes, with their sizes. */
export type Sizes = ReadonlyMap<string, number>

const objectsOf = (store: Store, checkpoint: Checkpoint): Sizes => {
  const contents = attempt(() => store.contentsOf(checkpoint))
  if (contents === undefined) return new Map()
  const files = contents.entries.flatMap(({ kind, content, size }) =>
    kind === "file" && content ? [[content, size] as const] : []
  )
  const others = [checkpoint.contents, ...contents.staged.flatMap(({ content }) => content ?? [])]
  return new Map([...files, ...others.map((hash) => [hash, store.objects.sizeOf(hash) ?? 0] as const)])
}

export interface Plan {
  readonly dropped: ReadonlyArray<Checkpoint>
  readonly kept: Sizes
  readonly bytes: number
}

/** Keeps `coming`, all under a day old, and then the newest that the limits let stay. */
export const planPruning = (store: Store, limits: Limits, coming: Sizes = new Map()): Plan => {
  const kept = new Map(coming)
  const counts = new Map<string, number>()
  const dropped: Array<Checkpoint> = []
  let bytes = [...coming.values()].reduce((sum, size) => sum + size, 0)
  for (const checkpoint of store.list()) {
    const [age, count] = [Date.now() - Date.parse(checkpoint.time), counts.get(checkpoint.project) ?? 0]
    const isWanted = age < day || (age < limits.age && count < limits.count)
    const more = isWanted ? [...objectsOf(store, checkpoint)].filter(([hash]) => !kept.has(hash)) : []
    const size = more.reduce((sum, [, each]) => sum + each, 0)
    if (age >= day && (!isWanted || bytes + size > limits.total)) dropped.push(checkpoint)
    else {
      for (const [hash, each] of more) kept.set(hash, each)
      counts.set(checkpoint.project, count + 1)
      bytes += size
    }
  }
  return { dropped, kept, bytes }
}

/** Only room counts, where pruning by age and number is not due. */
export const planRoom = (store: Store, limits: Limits, coming: Sizes): Plan => {
  const never = Number.POSITIVE_INFINITY
  const plan = planPruning(store, { ...limits, age: never, count: never }, coming)
  if (plan.bytes <= limits.total) return plan
  const needed = [...coming.values()].reduce((sum, size) => sum + size, 0)
  throw new Refusal(
    `A checkpoint of ${describeSize(needed)} does not fit in checkpoints.max_total_size_mb (${describeSize(limits.total)}) beside the last day's.`
  )
}

export const applyPruning = (store: Store, { dropped, kept }: Plan): Pruned => {
  const before = store.usage.bytes
  // What a project's last checkpoint says of its files holds only while their objects do.
  for (const name of namesIn(`${store.directory}/projects`))
    if (!kept.has(store.readJson<Checkpoint>(`projects/${name}`)?.contents ?? "")) store.remove(`projects/${name}`)
  for (const { id } of dropped) store.remove(`records/${id}.json`)
  const bytes = store.objects.keepOnly(new Set(kept.keys()))
  store.usage = { bytes, pruned: Date.now() }
  return { removed: dropped.length, freed: Math.max(0, before - bytes) }
}

/** A guarded agent does not say when its session ends. */
export const forgetOldSessions = (store: Store): void => {
  for (const name of namesIn(`${store.directory}/sessions`))
    if (Date.now() - entryAt(`${store.directory}/sessions/${name}`).modified > 7 * day) store.remove(`sessions/${name}`)
}

export const prune = (store: Store, limits: Limits): Pruned => {
  forgetOldSessions(store)
  return applyPruning(store, planPruning(store, limits))
}

export const clear = (store: Store): Pruned => applyPruning(store, { dropped: store.list(), kept: new Map(), bytes: 0 })
