/** Gives a project its own cache folders, which last, and which no tool on the host reads. */

import * as fs from "node:fs"
import { basename, dirname } from "node:path"
import type { BubblewrapSpec } from "../../../domain/sandbox/bubblewrap/BubblewrapSpec.js"
import { cacheFolders, installedInCache } from "../../../domain/sandbox/bubblewrap/cacheFolders.js"
import type { HostLayout, Mount } from "../../../domain/sandbox/bubblewrap/mounts.js"
import { isInside } from "../../../domain/text/paths.js"
import { isWritable } from "../../os/attempt.js"
import { ensureFolder, realPathOf, statOf } from "../project/files.js"

/** Where a directory is, or can be made. */
const placeFor = (path: string): string | undefined => {
  if (statOf(path) !== undefined) return realPathOf(`${path}/`)
  const parent = placeFor(dirname(path))
  const isClosed = parent !== undefined && fs.existsSync(parent) && !isWritable(parent)
  return parent === undefined || isClosed ? undefined : `${parent}/${basename(path)}`
}

export interface Caches {
  readonly mounts: ReadonlyArray<Mount>
  /** Their places in the home, of which some may be missing. */
  readonly points: ReadonlyArray<string>
}

/** `folder` is the project's own in the profile. */
export const prepareCaches = (spec: BubblewrapSpec, { writable, hidden }: HostLayout, folder: string): Caches => {
  const isInstalled = (program: string): boolean =>
    spec.path.split(":").some((directory) => directory.startsWith("/") && fs.existsSync(`${directory}/${program}`))
  const isTaken = (path: string): boolean =>
    writable.some((other) => isInside(path, other.path)) || hidden.some((other) => isInside(path, other.path))
  const caches = cacheFolders.flatMap(({ path: name, program }) => {
    const isWanted = program === undefined || fs.existsSync(`${spec.home}/${name}`) || isInstalled(program)
    const path = isWanted && fs.existsSync(`${spec.home}/`) ? placeFor(`${spec.home}/${name}`) : undefined
    return path === undefined || isTaken(path)
      ? []
      : [{ name, path, source: `${folder}/caches/${name.replace(/\//g, "-")}` }]
  })
  const mounts = caches.flatMap(({ name, path, source }): Array<Mount> => {
    fs.mkdirSync(source, { recursive: true, mode: 0o700 })
    const installed = (name === ".cache" ? installedInCache : [])
      .filter((each) => fs.existsSync(`${path}/${each}/`) && !isTaken(`${path}/${each}`))
      .map((each): Mount => {
        ensureFolder(source, `${source}/${each}`)
        return { kind: "readable", path: `${path}/${each}` }
      })
    return [{ kind: "writable", path, source }, ...installed]
  })
  return { mounts, points: caches.map(({ path }) => path) }
}
