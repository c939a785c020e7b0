/** Works out how a sandbox may see a project. It changes nothing. */

import { basename, dirname } from "node:path"
import type { ProjectMount, ProjectSpec } from "../../../domain/sandbox/project/ProjectSpec.js"
import { leadsToCode, protectedPaths } from "../../../domain/sandbox/project/protectedPaths.js"
import { isInside } from "../../../domain/text/paths.js"
import { isWritable } from "../../os/attempt.js"
import { readPlainFile, statOf } from "./files.js"
import { secretsToHide } from "./findSecrets.js"
import type { GitCopy } from "./GitCopy.js"
import type { IndexEntry } from "./git.js"
import { readIndex } from "./git.js"
import type { Location } from "./locate.js"
import { walkLogs } from "./logLinks.js"
import { Protection } from "./Protection.js"
import { folderFor, hooksIn, mountedIn, mountsOfCopy, referencedBy } from "./planGit.js"
import type { Repository } from "./repository.js"
import { repositoryAround, repositoryAt } from "./repository.js"
import type { Baseline } from "./review.js"
import { scan } from "./scan.js"

/** Each costs a few mounts, and a look before each command. Git's directory is read-only in the others. */
export const mostRepositories = 32

export interface Plan {
  readonly mounts: ReadonlyArray<ProjectMount>
  readonly copies: ReadonlyArray<GitCopy>
  /** Folders of hooks that a package manager writes anew at each install. The sandbox gets a copy to write. */
  readonly regenerated: ReadonlyArray<{ readonly path: string; readonly source: string }>
  readonly baseline: Baseline
  readonly isComplete: boolean
}

export interface Planned {
  readonly spec: ProjectSpec
  readonly location: Location
  /** The project's folder for this backend. */
  readonly store: string
  /** Paths in the project that the user has made writable. */
  readonly exempt: ReadonlyArray<string>
}

/** The mode of a gitlink, as the index holds it. */
const gitlinkMode = Buffer.from([0, 0, 0xe0, 0])

const below = (directory: string, paths: Iterable<string>): Array<string> =>
  [...paths].filter((path) => path.startsWith(`${directory}/`)).map((path) => path.slice(directory.length + 1))

const indexReader = (): ((repository: Repository) => ReadonlyMap<string, IndexEntry>) => {
  const read = new Map<string, ReadonlyMap<string, IndexEntry>>()
  return ({ gitDirectory }) => {
    const index = read.get(gitDirectory) ?? new Map(readIndex(gitDirectory)?.map((entry) => [entry.path, entry]))
    read.set(gitDirectory, index)
    return index
  }
}

/** A mount point cannot be moved. Otherwise a command could move a protected path's parent, and make another. */
const anchorsFor = (
  root: string,
  mounts: ReadonlyArray<ProjectMount>,
  more: ReadonlyArray<string>
): Array<ProjectMount> => {
  const mounted = new Set(mounts.map(({ path }) => path))
  const parents = [...mounted, ...more].flatMap((path) => {
    const chain: Array<string> = []
    for (let at = dirname(path); at !== root && isInside(at, root); at = dirname(at)) {
      if (mounted.has(at)) return []
      chain.push(at)
    }
    return chain
  })
  return [...new Set(parents)].map((path) => ({ kind: "anchor", path }))
}

export const planProject = ({ spec, location, store, exempt }: Planned): Plan => {
  const { root, start, outside, hidden } = location
  const found = scan(root, hidden)
  const repositories = found.workTrees.flatMap((workTree) => repositoryAt(workTree) ?? [])
  const indexOf = indexReader()
  const protection = new Protection(root, exempt)
  const regenerated: Array<Plan["regenerated"][number]> = []
  const gitlinks: Array<string> = []
  let hasHooks = false

  for (const repository of repositories) {
    const { hooks = `${repository.commonDirectory}/hooks`, files } = referencedBy(repository, spec.homes[0] ?? "/")
    const isInGit = (path: string): boolean =>
      isInside(path, repository.commonDirectory) && !statOf(path)?.isSymbolicLink()
    const installed = hooksIn(hooks)
    hasHooks ||= installed.length > 0
    // Husky's hooks run the scripts in the folder above them.
    const isOfHusky = basename(hooks) === "_" && isInside(dirname(hooks), root) && dirname(hooks) !== root
    if (isOfHusky && statOf(hooks)?.isDirectory())
      regenerated.push({ path: hooks, source: `${store}/${folderFor(hooks)}` })
    for (const path of [isOfHusky ? dirname(hooks) : hooks, ...installed, ...files])
      if (!isInGit(path)) protection.add(path, files.includes(path) ? "watched" : "mounted")
    const mayHaveGitlinks = readPlainFile(`${repository.gitDirectory}/index`)?.bytes.includes(gitlinkMode) === true
    if (mayHaveGitlinks || statOf(`${repository.workTree}/.gitmodules`) !== undefined)
      for (const { path, isGitlink } of indexOf(repository).values())
        if (isGitlink) gitlinks.push(`${repository.workTree}/${path}`)
  }
  // A submodule that is not checked out must not become a repository.
  for (const path of gitlinks) if (!found.workTrees.includes(path)) protection.add(path, "mounted")
  for (const directory of new Set([root, start])) {
    for (const { path, missing } of protectedPaths) {
      const isWatched = missing === "watched" || (missing === "hooked" && hasHooks)
      protection.add(`${directory}/${path}`, missing === "mounted" ? missing : isWatched ? "watched" : "ignored")
    }
    for (const path of below(directory, found.links).filter(leadsToCode))
      protection.add(`${directory}/${path}`, "ignored")
  }
  for (const path of found.protectedEntries) protection.add(path, "ignored")

  const mayWrite = (path: string): boolean =>
    isWritable(path) &&
    (isInside(path, root) ? !protection.covers(path) : outside !== undefined && isInside(path, outside))
  const working = repositories
    .filter(({ workTree, commonDirectory }) => !protection.covers(workTree) && mayWrite(commonDirectory))
    .slice(0, mostRepositories)
  const copied = new Set(working.flatMap(({ gitDirectory, commonDirectory }) => [commonDirectory, gitDirectory]))
  const gitDirectories = repositories.flatMap(({ gitDirectory, commonDirectory }) => [commonDirectory, gitDirectory])
  const isInCopy = (path: string): boolean => [...copied].some((directory) => isInside(path, directory))
  for (const path of [...[root, ...found.workTrees].map((workTree) => `${workTree}/.git`), ...gitDirectories])
    if (!isInCopy(path)) protection.add(path, "mounted")

  const tracking = [
    ...repositories,
    ...(found.secrets.length > 0 ? [repositoryAround(dirname(root)) ?? []].flat() : [])
  ]
  const secrets = secretsToHide(found.secrets, { spec, root, repositories: tracking }, indexOf)
  const inside = [...hidden, ...found.closed].filter((path) => isInside(path, root) && statOf(path) !== undefined)
  const covered = inside.filter((path) => !inside.some((other) => other !== path && isInside(path, other)))
  const isCovered = (path: string): boolean => covered.some((other) => isInside(path, other))
  const readOnly = [...protection.readOnly].filter(
    (path) => !protection.covers(dirname(path)) && !isInCopy(path) && !isCovered(path)
  )
  const empty = readOnly.filter((path) => !found.protectedEntries.includes(path) && !gitlinks.includes(path))
  const copies = [...copied].map((directory): GitCopy => {
    const users = working.filter(({ commonDirectory }) => commonDirectory === directory)
    const own = working.find(({ gitDirectory }) => gitDirectory === directory)
    const tracked = own === undefined || covered.length === 0 ? [] : [...indexOf(own).values()]
    const skipped = tracked
      .filter(({ path, isSkipped }) => !isSkipped && isCovered(`${own?.workTree}/${path}`))
      .map(({ path }) => path)
    return {
      directory,
      store: `${store}/${folderFor(directory, skipped)}`,
      skipped,
      mounted: mountedIn(directory, users.length === 0),
      hidden: own === undefined ? [] : below(own.workTree, secrets),
      excluded: users.flatMap(({ workTree }) => below(workTree, [...secrets, ...covered, ...empty])),
      safeGitlinks: own === undefined ? [] : below(own.workTree, [...gitlinks, ...found.workTrees])
    }
  })

  const mounts = [
    ...readOnly.map((path): ProjectMount => ({ kind: "readable", path, source: path })),
    ...copies.flatMap(mountsOfCopy),
    ...regenerated.map((each): ProjectMount => ({ kind: "writable", ...each })),
    ...secrets
      .filter((path) => !isInCopy(path) && !isCovered(path))
      .map((path): ProjectMount => ({ kind: "masked", path })),
    ...covered.map((path): ProjectMount => ({ kind: statOf(path)?.isDirectory() ? "sealed" : "masked", path }))
  ]
  const { watched } = protection
  const logs = copies.filter(({ mounted }) => mounted.includes("logs")).map(({ directory }) => `${directory}/logs`)
  const distinct = [...new Map(mounts.map((mount) => [mount.path, mount])).values()]
  const anchors = anchorsFor(
    root,
    distinct,
    watched.map(({ path }) => path)
  )
  return {
    mounts: [...anchors, ...distinct].sort((a, b) => (a.path < b.path ? -1 : 1)),
    copies,
    regenerated,
    baseline: {
      root,
      hidden,
      workTrees: found.workTrees,
      gitDirectories,
      watched,
      logs,
      logLinks: walkLogs(logs).links
    },
    isComplete: found.isComplete
  }
}
