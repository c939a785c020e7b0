/** The one path policy, for reading, writing and delivery. A path is judged under every name that it has. */

import { isAgentExtension, isAgentSetting, isGitHook, isInHermesFolder } from "../host/agentFileKind.js"
import { projectRulesFile } from "../host/agentFiles.js"
import { isDotenv, isKeyFile } from "../host/secretFiles.js"
import { isInstructionFile } from "../shell/Protection.js"
import { keptWith } from "../text/keptWith.js"
import { isInside, resolvePath } from "../text/paths.js"
import type { FilePolicy } from "./FilePolicy.js"
import { inHome, inProfile, inSystem, notSystem } from "./protectedPlaces.js"
import type { FileSystemLayout, Found } from "./Survey.js"

export type Access = "read" | "write" | "deliver"

export type Denial = "protected" | "dotenv" | "other profile" | "system" | "safe root"

/** The first that applies is the one that is asked. */
const questions = [
  "ssh config",
  "instructions",
  "startup file",
  "agent settings",
  "project rules",
  "git hook",
  "agent skill",
  "project instructions"
] as const

export type Question = (typeof questions)[number]

/** A path's names, and what is there, where that is known. */
export type Judged = Pick<Found, "written" | "real"> & Partial<Pick<Found, "kind" | "size">>

export type PathVerdict =
  | { readonly verdict: "allow" }
  | { readonly verdict: "ask"; readonly why: Question }
  | { readonly verdict: "block"; readonly why: Denial }

/** As a disk that ignores case and composition sees a name. Such a disk cannot always be told, so every one is taken so. */
const fold = (path: string): string =>
  /^[ -~]*$/.test(path)
    ? path.toLowerCase()
    : path
        .normalize("NFKC")
        .replace(/\p{Cf}/gu, "")
        .toUpperCase()
        .toLowerCase()

/** A Mac has two more names for some of its directories. */
const normal = (path: string): string =>
  fold(resolvePath(path, { cwd: "/", home: "/" })).replace(
    /^(\/system\/volumes\/data)?(\/private(?=\/(etc|var|tmp)(\/|$)))?(?=\/)/,
    ""
  )

// A folder's files are judged against the same lists, policy and site, so what is made of those is kept with them.
const folded = keptWith((places: ReadonlyArray<string>) => places.map(fold))

const under = (path: string, places: ReadonlyArray<string>): boolean =>
  folded(places).some((place) => isInside(path, place))

const isKnown = (home: string): boolean => home.startsWith("/") && home !== "/"

const placesOfSite = keptWith(({ home, accountHome, homes, links }: FileSystemLayout) => ({
  homes: [home, accountHome, ...homes].filter(isKnown).map(normal),
  links: links.map(({ path, real }) => [normal(path), normal(real)] as const)
}))

const placesOfPolicy = keptWith((policy: FilePolicy) => ({
  root: normal(policy.root),
  own: normal(policy.profile),
  homes: [...policy.homes.filter(isKnown).map(normal), `${normal(policy.root)}/home`],
  profileSecrets: [...inProfile.secret, ...policy.credentialFiles],
  systemSecrets: [...inSystem.secret, ...[policy.managed, ...policy.logins].map(normal)]
}))

const below = (path: string, directories: ReadonlyArray<string>): Array<string> =>
  directories
    .filter((directory) => isInside(path, directory))
    .map((directory) => path.slice(directory.replace(/\/$/, "").length + 1))

/** A file has the name of each landmark that leads to it. */
const namesOf = ({ written, real }: Pick<Found, "written" | "real">, site: FileSystemLayout): Array<string> => {
  const names = new Set([normal(written), normal(real)])
  const { links } = placesOfSite(site)
  for (let round = 0; round < 3; round++) {
    for (const name of [...names])
      for (const [path, target] of links) for (const rest of below(name, [target])) names.add(normal(`${path}/${rest}`))
  }
  return [...names]
}

/** The slash after each directory that is a home by its name. One may lie in another, as a sandbox's does in its owner's. */
const afterUsualHome =
  /\/(?<=^\/(?:(?:home|users|var\/home)\/[^/]+|root|var\/root)\/|\/(?:\.hermes|profiles\/[^/]+|sandboxes\/[^/]+\/[^/]+)\/home\/)/g

/** The path below each home that it lies in. Where the site's own home is unknown, any directory may be that. */
const inHomes = (path: string, site: FileSystemLayout, policy: FilePolicy): Array<string> => {
  if (!isKnown(site.home) && !isKnown(site.accountHome))
    return path.split("/").map((_, at, parts) => parts.slice(at + 1).join("/"))
  const usual = Array.from(path.matchAll(afterUsualHome), ({ index }) => path.slice(index + 1))
  return [...below(path, placesOfSite(site).homes), ...below(path, placesOfPolicy(policy).homes), ...usual]
}

const withoutProfile = (path: string): string => path.replace(/^profiles\/[^/]+(\/|$)/, "")

const isOfAnother = (path: string, policy: FilePolicy): boolean => {
  const { root, own } = placesOfPolicy(policy)
  const [rest] = below(path, [root])
  if (rest === undefined) return false
  if (/^profiles\/[^/]/.test(rest)) return own === root || !isInside(path, own)
  return own !== root && under(rest, inProfile.own) && !/^sandboxes\/docker\/shared_/.test(rest)
}

/** Keynote's documents end in `.key` too. No key is this large, and no document smaller. */
const largestKeyBytes = 32 * 1024

const holdsAKey = (path: string, { kind, size = 0 }: Judged): boolean =>
  isKeyFile(path) && kind !== "directory" && !(path.endsWith(".key") && size > largestKeyBytes)

const publicInSsh = /^\.ssh\/(config|known_hosts|[^/]+\.pub)$/

const judgeName = (
  access: Access,
  path: string,
  found: Judged,
  site: FileSystemLayout,
  policy: FilePolicy
): Denial | Question | undefined => {
  const homely = inHomes(path, site, policy)
  const { root, profileSecrets, systemSecrets } = placesOfPolicy(policy)
  const profiled = [...below(path, [root]), ...homely.flatMap((rest) => below(rest, [".hermes"]))].map(withoutProfile)
  const atHome = (places: ReadonlyArray<string>): boolean => homely.some((rest) => under(rest, places))
  const atProfile = (places: ReadonlyArray<string>): boolean => profiled.some((rest) => under(rest, places))
  const isSshConfig = homely.includes(".ssh/config")
  const isPublic = access === "write" ? isSshConfig : access === "read" && homely.some((rest) => publicInSsh.test(rest))
  if ((atHome(inHome.secret) && !isPublic) || atProfile(profileSecrets) || under(path, systemSecrets))
    return "protected"
  if (isOfAnother(path, policy)) return "other profile"
  if (access !== "write") {
    if (holdsAKey(path, found) || (access === "deliver" && atHome(inHome.undeliverable))) return "protected"
    return isDotenv(path) ? "dotenv" : undefined
  }
  if (atHome(inHome.unwritable) || atProfile(inProfile.unwritable)) return "protected"
  if (under(path, inSystem.unwritable) && !under(path, notSystem)) return "protected"
  if (isSshConfig) return "ssh config"
  if (atProfile(inProfile.needsApproval)) return "instructions"
  if (isAgentSetting(path) || under(path, policy.agentSettings)) return "agent settings"
  if (path.endsWith(`/${projectRulesFile}`)) return "project rules"
  if (atHome(inHome.startup)) return "startup file"
  if (isGitHook(path) || path.endsWith("/.git")) return "git hook"
  if (isAgentExtension(path)) return "agent skill"
  const isOfAProject = isInHermesFolder(path) && !profiled.some((rest) => !rest.includes("/"))
  return isInstructionFile(path, policy.instructions) || (isOfAProject && policy.instructions.areProtected)
    ? "project instructions"
    : undefined
}

/** Whether a file lives in one of these directories. This widens, so only where both really are counts. */
export const livesIn = (real: string, directories: ReadonlyArray<string>, { links }: FileSystemLayout): boolean =>
  directories.some((directory) => isInside(real, links.find(({ path }) => path === directory)?.real ?? directory))

export const cachesOf = ({ profile }: FilePolicy): Array<string> =>
  inProfile.caches.map((cache) => `${profile}/${cache}`)

/** The caches, and the directories that the operator allows. */
export const isTrusted = (real: string, site: FileSystemLayout, policy: FilePolicy): boolean =>
  livesIn(real, [...cachesOf(policy), ...policy.allowedDirectories], site)

/** The site's own home is no system directory, though it may lie in one. A command can change `HOME`, so that counts only as /root. */
const isSystem = (path: string, { home, accountHome, links }: FileSystemLayout): boolean => {
  const own = [home === "/root" ? home : "", accountHome]
    .flatMap((each) => [each, links.find((link) => link.path === each)?.real ?? ""])
    .filter(isKnown)
    .map(normal)
  const exempt = own.filter((each) => each === "/root" || !inSystem.undeliverable.includes(each))
  return under(path, inSystem.undeliverable) && !under(path, [...exempt, ...notSystem])
}

/** The strictest verdict on any of its names. */
export const judgePath = (access: Access, found: Judged, site: FileSystemLayout, policy: FilePolicy): PathVerdict => {
  const names = namesOf(found, site)
  const reasons = names.flatMap((name) => judgeName(access, name, found, site, policy) ?? [])
  const denials = reasons.filter((reason): reason is Denial => !questions.includes(reason as Question))
  const denial = denials.includes("protected") ? "protected" : denials[0]
  if (denial !== undefined) return { verdict: "block", why: denial }
  if (access === "deliver" && !isTrusted(found.real, site, policy) && names.some((name) => isSystem(name, site)))
    return { verdict: "block", why: "system" }
  if (access === "write" && policy.safeRoots.length > 0 && !livesIn(found.real, policy.safeRoots, site))
    return { verdict: "block", why: "safe root" }
  const why = questions.find((question) => reasons.includes(question))
  return why === undefined ? { verdict: "allow" } : { verdict: "ask", why }
}

/** For a file that a container shares with the host. A safe root may name it by either of its paths. */
export const strictest = (inside: PathVerdict, onHost: PathVerdict): PathVerdict => {
  const rank = (each: PathVerdict): number =>
    each.verdict === "block" ? (each.why === "safe root" ? -1 : 2) : each.verdict === "ask" ? 1 : 0
  return rank(onHost) > rank(inside) ? onHost : inside
}

export interface FileUse {
  readonly access: Access
  readonly found: Found
  readonly site: FileSystemLayout
  /** The same file on the host, where a container shares it. */
  readonly shared?: { readonly found: Found; readonly site: FileSystemLayout } | undefined
}

export const judgeUse = ({ access, found, site, shared }: FileUse, policy: FilePolicy): PathVerdict => {
  const here = judgePath(access, found, site, policy)
  return shared === undefined ? here : strictest(here, judgePath(access, shared.found, shared.site, policy))
}
