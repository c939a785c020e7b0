/** Decides which directory of the host a sandbox may write. */

import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { homeSecrets } from "../../../domain/host/secretFiles.js"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { ForbiddenPlaces } from "../../../domain/sandbox/project/objections.js"
import { cannotWorkIn, objectionTo } from "../../../domain/sandbox/project/objections.js"
import type { ProjectSpec } from "../../../domain/sandbox/project/ProjectSpec.js"
import { isInside } from "../../../domain/text/paths.js"
import { causeOf } from "../../os/systemError.js"
import { namesIn, realPathOf, statOf } from "./files.js"
import { repositoryAround } from "./repository.js"

/** Every path has its links resolved. */
export interface Location {
  readonly root: string
  /** Where commands start: the root, or a directory below it. */
  readonly start: string
  /** The git directory of a linked worktree or a submodule, where that lies outside the root and may be written. */
  readonly outside: string | undefined
  /** What no command may see, wherever it lies. */
  readonly hidden: ReadonlyArray<string>
}

export const childrenOf = (directory: string): Array<string> => namesIn(directory).map((name) => `${directory}/${name}`)

const resolved = (paths: ReadonlyArray<string>): Array<string> => [
  ...new Set(paths.filter(fs.existsSync).flatMap((path) => realPathOf(path) ?? []))
]

/** The user's own homes, and the others in the usual places. */
export const allHomes = (own: ReadonlyArray<string>): Array<string> => [
  ...new Set([...own, "/root", ...childrenOf("/home"), ...childrenOf("/var/home")])
]

const landmarksOf = ({ homes, root, managed, workspace, isPinned }: ProjectSpec): ForbiddenPlaces => ({
  homes: resolved(allHomes(homes)),
  hidden: resolved([
    ...[root, managed, ...childrenOf(`${root}/profiles`)],
    ...homes.flatMap((home) => [".hermes", ...homeSecrets].map((name) => `${home}/${name}`))
  ]),
  // A link in the workspace's place would open whatever it leads to.
  workspace: workspace.replace(/^.*(?=\/)/, (profile) => realPathOf(profile) ?? profile),
  isPinned
})

/** Why commands may not write another path than the project, if they may not. */
export const objectionAt = (spec: ProjectSpec, path: string): string | undefined => objectionTo(path, landmarksOf(spec))

export interface Reach {
  readonly backend: string
  /** Whether the project is the whole repository that the directory lies in. */
  readonly takesRepository: boolean
  /** The backend's own objection to a directory. */
  readonly objection?: (directory: string) => string | undefined
}

/** A profile that was deleted must not come back as a directory without its policy. */
const makeWorkspace = ({ workspace, root }: ProjectSpec): void => {
  if (statOf(workspace) === undefined)
    fs.mkdirSync(workspace, { recursive: workspace === `${root}/workspace`, mode: 0o700 })
}

/** A link inside a project may be the work of a command, so it does not choose what the next sandbox can write. */
const leavesItsProject = (
  { directory, workspace }: ProjectSpec,
  objection: (path: string) => string | undefined
): string | undefined => {
  for (let path = directory; path !== "/"; path = dirname(path)) {
    const parent = statOf(path)?.isSymbolicLink() ? realPathOf(dirname(path)) : undefined
    if (parent === undefined) continue
    const around = isInside(dirname(path), workspace) ? realPathOf(workspace) : repositoryAround(parent)?.workTree
    if (around !== undefined && objection(around) === undefined && !isInside(realPathOf(path) ?? "/", around))
      return `the link ${path} leads out of ${around}, where a command could have made it`
  }
  return undefined
}

export const locate = (spec: ProjectSpec, reach: Reach): Effect.Effect<Location, BackendFailed> =>
  Effect.gen(function* () {
    const unusable = (cause: string): BackendFailed =>
      new BackendFailed({ backend: reach.backend, reason: cannotWorkIn(spec.directory, cause) })
    const start = yield* Effect.try({
      try: () => {
        if (isInside(spec.directory, spec.workspace)) makeWorkspace(spec)
        return fs.realpathSync.native(spec.directory)
      },
      catch: (error) => unusable(causeOf(error))
    })
    if (statOf(start)?.isDirectory() !== true) return yield* unusable("it is not a directory")
    const landmarks = landmarksOf(spec)
    const objection = (path: string): string | undefined => reach.objection?.(path) ?? objectionTo(path, landmarks)
    const cause = objection(start) ?? leavesItsProject(spec, objection)
    if (cause !== undefined) return yield* unusable(cause)
    const { hidden } = landmarks
    const repository = reach.takesRepository ? repositoryAround(start) : undefined
    if (repository === undefined || objection(repository.workTree) !== undefined)
      return { root: start, start, outside: undefined, hidden }
    const { workTree: root, commonDirectory } = repository
    const isOutside = !isInside(commonDirectory, root) && objection(commonDirectory) === undefined
    return { root, start, outside: isOutside ? commonDirectory : undefined, hidden }
  })
