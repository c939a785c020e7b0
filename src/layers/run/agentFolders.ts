/** Makes the private folders that take the place of an agent's own, and lists what is mounted in them. */
import * as fs from "node:fs"
import * as Either from "effect/Either"
import type { PlacedFolder } from "../../domain/run/agentAccess.js"
import { RunFailed } from "../../domain/run/errors.js"
import type { ProjectSpec } from "../../domain/sandbox/project/ProjectSpec.js"
import type { RunMount } from "../../domain/sandbox/RunSupport.js"
import { isInside } from "../../domain/text/paths.js"
import { attempt } from "../os/attempt.js"
import { codeOf } from "../os/systemError.js"
import { realPathOf, statOf } from "../sandbox/project/files.js"
import { objectionAt } from "../sandbox/project/locate.js"
import { repositoryAround } from "../sandbox/project/repository.js"
import { Login } from "./Login.js"
import { ensureEntry, putInside } from "./privateFiles.js"

export interface FolderPlan {
  readonly project: ProjectSpec
  /** The private folder. */
  readonly store: string
  /** Where to write the files that the sandbox gets read-only. */
  readonly drafts: string
  /** Whether the sandbox has the host's paths. An agent files its history by path, so only then is that shared. */
  readonly hasHostPaths: boolean
  readonly hook: { readonly command: string; readonly seconds: number }
}

export interface OpenFolder {
  readonly mounts: ReadonlyArray<RunMount>
  readonly logins: ReadonlyArray<Login>
}

const bare = (name: string): string => name.replace(/\/$/, "")

const readIfThere = (path: string): Buffer | undefined => {
  try {
    return fs.readFileSync(path)
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined
    throw error
  }
}

/** A sandbox could put links in a folder that lies in its project. */
const requireUsable = ({ onHost, isMoved }: PlacedFolder, project: ProjectSpec): void => {
  if (!isMoved) return
  const [path, start] = [realPathOf(onHost) ?? onHost, realPathOf(project.directory) ?? project.directory]
  const around = repositoryAround(start)?.workTree
  const root = around === undefined || objectionAt(project, around) !== undefined ? start : around
  const cause = isInside(path, root) || isInside(root, path) ? "it overlaps the project" : objectionAt(project, path)
  if (cause !== undefined)
    throw new RunFailed({ reason: `the agent cannot keep its files in ${onHost}: ${cause}. Choose another folder.` })
}

/** It throws. */
export const openFolder = (placed: PlacedFolder, plan: FolderPlan): OpenFolder => {
  const { settings = [], logins = [], history = [], hooks = {} } = placed.folder
  const { hasHostPaths, hook } = plan
  requireUsable(placed, plan.project)
  for (const path of [plan.store, ...(hasHostPaths ? [placed.onHost] : [])])
    fs.mkdirSync(path, { recursive: true, mode: 0o700 })
  const store = fs.realpathSync.native(plan.store)
  const onHost = realPathOf(placed.onHost) ?? placed.onHost
  const target = hasHostPaths ? onHost : placed.inSandbox
  const mountOf = (name: string, source: string, isWritable: boolean): RunMount => ({
    source,
    target: `${target}/${bare(name)}`,
    isWritable
  })
  const mountInStore = (name: string, source: string, isWritable: boolean): RunMount => {
    ensureEntry(store, bare(name), fs.statSync(source).isDirectory())
    return mountOf(name, source, isWritable)
  }

  // A link could lead anywhere, so such a history stays private.
  const shared = (hasHostPaths ? history : []).filter((name) => {
    const path = `${onHost}/${bare(name)}`
    if (statOf(path) === undefined) ensureEntry(onHost, bare(name), name.endsWith("/"))
    return realPathOf(path) === path
  })
  const isInHistory = (name: string): boolean => history.some((each) => isInside(bare(name), bare(each)))
  const shown = settings.flatMap((name): Array<RunMount> => {
    const path = `${onHost}/${bare(name)}`
    if (!isInHistory(name)) return [realPathOf(path) ?? []].flat().map((real) => mountInStore(name, real, false))
    if (!shared.some((each) => isInside(bare(name), bare(each)))) return []
    ensureEntry(onHost, bare(name), name.endsWith("/"))
    return [mountOf(name, path, false)]
  })
  const guards = Object.entries(hooks).flatMap(([name, withHook]): Array<RunMount> => {
    const text = Either.getOrThrowWith(
      withHook(readIfThere(`${onHost}/${name}`)?.toString(), hook.command, hook.seconds),
      (fault) =>
        new RunFailed({ reason: `the guard cannot be added to ${onHost}/${name}: ${fault} Correct that file.` })
    )
    fs.mkdirSync(plan.drafts, { recursive: true })
    putInside(plan.drafts, name, text ?? "")
    return [mountInStore(name, `${plan.drafts}/${name}`, false)]
  })
  for (const [name, source] of placed.copies) {
    const [own, theirs] = [statOf(`${store}/${name}`), attempt(() => fs.statSync(source))]
    if (theirs?.isFile() && !(own?.isFile() && own.mtimeMs > theirs.ctimeMs))
      putInside(store, name, fs.readFileSync(source))
  }
  return {
    mounts: [
      { source: store, target, isWritable: true },
      ...shared.map((name) => mountInStore(name, `${onHost}/${bare(name)}`, true)),
      ...shown,
      ...guards
    ],
    logins: logins.map((name) => new Login(`${onHost}/${name}`, store, name))
  }
}
