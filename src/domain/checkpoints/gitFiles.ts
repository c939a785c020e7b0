/** Git's own files, as a run's checkpoint holds them. */

export const isGitFile = (path: string): boolean =>
  /\/\.git\/|\.git\/(objects|refs|logs|worktrees|packed-refs)(\/|$)/.test(path)

/** A new object harms nothing, and a later undo of the undo needs it. */
export const isGitObject = (path: string): boolean => isGitFile(path) && /\/objects(\/|$)/.test(path)

/** Git rewrites these even when it only looks, so a change to one is nobody's work. */
export const isGitBookkeeping = (path: string): boolean =>
  isGitFile(path) && /\/(index|\w+_HEAD|COMMIT_EDITMSG|gc\.\w+)$|\/(logs|objects)\/|\/refs\/remotes\//.test(path)
