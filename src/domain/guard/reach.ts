/** The paths that a file action or a search may come to, for the path policy to judge. */

import type { FilePolicy } from "../files/FilePolicy.js"
import { inHome, inProfile, inSystem } from "../files/protectedPlaces.js"
import { globMatcher } from "../text/glob.js"
import { asGlob } from "../text/marks.js"
import { isInside, resolvePath } from "../text/paths.js"
import type { SearchAction } from "./ToolCall.js"

export interface From {
  readonly cwd: string
  readonly home: string
}

const anchored = (path: string, cwd: string): string => (/^[/~]/.test(path) ? path : `${cwd}/${path}`)

const decoded = (path: string): string => {
  try {
    return decodeURIComponent(path)
  } catch {
    return path
  }
}

/** Agents tidy a path before they open it, each in its own way, so every reading is judged. */
export const readingsOf = (path: string, from: From): Array<string> => {
  const tidy = decoded(path.trim().replace(/^@|^file:\/\/(localhost)?/, ""))
  const readings = [path, tidy].flatMap((each) => [
    anchored(each, from.cwd),
    // A `..` after a link leads elsewhere as text than on the disk.
    ...(each.includes("..") ? [resolvePath(each, from)] : [])
  ])
  return [...new Set(readings)]
}

const mostAlternatives = 256

/** Past the limit, the rest of the braces stand for anything. */
const withoutBraces = (glob: string): Array<string> => {
  let globs = [glob]
  for (let round = 0; round < 16 && globs.length <= mostAlternatives; round++) {
    globs = globs.flatMap((each) => {
      const group = /\{([^{}]*)\}/.exec(each)
      if (group === null) return [each]
      const [before, after] = [each.slice(0, group.index), each.slice(group.index + group[0].length)]
      return (group[1] ?? "").split(",", mostAlternatives + 1).map((choice) => before + choice + after)
    })
  }
  return globs.length > mostAlternatives ? [glob.replace(/\{.*/s, "*")] : globs
}

const fixedStart = (glob: string): string => {
  const wild = glob.search(/[*?[{]/)
  return wild === -1 ? glob : glob.slice(0, glob.lastIndexOf("/", wild) + 1)
}

/** The shortest names that a glob fits, which are the ones that it is aimed at. */
const aimsOf = (glob: string): Array<string> =>
  ["", "x"].map((filler) =>
    glob
      .replaceAll("**/", "")
      .replace(/\[([^!^\]])[^[\]]*\]/g, "$1")
      .replace(/\*+/g, filler)
  )

export interface Reach {
  readonly named: ReadonlyArray<string>
  /** The directories that are read with all that lies below them. */
  readonly trees: ReadonlyArray<string>
}

export const reachOf = ({ directory, globs, readsContent }: SearchAction, from: From): Reach => {
  const starts = readingsOf(directory, from)
  const patterns = globs.flatMap(withoutBraces)
  const placed = (paths: ReadonlyArray<string>): Array<string> =>
    starts.flatMap((cwd) => paths.map((path) => (path === "" ? cwd : anchored(path, cwd))))
  const trees = patterns.length === 0 ? starts : placed(patterns.map(fixedStart))
  return readsContent
    ? { named: [...starts, ...trees, ...placed(patterns.flatMap(aimsOf))], trees }
    : { named: [...starts, ...trees], trees: [] }
}

/** Whether a search's globs let in this file. A star also fits a slash here, so it errs towards yes. */
export const letsIn = ({ directory, globs }: SearchAction, file: string, from: From): boolean =>
  globs.length === 0 ||
  globs.flatMap(withoutBraces).some((glob) => {
    const whole = resolvePath(glob, { ...from, cwd: resolvePath(directory, from) })
    const byName = /^\*\*\/([^/]+)$/.exec(glob)?.[1]
    const patterns = byName === undefined ? [whole.replaceAll("**/", "*"), `${whole}/*`] : [`*/${byName}`]
    return patterns.some((pattern) => globMatcher(asGlob(pattern), { ignoreCase: true })(file))
  })

/** A pattern that JavaScript cannot read may fit anything. */
export const findsALine = (pattern: string, text: string): boolean => {
  try {
    return /\[\[:|\\[pPAz]/.test(pattern) || new RegExp(pattern.replace(/^\(\?\w+\)/, ""), "im").test(text)
  } catch {
    return true
  }
}

/** The protected places below these directories. The agent's search cannot be told to leave them out. */
export const storesBelow = (
  trees: ReadonlyArray<string>,
  { homes, root, profile, managed }: FilePolicy
): Array<string> =>
  [
    ...homes.flatMap((home) => inHome.secret.map((name) => `${home}/${name}`)),
    ...[root, profile].flatMap((directory) => inProfile.secret.map((name) => `${directory}/${name}`)),
    `${root}/profiles`,
    managed,
    ...inSystem.secret
  ].filter((store) => trees.some((tree) => isInside(store, tree)))
