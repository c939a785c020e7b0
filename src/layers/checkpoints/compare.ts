/** Finds how the disk, the index and HEAD differ from a checkpoint. It changes nothing. */

import type { Checkpoint, Contents, Entry } from "../../domain/checkpoints/Checkpoint.js"
import { isWhole } from "../../domain/checkpoints/Checkpoint.js"
import type { CheckpointPolicy } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { Comparison, StagedDifference } from "../../domain/checkpoints/Comparison.js"
import { isGitObject } from "../../domain/checkpoints/gitFiles.js"
import { clockTick } from "../../domain/checkpoints/weigh.js"
import { isInside } from "../../domain/text/paths.js"
import { absent, entryAt, isUnchanged, pacer, parentOf, realPath, walk } from "./disk.js"
import type { Git } from "./Git.js"
import { readThrough } from "./objects.js"
import type { Store } from "./Store.js"
import { lookAtProject } from "./saveProject.js"
import { repositories } from "./surveyFiles.js"

type Pair = readonly [saved: Entry, now: Entry]

const isSame = ([saved, now]: Pair): boolean =>
  saved.kind === now.kind &&
  saved.content === now.content &&
  (saved.mode === now.mode || saved.kind === "link" || saved.isParent === true)

const differingFiles = async (
  checkpoint: Checkpoint,
  { entries, skipped }: Contents,
  policy: CheckpointPolicy
): Promise<Array<Pair>> => {
  const time = Date.parse(checkpoint.time)
  const present = isWhole(checkpoint) ? [...(await lookAtProject(checkpoint, policy, entries, time)).entries] : []
  const seen = new Map(present.map((entry) => [entry.path, entry]))
  const folders = new Map<string, boolean>()
  /** Behind a folder that has become a link lies some other file. */
  const now = (path: string): Entry => {
    const folder = parentOf(path)
    if (!folders.has(folder)) folders.set(folder, realPath(folder) === folder)
    return folders.get(folder) ? entryAt(path) : absent(path)
  }
  const pairs = new Map(
    entries.map((saved): [string, Pair] => [saved.path, [saved, seen.get(saved.path) ?? now(saved.path)]])
  )
  for (const [saved, entry] of pairs.values())
    if (entry.kind === "directory" && saved.kind !== "directory") present.push(...(await walk(entry, () => true)))
  for (const entry of present)
    if (
      !pairs.has(entry.path) &&
      !(checkpoint.kind === "run" && isGitObject(entry.path)) &&
      !skipped.some((path) => isInside(entry.path, path))
    )
      pairs.set(entry.path, [absent(entry.path), entry])

  const pace = pacer()
  const differing: Array<Pair> = []
  for (const [saved, entry] of pairs.values()) {
    const isKnown = entry.kind !== "file" || entry.content !== undefined
    const isAsSaved = isUnchanged(saved, entry) && saved.changed < time - clockTick
    const pair: Pair = [
      saved,
      isKnown ? entry : { ...entry, content: isAsSaved ? saved.content : readThrough(entry.path).content }
    ]
    if (!isSame(pair)) differing.push(pair)
    await pace()
  }
  return differing.sort(([left], [right]) => (left.path < right.path ? -1 : 1))
}

const byRepository = <A>(items: ReadonlyArray<A>, gitOf: (item: A) => Git | undefined): Map<Git, Array<A>> => {
  const groups = new Map<Git, Array<A>>()
  for (const item of items) {
    const git = gitOf(item)
    if (git !== undefined && groups.get(git)?.push(item) === undefined) groups.set(git, [item])
  }
  return groups
}

export const compare = async (
  store: Store,
  checkpoint: Checkpoint,
  later: ReadonlyArray<Checkpoint>,
  policy: CheckpointPolicy
): Promise<Comparison> => {
  const contents = store.contentsOf(checkpoint)
  const pairs = await differingFiles(checkpoint, contents, policy)
  const gitAt = repositories(store.home)
  const repositoryAt = (workTree: string): Git | undefined =>
    gitAt(workTree)?.workTree === workTree ? gitAt(workTree) : undefined

  const inGit = new Set<string>()
  const present = pairs.flatMap(([, { path, kind }]) => (kind === "file" || kind === "link" ? path : []))
  for (const [git, paths] of byRepository(present, (path) => gitAt(parentOf(path)))) {
    // Without git's word, they count as work.
    const state = await git.stateOf(paths).catch(() => undefined)
    for (const path of paths)
      if (state?.tracked.get(path)?.isUnwatched === false && (state.status.get(path)?.[1] ?? " ") === " ")
        inGit.add(path)
  }

  const savedAs = new Map(pairs.map(([saved]) => [saved.path, saved.content]))
  const written = new Map(pairs.map(([, now]) => [now.path, [now.changed]]))
  for (const each of pairs.length === 0 ? [] : later)
    for (const { path, content, changed } of store.contentsOf(each).entries)
      if (content !== undefined && content !== savedAs.get(path)) written.get(path)?.push(changed)

  const staged: Array<StagedDifference> = []
  for (const [git, group] of byRepository(contents.staged, ({ repository }) => repositoryAt(repository))) {
    const { tracked, status } = await git.stateOf(group.map(({ path }) => path))
    const { modified } = entryAt(`${git.repository.gitDirectory}/index`)
    for (const saved of group) {
      const { repository, path } = saved
      const { blob, flags } = tracked.get(path) ?? {}
      const now = { repository, path, blob, flags, isChange: (status.get(path)?.[0] ?? " ") !== " " }
      if (now.blob !== saved.blob) staged.push({ saved, now, written: modified })
    }
  }

  const heads: Array<Comparison["heads"][number]> = []
  for (const saved of contents.heads) {
    const git = repositoryAt(saved.repository)
    const [branch, commit] = [await git?.branch(), await git?.commit("HEAD")]
    if (commit === saved.after && (commit !== saved.commit || branch !== saved.branch))
      heads.push({ saved, now: { repository: saved.repository, branch, commit, after: saved.commit } })
  }
  const files = pairs.map(([saved, now]) => ({
    saved,
    now,
    isInGit: inGit.has(now.path),
    written: written.get(now.path) ?? []
  }))
  return { files, staged, heads, skipped: contents.skipped }
}
