/** The mounts that let git work in a repository, and keep its config and hooks from the sandbox. */
import { createHash } from "node:crypto"
import { basename, dirname, resolve } from "node:path"
import { parseGitConfig } from "../../../domain/sandbox/project/gitConfig.js"
import { foldersMadeLater, readOnlyFolders, sharedFolders } from "../../../domain/sandbox/project/gitFiles.js"
import type { ProjectMount } from "../../../domain/sandbox/project/ProjectSpec.js"
import { namesIn, readPlainText, statOf } from "./files.js"
import type { GitCopy } from "./GitCopy.js"
import { viewOf } from "./GitCopy.js"
import { git } from "./git.js"
import type { Repository } from "./repository.js"

/** A name that says what it is for, and that no other path gets. */
export const folderFor = (path: string, variant: ReadonlyArray<string> = []): string =>
  `${basename(path)
    .replace(/[^\w-]/g, "_")
    .slice(0, 40)}-${createHash("sha256")
    .update([path, ...variant].join("\0"))
    .digest("hex")
    .slice(0, 16)}`

export const mountedIn = (directory: string, isLinkedWorktree: boolean): Array<string> =>
  [...sharedFolders, ...readOnlyFolders].filter(
    (name) => statOf(`${directory}/${name}`)?.isDirectory() ?? foldersMadeLater(isLinkedWorktree).includes(name)
  )

export const mountsOfCopy = (copy: GitCopy): Array<ProjectMount> => [
  { kind: "writable", path: copy.directory, source: viewOf(copy) },
  ...copy.mounted.map((name): ProjectMount => {
    const path = `${copy.directory}/${name}`
    return { kind: sharedFolders.includes(name) ? "writable" : "readable", path, source: path }
  })
]

export interface Referenced {
  /** `core.hooksPath`. */
  readonly hooks: string | undefined
  /** Config files that are included, and a file system monitor. */
  readonly files: ReadonlyArray<string>
}

const refers = /hookspath|include|fsmonitor/i

/** What a repository's config, with the user's, tells git to read or run. */
export const referencedBy = ({ workTree, gitDirectory, commonDirectory }: Repository, home: string): Referenced => {
  const own = [`${commonDirectory}/config`, `${gitDirectory}/config.worktree`]
  const texts = [...own, `${home}/.gitconfig`, `${home}/.config/git/config`, "/etc/gitconfig"].map((file) =>
    statOf(file)?.isSymbolicLink() ? "include" : (readPlainText(file) ?? "")
  )
  const args = [`--git-dir=${gitDirectory}`, "config", "--list", "--null", "--show-origin"]
  const fields =
    (texts.some((text) => refers.test(text)) && git(args, { variables: { HOME: home } })?.split("\0")) || []
  const from = (directory: string, path: string): string => resolve(directory, path.replace(/^~(?=\/)/, home))
  let hooks: string | undefined
  const files: Array<string> = []
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const origin = /^file:(.*)$/s.exec(fields[at] ?? "")?.[1]
    const [[key, value] = ["", ""]] = parseGitConfig(fields[at + 1] ?? "")
    if (origin === undefined) continue
    if (key === "core.hookspath") hooks = from(workTree, value)
    if (key === "core.fsmonitor" && value.includes("/")) files.push(from(workTree, value))
    if (/^include(if\..*)?\.path$/.test(key)) files.push(from(dirname(origin), value))
  }
  return { hooks, files }
}

export const hooksIn = (directory: string): Array<string> =>
  namesIn(directory)
    .filter((name) => !name.endsWith(".sample"))
    .map((name) => `${directory}/${name}`)
