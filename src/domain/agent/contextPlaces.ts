/** Where a project's context files are looked for. */

import { mountedAt } from "../files/mounts.js"
import type { TerminalPolicy } from "../policy/TerminalPolicy.js"
import { seesHostFiles } from "../sandbox/kinds.js"
import { isInside, resolvePath } from "../text/paths.js"

export interface Project {
  /** The session's start directory, on the host. */
  readonly start: string
  /** Nothing above it is the agent's to see. */
  readonly ceiling: string
}

/** There is none where the agent works in a directory that the host does not have. */
export const projectOf = ({ sandbox, cwd }: TerminalPolicy): Project | undefined => {
  if (seesHostFiles(sandbox.backend)) return { start: cwd, ceiling: "/" }
  const mounted = mountedAt(sandbox, resolvePath(cwd, { cwd: "/workspace", home: "/root" }))
  return mounted === undefined || mounted.isWorkspace ? undefined : { start: mounted.hostPath, ceiling: mounted.source }
}

/** `start` and the directories above it, nearest first. */
export const upwards = (start: string, ceiling: string): Array<string> =>
  start
    .split("/")
    .map((_, up, parts) => parts.slice(0, parts.length - up).join("/") || "/")
    .filter((directory, up) => up === 0 || isInside(directory, ceiling))

/**
 * The kinds of file in Hermes Agent's order, as paths from the start directory, which lies `depth` below the project's
 * root. The first kind that has a file is loaded. It gives one file from each of its groups, the first that is there.
 */
export const kindsOfFile = (depth: number, cursorRules: ReadonlyArray<string>): Array<Array<Array<string>>> => {
  const levels = Array.from({ length: depth + 1 }, (_, up) => "../".repeat(up))
  return [
    [levels.flatMap((up) => [`${up}.hermes.md`, `${up}HERMES.md`])],
    [...levels].reverse().map((up) => [`${up}AGENTS.override.md`, `${up}AGENTS.md`, `${up}agents.md`]),
    [["CLAUDE.md", "claude.md"]],
    [[".cursorrules"], ...cursorRules.map((name) => [`.cursor/rules/${name}`])]
  ]
}
