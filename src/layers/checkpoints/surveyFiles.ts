/** From the names that a command acts on to all that it would destroy, with git's word on each. */
import type { Entry } from "../../domain/checkpoints/Checkpoint.js"
import type { Reach } from "../../domain/checkpoints/places.js"
import { rootOf } from "../../domain/checkpoints/places.js"
import { isOutputFolder } from "../../domain/checkpoints/rebuildable.js"
import type { Found, Lost } from "../../domain/checkpoints/Survey.js"
import { mostEntries } from "../../domain/checkpoints/Survey.js"
import { listPaths } from "../../domain/checkpoints/words.js"
import { baseName } from "../../domain/text/paths.js"
import { entryAt, isRebuildableAt, parentOf, tooMany, walk } from "./disk.js"
import type { GitState } from "./Git.js"
import { Git } from "./Git.js"
import { toBytes } from "./names.js"

/** What one target acts on. */
export interface Aim extends Omit<Found, "lost" | "parents"> {
  /** Real paths. Only git's targets name one that is absent, since they make it. */
  readonly tops: ReadonlyArray<Entry>
  readonly isTree: boolean
}

const cached = <A>(make: (key: string) => A): ((key: string) => A) => {
  const known = new Map<string, A>()
  return (key) => {
    if (!known.has(key)) known.set(key, make(key))
    return known.get(key) as A
  }
}

/** The repository that a directory lies in. Each has one `Git`, so that its settings are read once. */
export const repositories = (home: string | undefined): ((directory: string) => Git | undefined) => {
  const byWorkTree = cached((workTree) => Git.around(workTree, home))
  const around: (directory: string) => Git | undefined = cached((directory) => {
    if (directory === "/") return undefined
    const here = entryAt(`${directory}/.git`).kind === "absent" ? undefined : byWorkTree(directory)
    return here?.workTree === directory ? here : around(parentOf(directory))
  })
  return around
}

/** The folders between a root and a path, the highest first. */
const foldersAbove = (path: string, root: string): Array<string> =>
  path.length <= root.length || parentOf(path) === root ? [] : [...foldersAbove(parentOf(path), root), parentOf(path)]

const foldersWithTracked = ({ tracked }: GitState): ReadonlySet<string> => {
  const folders = new Set<string>()
  for (const path of tracked.keys())
    for (let at = parentOf(path); at !== "/" && !folders.has(at); at = parentOf(at)) folders.add(at)
  return folders
}

const stateOf = ({ path, kind }: Entry, git: GitState | undefined): Lost["state"] => {
  const [tracked, letters] = [git?.tracked.get(path), git?.status.get(path)]
  if (kind === "absent") return tracked !== undefined && /^[AMT]/.test(letters ?? "") ? "changed" : "committed"
  return tracked === undefined ? "untracked" : letters !== undefined || tracked.isUnwatched ? "changed" : "committed"
}

const ignoredAmong = async (git: Git, folders: ReadonlySet<string>): Promise<ReadonlySet<string>> => {
  if (folders.size === 0) return folders
  const input = toBytes([...folders].map((folder) => `${folder}/\0`).join(""))
  const { stdout } = await git.attempt(["check-ignore", "-z", "--stdin"], { input })
  return new Set(stdout.toString().split("/\0"))
}

export const surveyFiles = async (
  aims: ReadonlyArray<Aim>,
  reach: Reach,
  gitAt: (directory: string) => Git | undefined
): Promise<Array<Found>> => {
  const isRebuildable = cached(isRebuildableAt)
  const parentAt = cached((path): Entry => ({ ...entryAt(path), isParent: true }))
  /** Git is asked about the whole of a rebuildable folder that a path lies in. */
  const widened = (path: string, root: string): string => foldersAbove(path, root).find(isRebuildable) ?? path

  const asked = new Map<Git, Set<string>>()
  for (const { path } of aims.flatMap(({ tops }) => tops)) {
    const root = rootOf(path, reach)
    const git = root === undefined ? undefined : gitAt(parentOf(path))
    if (root !== undefined && git !== undefined) {
      const wide = widened(path, root.length > git.workTree.length ? root : git.workTree)
      asked.set(git, (asked.get(git) ?? new Set()).add(wide))
    }
  }
  const states = new Map<Git | undefined, GitState & { readonly folders: ReadonlySet<string> }>()
  for (const [git, paths] of asked) {
    const state = await git.stateOf([...paths])
    states.set(git, { ...state, folders: foldersWithTracked(state) })
  }

  let room = mostEntries
  const found: Array<Found> = []
  for (const { tops, isTree, ...rest } of aims) {
    const lost: Array<Lost> = []
    const parents = new Map<string, Entry>()
    const outside: Array<string> = []
    const outputs = new Map<Git, Array<readonly [at: number, folder: string]>>()
    for (const top of tops) {
      const root = rootOf(top.path, reach)
      if (root === undefined) {
        outside.push(top.path)
        continue
      }
      const git = gitAt(parentOf(top.path))
      const state = states.get(git)
      const isSpare = (folder: string): boolean =>
        folder !== root && isRebuildable(folder) && state?.folders.has(folder) !== true && gitAt(folder) === git
      const above = foldersAbove(top.path, root)
      if (above.some(isSpare)) continue
      const entries = isTree && top.kind === "directory" ? await walk(top, ({ path }) => !isSpare(path), room) : [top]
      room -= entries.length
      if (room < 0) throw tooMany()
      for (const folder of entries.length === 0 ? [] : [root, ...above]) parents.set(folder, parentAt(folder))
      for (const entry of entries) {
        const at = lost.push({ entry, state: stateOf(entry, state), repository: git?.workTree }) - 1
        const output =
          lost[at]?.state === "untracked" &&
          foldersAbove(entry.path, root).find((folder) => isOutputFolder(baseName(folder)))
        if (git !== undefined && output && outputs.get(git)?.push([at, output]) === undefined)
          outputs.set(git, [[at, output]])
      }
    }
    for (const [git, candidates] of outputs) {
      const ignored = await ignoredAmong(git, new Set(candidates.map(([, folder]) => folder)))
      for (const [at, folder] of candidates)
        if (ignored.has(folder)) lost[at] = { ...(lost[at] as Lost), state: "output" }
    }
    const beyond = `No checkpoint reaches outside the project and temp folders: ${listPaths(outside, undefined)}.`
    const gap = rest.gap ?? (outside.length > 0 ? beyond : undefined)
    found.push({ ...rest, lost, parents: [...parents.values()].filter(({ kind }) => kind === "directory"), gap })
  }
  return found
}
