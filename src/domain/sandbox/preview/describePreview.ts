/** A preview as people read it. */
import { visible } from "../../text/visible.js"
import type { Change, Preview } from "./Preview.js"

/** What cannot be taken back comes first. */
const kinds: ReadonlyArray<Change["change"]> = ["deleted", "changed", "added"]

const longestPath = 160

const shown = (path: string): string => {
  const text = visible(path)
  return text.length > longestPath ? `${text.slice(0, longestPath / 2)}…${text.slice(-longestPath / 2)}` : text
}

const count = (number: number): string => number.toLocaleString("en-US")

/** The paths, by the folder or file in `folder` that they lie in. */
const groupsIn = (folder: string, paths: ReadonlyArray<string>): Array<Group> => {
  const groups = new Map<string, Array<string>>()
  for (const path of paths) {
    const name = path.slice(0, path.indexOf("/", folder.length) + 1 || undefined)
    const members = groups.get(name) ?? []
    groups.set(name, members)
    members.push(path)
  }
  return Array.from(groups, ([name, members]) => ({ name, members }))
}

interface Group {
  readonly name: string
  readonly members: ReadonlyArray<string>
}

const isLongInGit = ({ name, members }: Group): boolean => /(^|\/)\.git\/$/.test(name) && members.length > 4

/** Opens folders, the smallest first, for as long as their entries fit. A long list of git's own files tells people nothing. */
const folded = (paths: ReadonlyArray<string>, room: number): Array<Group> => {
  const groups = groupsIn("", paths)
  const closed = new Set<Group>()
  while (groups.length <= room) {
    const [next] = groups
      .filter((group) => group.members.length > 1 && !closed.has(group) && !isLongInGit(group))
      .sort((left, right) => left.members.length - right.members.length)
    if (next === undefined) break
    const inside = groupsIn(next.name, next.members)
    const fits = inside.length === 1 || groups.length + inside.length - 1 <= room
    if (fits) groups.splice(groups.indexOf(next), 1, ...inside)
    else closed.add(next)
  }
  return groups
}

const linesFor = (kind: string, paths: ReadonlyArray<string>, room: number): Array<string> => {
  const groups = folded(paths, room)
  const rest = groups.slice(room).reduce((sum, { members }) => sum + members.length, 0)
  const names = groups
    .slice(0, room)
    .map(({ name, members }) =>
      members.length === 1 ? shown(members[0] ?? name) : `${shown(name)} (${count(members.length)} files)`
    )
  return [...names, ...(rest > 0 ? [`… and ${count(rest)} more`] : [])].map((name) => `  ${kind.padEnd(7)}  ${name}`)
}

export const whyIncomplete = ({ gaps }: Preview): string | undefined =>
  gaps.length === 0 ? undefined : `The preview is incomplete: ${gaps.join(", and ")}. The real command may change more.`

/** `room` is the number of lines for each kind of change. The lines are safe for a terminal. */
export const describeChanges = ({ changes, gaps }: Preview, room: number): Array<string> => {
  const label = gaps.length === 0 ? "Preview" : "Preview (incomplete)"
  if (changes.length === 0) return [`${label}: no changes in the project.`]
  const byKind = kinds
    .map((kind) => ({ kind, paths: changes.filter(({ change }) => change === kind).map(({ path }) => path) }))
    .filter(({ paths }) => paths.length > 0)
  const totals = byKind.map(({ kind, paths }) => `${count(paths.length)} ${kind}`).join(", ")
  return [
    `${label}: ${totals}. The project itself is untouched.`,
    ...byKind.flatMap(({ kind, paths }) => linesFor(kind, paths, room))
  ]
}
