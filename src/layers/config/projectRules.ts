/** Finds and reads the `.hermes/rules.yaml` of a directory and of every folder above it. */

import type { Stats } from "node:fs"
import { existsSync, lstatSync, realpathSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import type { Projects, RulesFile } from "../../domain/approvals/OwnRule.js"
import { projectRulesFormat } from "../../domain/config/projectRules.js"
import { projectRulesFile } from "../../domain/host/agentFiles.js"
import type { Host } from "../../domain/host/Host.js"
import { attempt } from "../os/attempt.js"
import { watchFile } from "./watchFile.js"

const statOf = (path: string): Stats | undefined => {
  try {
    return lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

/** The same line may be about to create the directory, so only the part that exists is resolved. Each is looked at once. */
const makeResolver = (): ((path: string) => string) => {
  const known = new Map<string, string>()
  const realPathOf = (path: string): string => {
    const real =
      known.get(path) ??
      attempt(() => realpathSync.native(path)) ??
      (path === dirname(path) ? path : join(realPathOf(dirname(path)), basename(path)))
    known.set(path, real)
    return real
  }
  return realPathOf
}

const stickyBit = 0o1000

/** Anyone can plant a folder in `/tmp`, and the closed `.hermes` in another user's home is their profile. */
const isAnothers = (folder: string, { uid }: Stats, host: Host): boolean => {
  if (uid === host.uid) return false
  const parent = dirname(folder)
  const isHome = /^\/(root|(home|Users)\/[^/]+)$/.test(parent)
  return isHome ? !existsSync(`${folder}/.`) : uid !== 0 && ((statOf(parent)?.mode ?? 0) & stickyBit) !== 0
}

const misnamed = (path: string): RulesFile => ({
  path,
  state: "malformed",
  content: projectRulesFormat.empty,
  problem: { file: path, message: "this file is not read. Rename it to rules.yaml." }
})

const mostWatched = 256

export const projectReader = (
  host: Host,
  startedAt: number
): ((directories: ReadonlyArray<string>) => Effect.Effect<Projects>) => {
  const watchers = new Map<string, Effect.Effect<RulesFile>>()

  const fileIn = (directory: string): Effect.Effect<RulesFile> | undefined => {
    const path = `${directory === "/" ? "" : directory}/${projectRulesFile}`
    const folder = path.slice(0, path.lastIndexOf("/"))
    const stats = statOf(folder)
    if (stats === undefined || stats.isFile() || isAnothers(folder, stats, host)) return undefined
    const watcher = watchers.get(path) ?? watchFile(projectRulesFormat, path, startedAt)
    if (watchers.size >= mostWatched) watchers.clear()
    watchers.set(path, watcher)
    const slip = `${folder}/rules.yml`
    return Effect.map(watcher, (file) => (file.state === "absent" && existsSync(slip) ? misnamed(slip) : file))
  }

  return (directories) =>
    Effect.suspend(() => {
      const aliases = new Map<string, Array<string>>()
      const realPathOf = makeResolver()
      const visited = new Set<string>()
      for (const directory of directories) {
        const real = realPathOf(directory)
        if (real !== directory) aliases.set(directory, [real])
        for (const start of [real, directory]) for (let at = start; !visited.has(at); at = dirname(at)) visited.add(at)
      }
      const folders = aliases.size === 0 ? visited : new Set(Array.from(visited, realPathOf))
      return Effect.map(Effect.all([...folders].flatMap((folder) => fileIn(folder) ?? [])), (files) => ({
        files: files.filter(({ state }) => state !== "absent"),
        aliases,
        home: host.home
      }))
    })
}
