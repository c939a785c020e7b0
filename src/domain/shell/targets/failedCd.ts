/** The analysis takes every `cd` to succeed. If one fails and the line goes on, a later command runs somewhere else. */
import { isExact, marks } from "../../text/marks.js"
import { isInside } from "../../text/paths.js"
import type { Call, FileUse, Span } from "../Fact.js"
import { absolute } from "../places.js"

export interface Detours {
  /** Where the command would then run. */
  readonly directories: ReadonlyArray<string>
  /** Those that must exist for no `cd` to fail. Absent means that one may fail all the same. */
  readonly entered: ReadonlyArray<string> | undefined
}

const mostDirectories = 16

/** Whether the line stops, or skips the later command, when the `cd` fails. */
const isChecked = (command: string, cd: Span, later: Span): boolean => {
  // After `!` or `||`, the list goes on without the `cd` having succeeded.
  if (/(!|\|\|)\s*$/.test(command.slice(Math.max(0, cd.start - 64), cd.start))) return false
  const between = command
    .slice(cd.end, later.start)
    .replace(/\\\n|\d?>&\d|&&\s*\n/g, (text) => (text[0] === "&" ? "&&" : " "))
  return (
    /^\s*\|\|\s*exit\b/.test(between) || (/^\s*&&/.test(between) && !/[;\n)}&]|\|\|/.test(between.replaceAll("&&", "")))
  )
}

/** `before` are the calls that come before the command, whose span and directory are given. */
export const detoursOf = (
  { command, changed }: { readonly command: string; readonly changed: ReadonlyArray<FileUse> },
  before: ReadonlyArray<Call>,
  later: Span & { readonly cwd: string }
): Detours | undefined => {
  const moves = before.filter(({ program, remote }) => /^(cd|pushd|popd)$/.test(program) && !remote)
  if (moves.every((cd) => isChecked(command, cd, later))) return undefined
  const directories = new Set([moves[0]?.cwd ?? later.cwd])
  const entered: Array<string> = []
  for (const { options, cwd } of moves.slice(0, mostDirectories)) {
    const [to = "-"] = options.operands
    if (to === "-") continue
    entered.push(absolute(to, cwd))
    for (const from of directories.size > mostDirectories ? [] : [...directories]) directories.add(absolute(to, from))
  }
  const isFollowed = directories.delete(later.cwd) && Math.max(directories.size, moves.length) < mostDirectories
  const isRemoved = (directory: string): boolean =>
    changed.some(({ action, path, start }) => start < later.start && action !== "write" && isInside(directory, path))
  return {
    directories: isFollowed ? [...directories] : [marks.plainText],
    entered:
      moves.length < mostDirectories && entered.every((each) => isExact(each) && !isRemoved(each)) ? entered : undefined
  }
}
