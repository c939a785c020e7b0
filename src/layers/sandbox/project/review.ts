/** Makes harmless what no mount could keep a sandbox from making. It renames files and deletes none. */

import * as fs from "node:fs"
import { formatGitConfig, isPlainEntry } from "../../../domain/sandbox/project/gitConfig.js"
import { isInside } from "../../../domain/text/paths.js"
import { attempt } from "../../os/attempt.js"
import { namesIn, readPlainFile, statOf } from "./files.js"
import { readConfig } from "./git.js"
import { repositoryAt } from "./repository.js"
import { scan } from "./scan.js"

/** A path that must stay missing, or stay a link to `target`. */
export interface Watched {
  readonly path: string
  readonly target?: string
}

/** A project as it was when the sandbox started. */
export interface Baseline {
  readonly root: string
  readonly hidden: ReadonlyArray<string>
  readonly workTrees: ReadonlyArray<string>
  readonly gitDirectories: ReadonlyArray<string>
  readonly watched: ReadonlyArray<Watched>
  /** The folders of reflogs that the sandbox can write, and the links that were in them. */
  readonly logs: ReadonlyArray<string>
  readonly logLinks: ReadonlyArray<string>
}

const setAside = (path: string): Array<string> => {
  let aside = `${path}.from-sandbox`
  for (let count = 2; statOf(aside) !== undefined; count++) aside = `${path}.from-sandbox-${count}`
  const done = attempt(() => {
    fs.renameSync(path, aside)
    return `${path} appeared while a sandbox could write there, and the host would run it. It is now ${aside}. Read it, and rename it back when no sandbox is open.`
  })
  return done === undefined ? [] : [done.replace(/\p{Cc}/gu, "?")]
}

export const restoreWatched = (watched: ReadonlyArray<Watched>): Array<string> =>
  watched.flatMap(({ path, target }) => {
    if (target === undefined) return statOf(path) === undefined ? [] : setAside(path)
    if (attempt(() => fs.readlinkSync(path)) === target) return []
    const notes = setAside(path)
    attempt(() => fs.symlinkSync(target, path))
    return notes
  })

const reviewConfig = (path: string, isSubmodule: boolean): Array<string> => {
  if (statOf(path) === undefined) return []
  const file = readPlainFile(path)
  const config = file && readConfig(file.bytes)
  const plain = (config ?? []).filter((entry) => isPlainEntry(entry) || (isSubmodule && entry[0] === "core.worktree"))
  if (plain.length === config?.length) return []
  const notes = setAside(path)
  attempt(() => fs.writeFileSync(path, formatGitConfig(plain), { flag: "wx" }))
  return notes
}

const reviewGitDirectory = (directory: string, workTree: string, isLinked: boolean): Array<string> => {
  const hooks = `${directory}/hooks`
  const hasHooks = statOf(hooks)?.isSymbolicLink() || namesIn(hooks).some((name) => !name.endsWith(".sample"))
  return [
    ...(isLinked ? [] : setAside(`${directory}/commondir`)),
    ...setAside(`${directory}/config.worktree`),
    ...(hasHooks ? setAside(hooks) : []),
    ...reviewConfig(`${directory}/config`, !isInside(directory, workTree))
  ]
}

/** Leaves each new repository below the root with no hooks, and with only the config that a clone has. */
export const reviewRepositories = ({ root, hidden, workTrees, gitDirectories }: Baseline): Array<string> =>
  scan(root, hidden)
    .workTrees.filter((workTree) => !workTrees.includes(workTree))
    .flatMap((workTree) => {
      const repository = repositoryAt(workTree)
      if (repository === undefined) return setAside(`${workTree}/.git`)
      const { gitDirectory, commonDirectory } = repository
      // What lies outside the project, or in a git directory that was protected, was made on the host.
      return [...new Set([gitDirectory, commonDirectory])]
        .filter(
          (path) => isInside(path, root) && ![`${root}/.git`, ...gitDirectories].some((old) => isInside(path, old))
        )
        .flatMap((path) => reviewGitDirectory(path, workTree, path !== commonDirectory))
    })
