/** Copies files and staged changes into the store, and records them as a checkpoint. */

import { rmSync } from "node:fs"
import type { Checkpoint, Contents, Entry, Label, Staged } from "../../domain/checkpoints/Checkpoint.js"
import type { Limits } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { OnProgress } from "../../services/checkpoints/Checkpoints.js"
import { attempt } from "../os/attempt.js"
import { randomHex } from "../os/random.js"
import { ifPresent, pacer, Refusal } from "./disk.js"
import { Git } from "./Git.js"
import { readThrough } from "./objects.js"
import type { Plan } from "./prune.js"
import { applyPruning, planRoom, prune } from "./prune.js"
import type { Store } from "./Store.js"

/** Changes each file's entry. One that has gone meanwhile is left out. */
const mapFiles = async (
  entries: ReadonlyArray<Entry>,
  change: (entry: Entry) => Entry,
  onDone?: (count: number) => void
): Promise<Array<Entry>> => {
  const pace = pacer()
  const changed: Array<Entry> = []
  for (const entry of entries) {
    const next = entry.kind === "file" ? ifPresent(() => change(entry)) : entry
    if (next !== undefined) changed.push(next)
    const pause = pace()
    if (pause !== undefined) onDone?.(changed.length)
    await pause
  }
  return changed
}

const hashed = (entries: ReadonlyArray<Entry>, onDone?: (count: number) => void): Promise<Array<Entry>> =>
  mapFiles(entries, (entry) => (entry.content === undefined ? { ...entry, ...readThrough(entry.path) } : entry), onDone)

/** What must be pruned for these files to fit. It throws if they cannot. */
const roomFor = (store: Store, entries: ReadonlyArray<Entry>, limits: Limits): Plan | undefined => {
  const sizes = new Map(
    entries.flatMap(({ kind, content = "", size }) => (kind === "file" ? [[content, size] as const] : []))
  )
  const needed = [...sizes].reduce((sum, [hash, size]) => sum + (store.objects.sizeOf(hash) === size ? 0 : size), 0)
  return needed === 0 || store.usage.bytes + needed <= limits.total ? undefined : planRoom(store, limits, sizes)
}

export const checkRoom = async (store: Store, { entries }: Contents, limits: Limits): Promise<void> => {
  const most = entries.reduce((sum, { size }) => sum + size, store.usage.bytes)
  if (most > limits.total) roomFor(store, await hashed(entries), limits)
}

const withBlob = async (store: Store, staged: Staged): Promise<Staged> => {
  const [mode, object] = staged.blob?.split(" ") ?? []
  if (!staged.isChange || object === undefined || mode === "160000") return staged
  const bytes = await Git.around(staged.repository, store.home)?.run(["cat-file", "blob", object])
  if (bytes === undefined) throw new Refusal(`${staged.repository} is no longer a repository.`)
  return { ...staged, content: store.objects.addBytes(bytes) }
}

export const newRecord = (
  label: Label,
  parts: Pick<Checkpoint, "files" | "bytes" | "contents">,
  time: number
): Checkpoint => ({
  id: randomHex(8),
  time: new Date(time).toISOString(),
  ...label,
  files: parts.files,
  bytes: parts.bytes,
  contents: parts.contents
})

/** A file whose entry has a `content` is taken to be unchanged since that hash. */
export const save = async (
  store: Store,
  label: Label,
  wanted: Contents,
  limits: Limits,
  onProgress?: OnProgress
): Promise<Checkpoint> => {
  const { objects } = store
  const time = Date.now()
  store.prepare()
  if (time - store.usage.pruned >= limits.interval) prune(store, limits)
  const known = await hashed(wanted.entries, (count) => onProgress?.(count / wanted.entries.length / 4))
  const plan = roomFor(store, known, limits)
  if (plan !== undefined) applyPruning(store, plan)
  try {
    const entries = await mapFiles(
      known,
      (entry) =>
        objects.sizeOf(entry.content ?? "") === entry.size ? entry : { ...entry, ...objects.addFile(entry.path) },
      (count) => onProgress?.(0.25 + (0.75 * count) / known.length)
    )
    const staged: Array<Staged> = []
    for (const each of wanted.staged) staged.push(await withBlob(store, each))
    const contents = store.addContents({ ...wanted, entries, staged })
    const files = entries.filter(({ kind }) => kind === "file" || kind === "link")
    const bytes = files.reduce((sum, { size }) => sum + size, 0)
    const checkpoint = newRecord(label, { files: files.length, bytes, contents }, time)
    store.usage = {
      ...store.usage,
      bytes: [...objects.added.values()].reduce((sum, size) => sum + size, store.usage.bytes)
    }
    store.write(checkpoint)
    return checkpoint
  } catch (error) {
    for (const hash of objects.added.keys()) attempt(() => rmSync(objects.pathOf(hash)))
    throw error
  }
}
