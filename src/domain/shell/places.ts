/** What kind of place a path is. Everything here works on text: the analysis cannot see the disk. */
import { homeSecrets, isSecretFile, profileSecrets, skillSecrets, systemSecrets } from "../host/secretFiles.js"
import type { Matcher } from "../text/glob.js"
import { globMatcher } from "../text/glob.js"
import { isGlob, isUnknown, marks } from "../text/marks.js"
import { isInside } from "../text/paths.js"
import type { ShellContext } from "./Fact.js"

/** What a path is depends on its start, so the rest of a longer one is left unknown. */
const longestPath = 1024

/** A path that starts with unknown text could be anywhere, and stays as it is. */
export const absolute = (path: string, cwd: string): string => {
  // `join` gives a flat string, which the many tests that follow read faster than a concatenation.
  const full = path.startsWith("/") || isUnknown(path.charAt(0)) ? path : [cwd, path].join("/")
  if (full.length < longestPath && !/\/(\.{0,2}(\/|$)|proc\/|System\/|private\/)/.test(full)) return full
  const parts: Array<string> = []
  for (const part of full.split("/")) {
    if (part === "" || part === ".") continue
    if (part !== "..") parts.push(part)
    else if (parts.at(-1)?.includes(marks.anyText) !== true && (parts.length > 1 || full.startsWith("/"))) parts.pop()
  }
  const whole = (full.startsWith("/") ? "/" : "") + parts.join("/")
  const normal = whole.length < longestPath ? whole : `${whole.slice(0, longestPath >> 1)}/${marks.plainText}`
  return normal.replace(
    /^(\/proc\/[^/]+\/root|\/System\/Volumes\/Data)+(\/|$)|^\/private\/(?=(etc|var|tmp)(\/|$))/,
    "/"
  )
}

const anyHome = /^\/(?:(?:home|users|var\/home)\/[^/\uffff]+|root|var\/root)(?=\/|$)/i

/** What follows a home directory, anyone's, in the path. Empty is the home itself. */
export const inHome = (path: string, { home }: ShellContext): string | undefined => {
  const length = home !== "/" && isInside(path, home) ? home.length : anyHome.exec(path)?.[0].length
  return length === undefined ? undefined : path.slice(length + 1)
}

let lastGlob: { readonly pattern: string; readonly matches: Matcher } | undefined

/** One pattern is tried on many names in a row. */
const matcherFor = (pattern: string): Matcher => {
  if (lastGlob?.pattern !== pattern) lastGlob = { pattern, matches: globMatcher(pattern, { ignoreCase: true }) }
  return lastGlob.matches
}

const fits = (pattern: string, name: string): boolean =>
  (pattern[0] === ".") === (name[0] === ".") &&
  (isGlob(pattern)
    ? matcherFor(pattern)(name)
    : pattern.length === name.length && pattern.toLowerCase() === name.toLowerCase())

export type Relation = "is" | "inside" | "holds"

type Segments = ReadonlyArray<string>

/** The first `most` names in a path, of its first 32 parts. */
const segments = (path: string, most = 32): Segments => {
  const names: Array<string> = []
  for (let from = 0, part = 0; from < path.length && part < 32 && names.length < most; part++) {
    const next = path.indexOf("/", from)
    const end = next < 0 ? path.length : next
    if (end > from) names.push(path.slice(from, end))
    from = end + 1
  }
  return names
}

const fitsSoFar = (path: Segments, place: Segments): boolean => {
  const shared = Math.min(path.length, place.length)
  for (let at = 0; at < shared; at++) if (!fits(path[at] ?? "", place[at] ?? "")) return false
  return true
}

const byDepth = (path: Segments, place: Segments): Relation =>
  path.length === place.length ? "is" : path.length > place.length ? "inside" : "holds"

const slash = 0x2f

/** An ASCII letter differs from its capital in this bit. */
const caseBit = 0x20

/** Whether two paths differ in a name while both are still plain ASCII, as most do within a few characters. */
const partEarly = (path: string, place: string): boolean => {
  const length = Math.min(path.length, place.length, 60)
  for (let at = 0; at < length; at++) {
    const one = path.charCodeAt(at)
    const other = place.charCodeAt(at)
    if ((one | other) > 0x7f) return false
    // A slash at the start, or after another, ends no name.
    if (one !== other)
      return (
        (one ^ other) !== caseBit &&
        ((one !== slash && other !== slash) || (at > 0 && path.charCodeAt(at - 1) !== slash))
      )
  }
  return false
}

/** How a path, or something that its globs match, stands to a place. Case does not count, as on a Mac. */
export const relation = (path: string, place: string): Relation | undefined => {
  if (partEarly(path, place)) return undefined
  if (isGlob(path)) {
    const [parts, others] = [segments(path), segments(place)]
    return fitsSoFar(parts, others) ? byDepth(parts, others) : undefined
  }
  const [lower, other] = [path.toLowerCase(), place.toLowerCase()]
  return lower === other ? "is" : isInside(lower, other) ? "inside" : isInside(other, lower) ? "holds" : undefined
}

interface PlaceIndex {
  readonly all: ReadonlyArray<Segments>
  /** That of the deepest. */
  readonly depth: number
  /** The codes of their first characters, in either case. */
  readonly initials: ReadonlySet<number>
  /** By the first name, in lower case. */
  readonly byFirst: ReadonlyMap<string, ReadonlyArray<Segments>>
}

const indexOf = (list: string | ReadonlyArray<string>): PlaceIndex => {
  const all = (typeof list === "string" ? list.trim().split(/\s+/) : list).map((place) => segments(place))
  const byFirst = new Map<string, Array<Segments>>()
  for (const place of all) {
    const first = (place[0] ?? "").toLowerCase()
    if (byFirst.get(first)?.push(place) === undefined) byFirst.set(first, [place])
  }
  const initials = new Set(Array.from(byFirst.keys(), (first) => first.charCodeAt(0) | caseBit))
  return { all, byFirst, initials, depth: Math.max(...all.map(({ length }) => length)) }
}

/** A test for a list of places, by the ways that a path may stand to one of them. It reads the list on first use. */
export const among = (
  list: string | ReadonlyArray<string>,
  ...ways: ReadonlyArray<Relation>
): ((path: string | undefined) => boolean) => {
  let index: PlaceIndex | undefined
  return (path = "") => {
    if (path === "" || path === "/") return false
    index ??= indexOf(list)
    const from = path[0] === "/" ? 1 : 0
    const initial = path.charCodeAt(from)
    if (initial <= 0x7f && !index.initials.has(initial | caseBit)) return false
    const end = path.indexOf("/", from)
    const first = path.slice(from, end < 0 ? path.length : end)
    const places = isGlob(first) ? index.all : index.byFirst.get(first.toLowerCase())
    if (places === undefined) return false
    const parts = segments(path, index.depth + 1)
    for (const place of places) if (ways.includes(byDepth(parts, place)) && fitsSoFar(parts, place)) return true
    return false
  }
}

const inTemp = among("/tmp /var/tmp /dev/shm /var/folders", "inside")

const ownTemp = ({ variables, distrustsVariables }: ShellContext): string =>
  (distrustsVariables !== true && variables.get("TMPDIR")?.replace(/\/+$/, "")) || "/tmp"

const isTemporary = (path: string, around: ShellContext): boolean =>
  (inTemp(path) || isInside(path, ownTemp(around))) && (inHome(path, around) === undefined || around.home === "/tmp")

/** A session that starts in the home directory has not made these its own. */
const isPersonal = among("Documents Desktop Pictures Photos Music Movies Videos Library", "inside")

/** In the session's directory, or nowhere that is known. */
export const isAtHand = (path: string, around: ShellContext): boolean =>
  !path.startsWith("/") ||
  (around.cwd !== "/" &&
    isInside(path, around.cwd) &&
    !(isInside(around.home, around.cwd) && isPersonal(inHome(path, around)))) ||
  isTemporary(path, around)

/** The path below the profile that it lies in. Empty is the profile's own directory. */
export const inProfile = (path: string, around: ShellContext): string | undefined => {
  const { root } = around.policyDirectories
  const own = relation(path, root)
  if (own !== "is" && own !== "inside" && !/\/\.(h|[\ufdd7-\ufdd9])/i.test(path)) return undefined
  const homely = inHome(path, around)
  const below =
    homely !== undefined && fits(homely.split("/")[0] ?? "", ".hermes")
      ? segments(homely).slice(1)
      : path.startsWith("/") && (own === "is" || own === "inside")
        ? segments(path).slice(segments(root).length)
        : undefined
  return below?.slice(fits(below[0] ?? "", "profiles") && !isGlob(below[0] ?? "") ? 2 : 0).join("/")
}

const isHomeCredential = among(homeSecrets, "is", "inside")

export const isCredentialStore = (path: string, around: ShellContext): boolean => isHomeCredential(inHome(path, around))

const isProfileSecret = among(profileSecrets, "is", "inside")

const isSkillSecret = among(skillSecrets, "is", "inside")

const isOwnSecret = (path: string, around: ShellContext): boolean => {
  const own = inProfile(path, around)
  if (own === undefined) return false
  return isProfileSecret(own) || (isSkillSecret(own) && around.protection?.grantedFiles.includes(own) !== true)
}

const isSystemSecret = among(systemSecrets, "is", "inside")

/** Files that lie beside secrets and hold none. */
const isPublic = (path: string): boolean =>
  /(\.pub|\/known_hosts(\.old)?|\/authorized_keys2?|\/\.(ssh|aws)\/config|\/ca\.crt|\/namespace)$/.test(path)

const othersEnvironment = /^\/proc\/(?!self\/)[^/]+\/environ$/

/** Whether a file, or a directory that is read whole, holds keys or passwords. */
export const holdsSecrets = (path: string, around: ShellContext): boolean =>
  !isPublic(path) &&
  (isCredentialStore(path, around) ||
    isSecretFile(path) ||
    othersEnvironment.test(path) ||
    isOwnSecret(path, around) ||
    (path.startsWith("/") && isSystemSecret(path) && !/^\/(\ufdd7|etc\/\ufdd7)/.test(path)))

const diskName =
  /^\/dev\/(([shv]|xv)d[a-z\ufdd0-\uffff]|nvme|mmcblk|r?disk|md[\d/]|dm-|mapper\/|nbd|dasd|mtd|a?da\d|root$|block\/|zvol\/|(vg|vol)[^/]*\/|[^/]*vg\d*\/|k?mem$|\ufdd7)/

export const isDisk = (path: string): boolean => diskName.test(path)

export const isHarmlessDevice = (path: string): boolean =>
  /^\/dev\/(null|zero|full|u?random|std(in|out|err)|tty|console|(fd|pts|shm|tcp|udp)(\/.*)?)$|^\/proc\/[^/]+\/fd\//.test(
    path
  )
