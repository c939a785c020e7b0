/** A checkpoint of a whole project: all but rebuildable folders and files over the limit, and for a turn `.git`. */

import * as fs from "node:fs"
import type { Checkpoint, Contents, Entry, Label } from "../../domain/checkpoints/Checkpoint.js"
import type { CheckpointPolicy } from "../../domain/checkpoints/CheckpointPolicy.js"
import { isGitFile } from "../../domain/checkpoints/gitFiles.js"
import { rebuildableNames } from "../../domain/checkpoints/rebuildable.js"
import { mostEntries, mostEntriesOfARun } from "../../domain/checkpoints/Survey.js"
import { clockTick } from "../../domain/checkpoints/weigh.js"
import { baseName, isInside } from "../../domain/text/paths.js"
import type { OnProgress } from "../../services/checkpoints/Checkpoints.js"
import { attempt } from "../os/attempt.js"
import { repositoryAt } from "../sandbox/project/repository.js"
import { entryAt, isRebuildableAt, isUnchanged, parentOf, walk } from "./disk.js"
import { raw } from "./names.js"
import { hashOf } from "./objects.js"
import { runProgram } from "./programs.js"
import type { Store } from "./Store.js"
import { newRecord, save } from "./save.js"
import { realSurroundings } from "./survey.js"

/** A project's last checkpoint. Its file's time is a little before the look that it came from. */
interface Latest extends Checkpoint {
  /** The folders that were left out for another reason than their names. */
  readonly leftOut: ReadonlyArray<string>
  readonly largestFile: number | null
}

const isOpen = ({ path, kind }: Entry): boolean => {
  const needed = kind === "directory" ? fs.constants.R_OK | fs.constants.X_OK : fs.constants.R_OK
  return attempt(() => fs.accessSync(raw(path), needed) ?? true) === true
}

/** A sandbox puts empty folders in the place of settings that are missing, and removes them itself. */
const withoutPlaceholders = (entries: ReadonlyArray<Entry>, project: string): Array<Entry> => {
  const filled = new Set([project])
  for (const { path, kind } of entries)
    if (kind !== "directory")
      for (let at = parentOf(path); at !== "/" && !filled.has(at); at = parentOf(at)) filled.add(at)
  return entries.filter(
    ({ path, kind }) =>
      kind !== "directory" ||
      filled.has(path) ||
      !path.includes("/.", project.length) ||
      /\.git\/(refs|objects)/.test(path)
  )
}

/** What a run can write of a linked worktree's or a submodule's repository, which lies outside the project. */
const gitFilesOutside = ({ kind, project }: Label): Array<string> => {
  const repository = kind === "run" ? repositoryAt(project) : undefined
  if (repository === undefined || isInside(repository.gitDirectory, project)) return []
  const { gitDirectory, commonDirectory } = repository
  const shared = gitDirectory === commonDirectory ? [] : ["objects", "refs", "logs", "packed-refs"]
  return [gitDirectory, ...shared.map((name) => `${commonDirectory}/${name}`)]
}

const largestFileFor = ({ kind }: Label, { limits }: CheckpointPolicy): number =>
  kind === "run" ? limits.runFile : limits.file

const namesLeftOut = ({ kind }: Label): ReadonlyArray<string> =>
  kind === "run" ? rebuildableNames : [".git", ...rebuildableNames]

/** `known` has the hashes of an earlier look, which was taken at `knownAt`. */
export const lookAtProject = async (
  label: Label,
  policy: CheckpointPolicy,
  known: ReadonlyArray<Entry>,
  knownAt: number
): Promise<Contents & Pick<Latest, "leftOut">> => {
  const { project } = label
  const { hidden } = realSurroundings(policy.surroundings)
  const [names, largest] = [namesLeftOut(label), largestFileFor(label, policy)]
  const [leftOut, skipped]: [Array<string>, Array<string>] = [[], []]
  const enters = (folder: Entry): boolean => {
    const name = baseName(folder.path)
    if (folder.path === project || isGitFile(folder.path)) return true
    if (names.includes(name)) return false
    const list =
      hidden.includes(folder.path) || isRebuildableAt(folder.path) ? leftOut : isOpen(folder) ? undefined : skipped
    return list?.push(folder.path) === undefined
  }
  const most = label.kind === "run" ? mostEntriesOfARun : mostEntries
  const before = new Map(known.map((entry) => [entry.path, entry]))
  const trees = await Promise.all([project, ...gitFilesOutside(label)].map((top) => walk(entryAt(top), enters, most)))
  const entries = withoutPlaceholders(trees.flat(), project).flatMap((entry) => {
    if (entry.kind !== "file") return entry
    const earlier = before.get(entry.path)
    if (earlier !== undefined && isUnchanged(earlier, entry) && earlier.changed < knownAt - clockTick) return earlier
    if ((entry.size <= largest || isGitFile(entry.path)) && isOpen(entry)) return entry
    skipped.push(entry.path)
    return []
  })
  return { entries, staged: [], heads: [], skipped, leftOut }
}

/** Any change moves the change time of a file or of its folder, and `find` reads those twice as fast as we can. */
const hasChanged = async (label: Label, marker: string, { leftOut }: Latest): Promise<boolean> => {
  if (gitFilesOutside(label).length > 0) return true
  const names = namesLeftOut(label).flatMap((name) => ["-o", "-name", name])
  const skips = [...names, ...leftOut.flatMap((path) => ["-o", "-samefile", path])].slice(1)
  const args = [".", "-type", "d", "(", ...skips, ")", "-prune", "-o", "-cnewer", marker, "-print", "-quit"]
  const { status, stdout } = await runProgram("find", args, { cwd: label.project })
  return status !== 0 || stdout.length > 0
}

export const saveProject = async (
  store: Store,
  label: Label,
  policy: CheckpointPolicy,
  onProgress?: OnProgress
): Promise<Checkpoint> => {
  const name = `projects/${hashOf(Buffer.from(`${label.kind} ${label.project}`))}.json`
  const marker = `${store.directory}/${name}`
  const largestFile = Number.isFinite(largestFileFor(label, policy)) ? largestFileFor(label, policy) : null
  const stored = store.readJson<Latest>(name)
  const latest = stored?.largestFile === largestFile ? stored : undefined
  const time = Date.now()
  const remember = (checkpoint: Checkpoint, leftOut: Latest["leftOut"]): Checkpoint => {
    store.writeJson(`${name}.new`, { ...checkpoint, time: new Date(time).toISOString(), leftOut, largestFile })
    fs.utimesSync(`${marker}.new`, new Date(), new Date(time - clockTick))
    fs.renameSync(`${marker}.new`, marker)
    // A turn that changed nothing needs no checkpoint of its own.
    if (latest?.contents === checkpoint.contents && latest.session === label.session)
      store.remove(`records/${latest.id}.json`)
    return checkpoint
  }

  if (latest !== undefined && !(await hasChanged(label, marker, latest).catch(() => true))) {
    const checkpoint = newRecord(label, latest, time)
    store.write(checkpoint)
    return remember(checkpoint, latest.leftOut)
  }
  const known = (latest && attempt(() => store.contentsOf(latest).entries)) ?? []
  const { leftOut, ...contents } = await lookAtProject(label, policy, known, Date.parse(latest?.time ?? ""))
  return remember(await save(store, label, contents, policy.limits, onProgress), leftOut)
}
