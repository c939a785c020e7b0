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
import { namesIn, realPathOf, statOf } from "../sandbox/project/files.js"
import { objectionAt } from "../sandbox/project/locate.js"
import { repositoryAround } from "../sandbox/project/repository.js"
import type { FollowedLogin } from "./Login.js"
import { followTokens, Login } from "./Login.js"
import { ensureEntry, putInside, removeIfEmpty } from "./privateFiles.js"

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
  readonly logins: ReadonlyArray<FollowedLogin>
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
const requireUsable = ({ onHost, isMoved, folder }: PlacedFolder, project: ProjectSpec): void => {
  if (!isMoved && !folder.isProfile) return
  const [path, start] = [realPathOf(onHost) ?? onHost, realPathOf(project.directory) ?? project.directory]
  const around = repositoryAround(start)?.workTree
  const root = around === undefined || objectionAt(project, around) !== undefined ? start : around
  const objection = folder.isProfile ? undefined : objectionAt(project, path)
  const cause = isInside(path, root) || isInside(root, path) ? "it overlaps the project" : objection
  if (cause !== undefined)
    throw new RunFailed({ reason: `the agent cannot keep its files in ${onHost}: ${cause}. Choose another folder.` })
}

/** It throws. */
export const openFolder = (placed: PlacedFolder, plan: FolderPlan): OpenFolder => {
  const { settings = [], logins = [], tokenFiles = [], history = [], hooks = {} } = placed.folder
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
  const entriesOf = (name: string): Array<string> => {
    if (!name.endsWith("/*")) return [name]
    const folder = name.slice(0, -1)
    const entries = new Set([onHost, store].flatMap((base) => namesIn(`${base}/${folder}`)))
    return Array.from(entries, (entry) => folder + entry).filter((each) => !(each in hooks))
  }
  const shown = settings.flatMap(entriesOf).flatMap((name): Array<RunMount> => {
    const path = `${onHost}/${bare(name)}`
    if (!isInHistory(name)) {
      const real = realPathOf(path)
      if (real !== undefined) return [mountInStore(name, real, false)]
      // An earlier run's mount point would read as a broken file.
      removeIfEmpty(`${store}/${bare(name)}`)
      return []
    }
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
    logins: [
      ...logins.map((name) => new Login(`${onHost}/${name}`, store, name)),
      ...tokenFiles.map((name) => followTokens(`${onHost}/${name}`, `${store}/${name}`))
    ]
  }
}
