/** Which kind of file in `agentFiles.ts` a path is, wherever its project lies. Case never counts. */
import { agentExtensions, agentSettings, gitHookFiles, homeAgentSettings, instructionFiles } from "./agentFiles.js"

/** A name that ends in a slash is a folder, with all in it. */
const patternFor = (names: ReadonlyArray<string>): RegExp => {
  const patterns = names.map(
    (name) => `${name.replace(/\/$/, "").replace(/[^\w/-]/g, "\\$&")}${name.endsWith("/") ? "(?:/|$)" : "$"}`
  )
  return new RegExp(`(?:^|/)(?:${patterns.join("|").toLowerCase()})`)
}

const hasHiddenPart = (path: string): boolean => path[0] === "." || path.includes("/.")

/** Most names start with a dot and most paths have no such part, so the long pattern is made only when it can match. */
const test = (names: ReadonlyArray<string>): ((path: string) => boolean) => {
  let others: ReadonlyArray<string> | undefined
  let ofAll: RegExp | undefined
  let ofOthers: RegExp | undefined
  return (path) => {
    if (hasHiddenPart(path)) {
      ofAll ??= patternFor(names)
      return ofAll.test(path.toLowerCase())
    }
    others ??= names.filter((name) => !hasHiddenPart(name))
    if (others.length === 0) return false
    ofOthers ??= patternFor(others)
    return ofOthers.test(path.toLowerCase())
  }
}

export const isAgentSetting: (path: string) => boolean = test([...agentSettings, ...homeAgentSettings])

export const isAgentExtension: (path: string) => boolean = test(agentExtensions)

export const isWellKnownInstruction: (path: string) => boolean = test(instructionFiles)

/** A file in a `.hermes` itself. The caller knows whether that is a project's or a profile. */
export const isInHermesFolder = (path: string): boolean => /(^|\/)\.hermes\/[^/]+$/i.test(path)

const isOfAHookManager = test(gitHookFiles)

/** In git's directory, a submodule's or a worktree's: hooks, config, and the files that point to others. */
const inGitDirectory =
  /(^|\/)\.git(\/(modules\/.+|worktrees\/[^/]+))?\/(hooks(\/|$)|(config|config\.worktree|commondir)$)/i

/** Also in a bare repository, and in a folder that `core.hooksPath` names. */
const namedAsAHook =
  /hooks\/(pre-(commit|push|rebase|receive|merge-commit|applypatch)|post-(commit|checkout|merge|rewrite|receive|update)|(prepare-)?commit-msg|reference-transaction)$/

/** Whether git runs the file, or takes from it what to run. */
export const isGitHook = (path: string): boolean =>
  (inGitDirectory.test(path) && !path.endsWith(".sample")) || namedAsAHook.test(path) || isOfAHookManager(path)
