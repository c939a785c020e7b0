/** Looks at what each target of a command would destroy. It changes nothing. */
import { accessSync, constants } from "node:fs"
import type { Surroundings } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { Reach } from "../../domain/checkpoints/places.js"
import { mayBeProject, rootOf } from "../../domain/checkpoints/places.js"
import type { Found } from "../../domain/checkpoints/Survey.js"
import { listPaths } from "../../domain/checkpoints/words.js"
import type {
  CleanTarget,
  DiscardTarget,
  KnownTarget,
  PathTarget,
  SearchTarget,
  Target
} from "../../domain/shell/targets/Target.js"
import { placesOf } from "../../domain/shell/targets/Target.js"
import { isGlob } from "../../domain/text/marks.js"
import { baseName, isInside } from "../../domain/text/paths.js"
import type { SurveyRequest } from "../../services/checkpoints/Checkpoints.js"
import { attempt } from "../os/attempt.js"
import { repositoryAround } from "../sandbox/project/repository.js"
import { entryAt, parentOf, Refusal, realPath } from "./disk.js"
import { expand, locate } from "./expand.js"
import type { Git } from "./Git.js"
import { raw, toText } from "./names.js"
import { runProgram } from "./programs.js"
import { stashedFiles } from "./stashed.js"
import type { Aim } from "./surveyFiles.js"
import { repositories, surveyFiles } from "./surveyFiles.js"
import { aimClean, aimDiscard } from "./surveyGit.js"

export const realSurroundings = ({ homes, hidden, workspace }: Surroundings): Surroundings => {
  const real = (path: string): string => attempt(() => realPath(path)) ?? path
  // A link in the workspace's place would open whatever it leads to.
  return { homes: homes.map(real), hidden: hidden.map(real), workspace: `${real(parentOf(workspace))}/workspace` }
}

export const projectAt = (directory: string, surroundings: Surroundings): string | undefined => {
  const [start, around] = [realPath(directory), realSurroundings(surroundings)]
  if (start === undefined) return undefined
  return [repositoryAround(start)?.workTree, start].find((each) => each !== undefined && mayBeProject(each, around))
}

interface Looking {
  readonly reach: Reach
  readonly followsLinks: boolean
  readonly gitAt: (directory: string) => Git | undefined
}

const aimAt = (
  paths: ReadonlyArray<string>,
  { harm, splits }: PathTarget | SearchTarget,
  { reach, followsLinks }: Looking
): Aim => {
  const real = paths.flatMap((path) => locate(path, harm === "overwrite", followsLinks, reach.project) ?? [])
  const entries = [...new Set(real)].map(entryAt)
  // What is outside asks even if it is absent: the command may know of a place that we cannot see.
  const tops = entries.filter(({ kind, path }) => kind !== "absent" || rootOf(path, reach) === undefined)
  const lexical = paths.filter(
    (path) => realPath(parentOf(path)) === undefined && rootOf(nearest(path), reach) === undefined
  )
  const isSplit = splits && tops.some(({ path }) => /[\s"'\\]/.test(path.slice(reach.project?.length)))
  const shared = harm === "overwrite" ? tops.filter(({ kind, names }) => kind === "file" && names > 1) : []
  const gap = isSplit
    ? "A name with a space or a quote in it would be split."
    : shared.length > 0
      ? `It would also change the other names of ${listPaths(
          shared.map(({ path }) => path),
          reach.project
        )}.`
      : lexical.length > 0
        ? ""
        : undefined
  return {
    tops: harm === "overwrite" ? tops.filter(({ kind }) => kind !== "directory") : tops,
    isTree: harm === "deleteTree",
    gap
  }
}

/** Where a path would be, by the last of its folders that exists. */
export const nearest = (path: string): string => {
  const folder = realPath(parentOf(path)) ?? nearest(parentOf(path))
  return `${folder === "/" ? "" : folder}/${baseName(path)}`
}

const aimSearch = async (target: SearchTarget, looking: Looking): Promise<Aim> => {
  const from = (root: string): string => (root.startsWith("/") ? root : `${target.directory}/${root}`)
  const roots: Array<string> = []
  for (const root of target.roots) {
    const paths = isGlob(root) ? await expand(from(root)) : [from(root)]
    const { tops, gap } = aimAt(paths, { ...target, harm: "delete", splits: false }, looking)
    if (gap !== undefined || tops.some(({ path }) => rootOf(path, looking.reach) === undefined)) throw new Refusal("")
    const present = paths.filter((path) => entryAt(path).kind !== "absent")
    roots.push(...present.map((path) => (root.startsWith("/") ? path : path.slice(target.directory.length + 1))))
  }
  if (roots.length === 0) return { tops: [], isTree: false }
  const cwd = realPath(target.directory) ?? "/"
  const { status, stdout } = await runProgram("find", [...roots, ...target.expression], {
    cwd,
    variables: { LC_ALL: "C.UTF-8" }
  })
  if (status !== 0) throw new Refusal("")
  return aimAt(toText(stdout).split("\0").slice(0, -1).map(from), target, looking)
}

const aimGit = async (target: CleanTarget | DiscardTarget, { reach, followsLinks, gitAt }: Looking): Promise<Aim> => {
  const directory = locate(target.directory, true, followsLinks, reach.project)
  if (directory === undefined && rootOf(nearest(target.directory), reach) !== undefined)
    return { tops: [], isTree: false }
  const git = directory === undefined ? undefined : gitAt(directory)
  if (directory === undefined || git === undefined || rootOf(git.workTree, reach) === undefined) throw new Refusal("")
  // Git would follow a `.git` file that we do not trust.
  for (let at = directory; at !== git.workTree; at = parentOf(at))
    if (/file|link/.test(entryAt(`${at}/.git`).kind) || entryAt(`${at}/.git/HEAD`).kind !== "absent")
      throw new Refusal("")
  return target.kind === "clean" ? aimClean(git, directory, target) : aimDiscard(git, directory, target)
}

/** A stash that the line itself pushes holds only what is on the disk now. An older one holds more. */
const checkStashes = async (target: KnownTarget, { reach, gitAt }: Looking): Promise<void> => {
  for (const place of placesOf(target)) {
    const parts = place.split("/")
    const fixed = parts.slice(0, isGlob(place) ? parts.findIndex(isGlob) : undefined).join("/") || "/"
    const real = realPath(fixed) ?? nearest(fixed)
    const git = gitAt(real)
    const files = git === undefined ? [] : await stashedFiles(git)
    const met = files.filter((path) => target.kind === "discard" || isInside(path, real) || isInside(real, path))
    if (met.length > 0)
      throw new Refusal(`The same line pops a stash, which may hold ${listPaths([...new Set(met)], reach.project)}.`)
  }
}

const canEnter = (directory: string): boolean =>
  attempt(() => accessSync(raw(`${directory}/.`), constants.X_OK) ?? true) === true

const aimOf = async (target: Target, looking: Looking): Promise<Aim> => {
  try {
    if (target.ifMissing?.every(canEnter)) return { tops: [], isTree: false }
    if (target.kind === "unknown") throw new Refusal(target.why ?? "")
    if (target.meetsStash) await checkStashes(target, looking)
    if (target.kind === "path") return aimAt(await expand(target.pattern), target, looking)
    return await (target.kind === "search" ? aimSearch(target, looking) : aimGit(target, looking))
  } catch (error) {
    if (error instanceof Refusal) return { tops: [], isTree: false, gap: error.message }
    throw error
  }
}

const isReadable = (path: string): boolean => attempt(() => accessSync(raw(path), constants.R_OK) ?? true) === true

export const survey = async ({ targets, project, surroundings, view }: SurveyRequest): Promise<Array<Found>> => {
  const reach = { ...realSurroundings(surroundings), project, isSandboxed: view.isSandboxed }
  const gitAt = repositories(view.isSandboxed ? undefined : surroundings.homes[0])
  const looking = { reach, followsLinks: view.followsLinks, gitAt }
  const aims: Array<Aim> = []
  for (const target of targets) aims.push(await aimOf(target, looking))
  // Once another command of the line has changed an ignore file, `git clean` may take what is ignored now.
  const changesIgnores = (own: number): boolean =>
    aims.some(({ tops }, at) => at !== own && tops.some(({ path }) => /\/(\.gitignore|info\/exclude)$/.test(path)))
  for (const [at, target] of targets.entries())
    if (target.kind === "clean" && changesIgnores(at))
      aims[at] = await aimOf({ ...target, flags: [...target.flags.filter((flag) => flag !== "-X"), "-x"] }, looking)
  return (await surveyFiles(aims, reach, gitAt)).map((found) => {
    const closed = found.lost.filter(({ entry }) => entry.kind === "file" && !isReadable(entry.path))
    if (closed.length === 0) return found
    const gap = `A checkpoint cannot read ${listPaths(
      closed.map(({ entry }) => entry.path),
      project
    )}.`
    return { ...found, lost: found.lost.filter((each) => !closed.includes(each)), gap }
  })
}
