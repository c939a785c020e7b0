/**
 * The files at the top of a git directory. A sandbox works on a copy of them, because git replaces each by a rename,
 * which a mount forbids, and because a mount cannot keep a new file from being made.
 */

/**
 * - `data` and `operation` (a folder, such as that of a rebase) are copied both ways.
 * - `config` gives the host only a branch's upstream.
 * - `fixed` would redirect config or hooks, and is put back as the host has it.
 * - `other` is only copied in.
 */
export type GitFileRole = "data" | "operation" | "config" | "fixed" | "other"

/** The host's own, mounted in the copy. */
export const sharedFolders: ReadonlyArray<string> = "objects refs logs lfs reftable rr-cache annex svn".split(" ")

export const readOnlyFolders: ReadonlyArray<string> = "hooks modules worktrees git-crypt".split(" ")

/** Git makes these when it first needs them, which would be in the copy alone. */
export const foldersMadeLater = (isLinkedWorktree: boolean): ReadonlyArray<string> =>
  isLinkedWorktree ? ["logs", "refs", "modules"] : ["logs", "lfs", "hooks", "modules", "worktrees"]

/** No pattern may match `config` or `commondir` in capitals: a Mac would take it for the same file. */
const data =
  /^(([A-Z_]+_)?HEAD|(MERGE|BISECT|NOTES|SQUASH|COMMIT|TAG|AUTO)_[A-Z_]+|index|sharedindex\.[0-9a-f]+|packed-refs|shallow)$/

/** A name with no role is left alone on both sides. */
export const roleOf = (name: string): GitFileRole | undefined => {
  if (data.test(name)) return "data"
  if (/^(rebase-merge|rebase-apply|sequencer)$/.test(name)) return "operation"
  if (name === "config") return "config"
  if (/^(commondir|gitdir|config\.worktree)$/.test(name)) return "fixed"
  const isPassing = /\.(lock|new)$|^gc\.|^sharedindex_/.test(name)
  return isPassing || sharedFolders.includes(name) || readOnlyFolders.includes(name) ? undefined : "other"
}

/** Git never deletes these, and the repository would lose work with them. */
export const isEssential = (name: string): boolean => /^(HEAD|index|packed-refs|config)$/.test(name)

/** With any other HEAD, git no longer takes the directory for a repository, and looks for one beside it. */
export const isValidHead = (text: string): boolean => /^(ref: refs\/[^\0- ]+|[0-9a-f]{40}|[0-9a-f]{64})\n?$/.test(text)

/** Whether `git rebase --continue` or its like would start a program that this file of an operation names. */
export const namesProgram = (name: string, text: string): boolean => {
  const isOwnStrategy = (strategy: string): boolean => !/^(ort|recursive|resolve|octopus|ours|subtree)$/.test(strategy)
  switch (name.toLowerCase()) {
    case "git-rebase-todo":
    case "todo":
      return /^\s*(x|exec)\s/m.test(text)
    case "strategy":
      return isOwnStrategy(text.trim())
    case "opts":
      return [...text.matchAll(/strategy\s*=(.*)/gi)].some(([, strategy = ""]) => isOwnStrategy(strategy.trim()))
    default:
      return false
  }
}

/** A line of `info/exclude` for exactly this path. */
export const excludeLine = (path: string): string => `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}\n`

const packedRefs = (text: string): Map<string, string> =>
  new Map(Array.from(text.matchAll(/^[0-9a-f]+ ([^\n]+)\n(\^[0-9a-f]+\n)?/gm), ([entry, name = ""]) => [name, entry]))

/** Keeps the changes of both sides. The result has no header, so git assumes neither order nor peeled tags. */
export const mergePackedRefs = (base: string, host: string, sandbox: string): string => {
  const [before, merged, after] = [packedRefs(base), packedRefs(host), packedRefs(sandbox)]
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    const entry = after.get(name)
    if (entry === before.get(name) || merged.get(name) !== before.get(name)) continue
    if (entry === undefined) merged.delete(name)
    else merged.set(name, entry)
  }
  return [...merged.values()].join("")
}
