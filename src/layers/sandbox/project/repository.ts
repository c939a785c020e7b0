/** Finds a repository from its files. A sandbox may have written them, so a pointer counts only if it is returned. */
import { basename, dirname, resolve } from "node:path"
import { isInside } from "../../../domain/text/paths.js"
import { readPlainFile, readPlainText, realPathOf, statOf } from "./files.js"
import { readConfig } from "./git.js"

export interface Repository {
  readonly workTree: string
  readonly gitDirectory: string
  /** Holds the config, the objects and the refs. It differs from `gitDirectory` in a linked worktree. */
  readonly commonDirectory: string
}

const pointerIn = (file: string, prefix = ""): string | undefined => {
  const text = readPlainText(file)
  return text?.startsWith(prefix) ? realPathOf(resolve(dirname(file), text.slice(prefix.length).trimEnd())) : undefined
}

const isGitDirectory = (path: string): boolean => statOf(`${path}/HEAD`) !== undefined

const isSubmoduleOf = (gitDirectory: string, workTree: string): boolean => {
  const config = readPlainFile(`${gitDirectory}/config`)
  const named = config && new Map(readConfig(config.bytes)).get("core.worktree")
  return named !== undefined && realPathOf(resolve(gitDirectory, named)) === workTree
}

/** The repository whose `.git` is in this directory. */
export const repositoryAt = (workTree: string): Repository | undefined => {
  const entry = `${workTree}/.git`
  const isDirectory = statOf(entry)?.isDirectory() === true
  const gitDirectory = isDirectory ? entry : (pointerIn(entry, "gitdir: ") ?? realPathOf(entry))
  if (gitDirectory === undefined || gitDirectory === workTree || !isGitDirectory(gitDirectory)) return undefined
  const commonDirectory = dirname(dirname(gitDirectory))
  const isLinked =
    basename(dirname(gitDirectory)) === "worktrees" &&
    isGitDirectory(commonDirectory) &&
    pointerIn(`${gitDirectory}/commondir`) === commonDirectory &&
    pointerIn(`${gitDirectory}/gitdir`) === entry
  if (isLinked) return { workTree, gitDirectory, commonDirectory }
  return isInside(gitDirectory, workTree) || isSubmoduleOf(gitDirectory, workTree)
    ? { workTree, gitDirectory, commonDirectory: gitDirectory }
    : undefined
}

/** The nearest one at or above a directory. Like git, it trusts none that belongs to someone else. */
export const repositoryAround = (directory: string): Repository | undefined => {
  const owners = [statOf(directory)?.uid, process.geteuid?.()]
  for (let at = directory; at !== "/"; at = dirname(at)) {
    const found = repositoryAt(at)
    if (found !== undefined) return owners.includes(statOf(`${at}/.git`)?.uid) ? found : undefined
  }
  return undefined
}
