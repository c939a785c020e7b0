import type { BigIntStats } from "node:fs"
import { accessSync, constants, lstatSync, readFileSync, readlinkSync } from "node:fs"
import type { FileKind, FileSystemLayout, Found, KnownPlaces, Survey } from "../../domain/files/Survey.js"
import type { Host } from "../../domain/host/Host.js"
import { attempt, mayExist } from "../os/attempt.js"
import { isReliable } from "../os/changeTime.js"
import { codeOf } from "../os/systemError.js"
import { expand, isLink, linksAmong, listingOf } from "./listLinks.js"

const mostLinks = 40

const statOf = (path: string): BigIntStats | undefined =>
  attempt(() => lstatSync(path, { bigint: true, throwIfNoEntry: false }))

type ReadLink = (path: string) => string | undefined

/** For one survey, whose paths share most of their directories. It gives nothing for what is not a link. */
const makeReadLink = (): ReadLink => {
  const targets = new Map<string, string | undefined>()
  return (path) => {
    if (!targets.has(path)) targets.set(path, isLink(path) ? attempt(() => readlinkSync(path)) : undefined)
    return targets.get(path)
  }
}

/** Unlike `realpath`, it follows a link to what does not exist yet. There is no result for a loop. */
const resolve = (path: string, readLink: ReadLink): string | undefined => {
  // The next part is the last.
  const rest = path.split("/").reverse()
  let real = ""
  for (let links = 0, part = rest.pop(); part !== undefined; part = rest.pop()) {
    if (part === "" || part === ".") continue
    const next = part === ".." ? real.slice(0, Math.max(0, real.lastIndexOf("/"))) : `${real}/${part}`
    const target = readLink(next)
    if (target !== undefined && ++links > mostLinks) return undefined
    if (target !== undefined) rest.push(...target.split("/").reverse())
    real = target === undefined ? next : target.startsWith("/") ? "" : real
  }
  return real || "/"
}

export const stampOf = ({ size, ino, mtimeNs }: BigIntStats): string => `${size} ${ino} ${mtimeNs}`

const versionOf = ({ dev, ino, ctimeNs }: BigIntStats): string | undefined =>
  isReliable({ ctimeMs: Number(ctimeNs / 1000n) / 1000 }) ? `${dev} ${ino} ${ctimeNs}` : undefined

export const kindOf = (stats: BigIntStats | undefined): FileKind =>
  stats === undefined ? "missing" : stats.isFile() ? "file" : stats.isDirectory() ? "directory" : "special"

export const isClosed = (path: string, kind: FileKind): boolean => {
  if (kind === "missing" && !mayExist(path)) return false
  try {
    accessSync(path, constants.R_OK | (kind === "directory" ? constants.X_OK : 0))
    return false
  } catch (error) {
    return codeOf(error) === "EACCES"
  }
}

const accounts = (): Map<string, string> =>
  new Map(
    (attempt(() => readFileSync("/etc/passwd", "utf8")) ?? "").split("\n").flatMap((line) => {
      const [name = "", , , , , home] = line.split(":")
      return home === undefined ? [] : [[name, home]]
    })
  )

const siteOf = (host: Host, landmarks: KnownPlaces, hardLinked: ReadonlyMap<string, BigIntStats>): FileSystemLayout => {
  const readLink = makeReadLink()
  const homes = [...new Set([host.home, host.accountHome, ...landmarks.homes])]
  const roots = [...new Set([landmarks.root, ...homes.map((home) => `${home}/.hermes`)])]
  const profiles = roots.flatMap((root) => [root, ...expand(root, "profiles/*")])
  // A profile that is listed as a directory, in a folder that is where it seems, is no link and lies behind none.
  const plain = new Set(
    roots
      .map((root) => `${root}/profiles`)
      .filter((folder) => resolve(folder, readLink) === folder)
      .flatMap(
        (folder) => listingOf(folder)?.flatMap((each) => (each.isDirectory() ? `${folder}/${each.name}` : [])) ?? []
      )
  )
  const below = (among: typeof linksAmong): Array<string> => [
    ...homes,
    ...profiles.filter((profile) => !plain.has(profile)),
    ...landmarks.absolute,
    ...homes.flatMap(among(landmarks.inHomes)),
    ...profiles.flatMap(among(landmarks.inProfiles))
  ]
  const links = below(linksAmong)
    .map((path) => ({ path, real: resolve(path, readLink) ?? path }))
    .filter(({ path, real }) => path !== real)
  const all = hardLinked.size === 0 ? [] : below((names) => (base) => names.flatMap((name) => expand(base, name)))
  for (const path of all) {
    const other = statOf(resolve(path, readLink) ?? path)
    for (const [real, { ino, dev }] of hardLinked)
      if (other?.ino === ino && other.dev === dev) links.push({ path, real })
  }
  return { cwd: host.cwd, home: host.home, accountHome: host.accountHome, homes: [...accounts().values()], links }
}

export const surveyHost = (host: Host, paths: ReadonlyArray<string>, landmarks: KnownPlaces): Survey => {
  const hardLinked = new Map<string, BigIntStats>()
  const readLink = makeReadLink()
  let site: FileSystemLayout | undefined
  const find = (path: string): Found => {
    const [, user, rest = ""] = /^~([^/]*)(.*)$/s.exec(path) ?? []
    const home = user === undefined ? undefined : user === "" ? host.home : accounts().get(user)
    const written = home !== undefined ? home + rest : path.startsWith("/") ? path : `${host.cwd}/${path}`
    const real = resolve(written, readLink)
    const stats = real === undefined ? undefined : statOf(real)
    if (real !== undefined && stats?.isFile() && stats.nlink > 1n) hardLinked.set(real, stats)
    return {
      path,
      written,
      real: real ?? written,
      kind: real === undefined ? "loop" : isClosed(real, kindOf(stats)) ? "closed" : kindOf(stats),
      size: Number(stats?.size ?? 0),
      modifiedAt: Number(stats?.mtimeMs ?? 0) / 1000,
      mode: Number(stats?.mode ?? 0) & 0o7777,
      stamp: stats?.isFile() ? stampOf(stats) : "",
      version: stats?.isFile() ? versionOf(stats) : undefined
    }
  }
  return {
    found: paths.map(find),
    // A caller that only asks what exists never needs it.
    get site(): FileSystemLayout {
      site ??= siteOf(host, landmarks, hardLinked)
      return site
    }
  }
}
