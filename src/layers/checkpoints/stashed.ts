/** What a `git stash pop` could put into the work tree. */
import type { Git } from "./Git.js"

/** The absolute path of each file that any stash holds a change to. */
export const stashedFiles = async (git: Git): Promise<Array<string>> => {
  const stashes = await git.line("rev-list", "--walk-reflogs", "refs/stash", "--")
  if (!stashes) return []
  const commits = await git.run(["rev-list", "--no-walk", "--parents", "--stdin"], {
    input: Buffer.from(`${stashes}\n`)
  })
  // A stash's parents are HEAD, the index, and a commit of the untracked files that has no parent itself.
  const pairs = commits
    .toString()
    .trim()
    .split("\n")
    .flatMap((line) => {
      const [stash, head, index, ...untracked] = line.split(" ")
      return [`${stash} ${head}`, `${index} ${head}`, ...untracked]
    })
  const names = await git.records(
    ["diff-tree", "--stdin", "--root", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id"],
    { input: Buffer.from(`${pairs.join("\n")}\n`) }
  )
  return names.map((name) => `${git.workTree}/${name}`)
}
