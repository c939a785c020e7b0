/** An undo in words, for the command line and for chats. */

import { visible } from "../text/visible.js"
import type { Checkpoint } from "./Checkpoint.js"
import type { Change, Comparison } from "./Comparison.js"
import { changeOf } from "./Comparison.js"
import { isGitFile } from "./gitFiles.js"
import { relativeTo } from "./places.js"
import { counted, listPaths } from "./words.js"

export interface PathChange {
  /** From the project's root. A folder's ends in a slash. */
  readonly path: string
  /** What has happened to it since the checkpoint. `staged` is a change to git's index alone. */
  readonly change: Change | "staged"
}

/** A folder is named only where nothing in it is. Git's own files are left out. */
export const changesIn = ({ files: all, staged }: Comparison, project: string): Array<PathChange> => {
  const files = all.filter(({ saved }) => !isGitFile(saved.path))
  const parents = new Set(files.map(({ saved: { path } }) => path.slice(0, path.lastIndexOf("/"))))
  const paths = new Set(files.map(({ saved }) => saved.path))
  const inFiles = files.flatMap((each) => {
    const isFolder = [each.saved, each.now].every(({ kind }) => kind === "directory" || kind === "absent")
    if (isFolder && parents.has(each.saved.path)) return []
    return { path: relativeTo(project, each.saved.path) + (isFolder ? "/" : ""), change: changeOf(each) }
  })
  const inIndex = staged.filter(({ saved }) => !paths.has(saved.path))
  return [
    ...inFiles,
    ...inIndex.map(({ saved }) => ({ path: relativeTo(project, saved.path), change: "staged" as const }))
  ]
}

const steps: Readonly<Record<PathChange["change"], string>> = {
  deleted: "bring back",
  changed: "restore",
  added: "remove",
  staged: "restage"
}

/** One line for each thing that an undo does, up to `most`. */
export const describeSteps = (comparison: Comparison, project: string, most: number): Array<string> => {
  const changes = changesIn(comparison, project)
  const { heads, skipped } = comparison
  return [
    ...changes.slice(0, most).map(({ path, change }) => `  ${steps[change].padEnd(10)}  ${visible(path)}`),
    ...(changes.length > most ? [`  and ${counted(changes.length - most, "other path")}`] : []),
    ...(comparison.files.some(({ saved }) => isGitFile(saved.path))
      ? ["  restore     git's branches, index and objects"]
      : []),
    ...heads.map(
      ({ saved }) =>
        `  move HEAD   to ${visible(saved.branch?.replace("refs/heads/", "") ?? "")} ${saved.commit.slice(0, 8)}`
    ),
    ...(skipped.length > 0
      ? [`Not in the checkpoint, as too large or unreadable: ${listPaths(skipped, project)}.`]
      : [])
  ]
}

/** What it was taken before, on one line. */
export const describeCause = ({ kind, command }: Checkpoint, length = 60): string => {
  const line = visible(
    command
      .trim()
      .replace(/\s+/g, " ")
      .slice(0, 2 * length)
  )
  const shown = line.length > length ? `${line.slice(0, length - 1)}…` : line
  return kind === "turn" ? `the turn "${shown}"` : kind === "run" ? `the run of ${shown}` : shown
}

export const describeAge = (millis: number): string => {
  const minutes = Math.floor(millis / 60_000)
  if (minutes < 1) return "just now"
  const hours = Math.floor(minutes / 60)
  return `${hours < 1 ? counted(minutes, "minute") : hours < 48 ? counted(hours, "hour") : counted(Math.floor(hours / 24), "day")} ago`
}
