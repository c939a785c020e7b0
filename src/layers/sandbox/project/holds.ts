/**
 * Records what each open sandbox has put into a project. Removing a mount point takes the mount away from every
 * sandbox, so only the last one to need it may. All of this runs under one lock.
 */

import * as fs from "node:fs"
import { dirname } from "node:path"
import { attempt } from "../../os/attempt.js"
import { isRunning, processSpace } from "../../os/processes.js"
import type { EngineAddress } from "../docker/engine.js"
import { makeFolder, namesIn, statOf } from "./files.js"
import type { GitCopy } from "./GitCopy.js"
import type { Baseline } from "./review.js"

export interface Container {
  readonly engine: EngineAddress
  readonly name: string
}

export interface Hold {
  /** Its own file. */
  readonly path: string
  readonly space: string
  /** The process that opened the sandbox, and the one that cleans up after it. */
  readonly pids: ReadonlyArray<number>
  /** The empty directories that were made as mount points, by this sandbox or by another. */
  readonly points: ReadonlyArray<string>
  readonly container?: Container | undefined
  /** Absent once what the sandbox wrote has been dealt with. */
  readonly work?: { readonly baseline: Baseline; readonly copies: ReadonlyArray<GitCopy> } | undefined
}

/** Decides where the holder cannot be seen, as in another container. */
const lapsedMillis: number = 24 * 3600 * 1000

export const holdsIn = (root: string): string => `${root}/runtime/project-holds`

export const readHold = (path: string): Hold | undefined =>
  attempt(() => ({ ...(JSON.parse(fs.readFileSync(path, "utf8")) as Hold), path }))

export const writeHold = (hold: Hold): void => {
  fs.writeFileSync(`${hold.path}.new`, JSON.stringify(hold))
  fs.renameSync(`${hold.path}.new`, hold.path)
}

export const holdsBeside = (path: string): Array<Hold> =>
  namesIn(dirname(path))
    .map((name) => `${dirname(path)}/${name}`)
    .filter((other) => other !== path && other.endsWith(".json"))
    .flatMap((other) => readHold(other) ?? [])

export const isLive = ({ path, space, pids }: Hold): boolean =>
  space === processSpace() ? pids.some(isRunning) : Date.now() - (statOf(path)?.mtimeMs ?? 0) < lapsedMillis

export const sharesContainer = ({ path, container }: Hold): boolean =>
  holdsBeside(path).some((other) => other.container?.name === container?.name && isLive(other))

/** Of these paths and their parents, those that are missing or are another sandbox's mount points. Parents come first. */
export const pointsFor = (paths: ReadonlyArray<string>, others: ReadonlyArray<Hold>): Array<string> => {
  const made = new Set(others.flatMap(({ points }) => points))
  const points = new Set<string>()
  for (const path of paths)
    for (let at = path; made.has(at) || statOf(at) === undefined; at = dirname(at)) points.add(at)
  return [...points].sort()
}

export const makePoints = ({ points }: Hold): void => {
  for (const point of points) if (statOf(point) === undefined) makeFolder(point)
}

/** A directory that the host has filled meanwhile stays. */
export const dropHold = (hold: Hold): void => {
  const needed = new Set(holdsBeside(hold.path).flatMap(({ points }) => points))
  for (const point of [...hold.points].reverse()) if (!needed.has(point)) attempt(() => fs.rmdirSync(point))
  fs.rmSync(hold.path, { force: true })
}
