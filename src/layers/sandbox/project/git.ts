/** The host's git, as a parser of its own files. It starts no program that a repository names, and fetches nothing. */
import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import type { GitConfig } from "../../../domain/sandbox/project/gitConfig.js"
import { parseGitConfig } from "../../../domain/sandbox/project/gitConfig.js"

/** PATH has no say, since a command may write to a directory in it. */
const places: ReadonlyArray<string> = [
  "/opt/homebrew/bin/git",
  "/usr/bin/git",
  "/bin/git",
  "/usr/local/bin/git",
  "/run/current-system/sw/bin/git"
]

export const hasGit = (): boolean => places.some(existsSync)

interface Call {
  readonly variables?: Readonly<Record<string, string>>
  readonly input?: Uint8Array | string
}

/** Its output, if it succeeds. */
export const git = (args: ReadonlyArray<string>, { variables, input = "" }: Call = {}): string | undefined => {
  const program = places.find(existsSync)
  if (program === undefined) return undefined
  const { status, stdout } = spawnSync(program, ["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", ...args], {
    cwd: "/",
    env: { GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1", ...variables },
    input,
    encoding: "utf8",
    maxBuffer: 1024 * 1024 * 1024,
    timeout: 30_000
  })
  return status === 0 ? stdout : undefined
}

export const readConfig = (bytes: Uint8Array): GitConfig | undefined => {
  const listing = git(["config", "--file", "-", "--no-includes", "--list", "--null"], { input: bytes })
  return listing === undefined ? undefined : parseGitConfig(listing)
}

export interface IndexEntry {
  readonly path: string
  /** A submodule, or any other repository that was added. Git runs in it, with its config, at each `git status`. */
  readonly isGitlink: boolean
  /** Git does not look at its file. */
  readonly isSkipped: boolean
  /** Its mode, object, stage and path. */
  readonly line: string
}

/** `index` stands in for the repository's own. */
export const readIndex = (gitDirectory: string, index = `${gitDirectory}/index`): Array<IndexEntry> | undefined =>
  git([`--git-dir=${gitDirectory}`, "--work-tree=/", "ls-files", "--stage", "-t", "-z"], {
    variables: { GIT_INDEX_FILE: index }
  })
    ?.split("\0")
    .slice(0, -1)
    .map((line) => ({
      path: line.slice(line.indexOf("\t") + 1),
      isGitlink: line.startsWith("160000", 2),
      isSkipped: line.startsWith("S"),
      line: line.slice(2)
    }))

/** With `--index-info`, each of `paths` is an entry's whole line. */
export const updateIndex = (
  gitDirectory: string,
  index: string,
  change: "--force-remove" | "--skip-worktree" | "--no-skip-worktree" | "--index-info",
  paths: ReadonlyArray<string>
): boolean =>
  paths.length === 0 ||
  git(
    [
      `--git-dir=${gitDirectory}`,
      "--work-tree=/",
      "update-index",
      "-z",
      change,
      ...(change === "--index-info" ? [] : ["--stdin"])
    ],
    {
      variables: { GIT_INDEX_FILE: index },
      input: paths.map((path) => `${path}\0`).join("")
    }
  ) !== undefined
