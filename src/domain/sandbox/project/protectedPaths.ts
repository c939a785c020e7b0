/** How a sandbox keeps commands from the project's files that run on the host. Paths are relative to a folder. */

import { gitHookFiles, runsOnHost } from "../../host/agentFiles.js"
import { globMatcher } from "../../text/glob.js"
import { asGlob } from "../../text/marks.js"
import { baseName } from "../../text/paths.js"

export interface ProtectedPath {
  readonly path: string
  /**
   * While it is missing, it gets an empty directory as a mount point, or it is `watched`: renamed if it appears. A file
   * that `ls` shows, or that a hook manager would trip over, gets no mount point. `hooked` is watched where the
   * repository has hooks, and `inert` matters only once git's config names it.
   */
  readonly missing: "mounted" | "watched" | "hooked" | "inert"
}

const protectedPath = (entry: string): ProtectedPath => {
  const parts = entry.split("/")
  // A tool's whole folder is protected. The workflows in .github run elsewhere, and are ordinary work.
  const path = parts.slice(0, parts[0] === ".github" ? 2 : 1).join("/")
  if (gitHookFiles.includes(entry)) return { path, missing: entry.endsWith("/") ? "inert" : "hooked" }
  return { path, missing: path.startsWith(".") ? "mounted" : "watched" }
}

export const protectedPaths: ReadonlyArray<ProtectedPath> = [
  ...new Map(runsOnHost.map(protectedPath).map((each) => [each.path, each])).values()
]

const names: ReadonlySet<string> = new Set(protectedPaths.map(({ path }) => path))

/** Whether an entry of a directory is protected, at whatever depth. */
export const isProtectedEntry = (directory: string, name: string): boolean =>
  names.has(name) || (directory.endsWith("/.github") && names.has(`.github/${name}`))

/** Whether what a link at this path leads to would run on the host. */
export const leadsToCode = (path: string): boolean =>
  runsOnHost.some((entry) => `${path}/`.startsWith(entry.replace(/\/?$/, "/")) || entry.startsWith(`${path}/`))

/** As in `.gitignore`, a pattern with no slash matches a name at any depth. */
export const grantMatcher = (patterns: ReadonlyArray<string>): ((path: string) => boolean) => {
  const tests = patterns.map((pattern) => {
    const matches = globMatcher(asGlob(pattern.replace(/^\.?\//, "")))
    return (path: string): boolean => matches(pattern.includes("/") ? path : baseName(path))
  })
  return (path) => tests.some((test) => test(path))
}
