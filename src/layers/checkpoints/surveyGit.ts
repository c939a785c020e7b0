/** Which files git's `checkout`, `restore`, `reset` and `clean` would act on. */
import type { Entry, Head, Staged } from "../../domain/checkpoints/Checkpoint.js"
import type { Commit } from "../../domain/checkpoints/Survey.js"
import type { CleanTarget, DiscardTarget } from "../../domain/shell/targets/Target.js"
import { absent, entryAt, exists, parentOf, Refusal } from "./disk.js"
import type { Git } from "./Git.js"
import { toText } from "./names.js"
import type { Aim } from "./surveyFiles.js"

const nothing: Aim = { tops: [], isTree: true }

/** These make git act on more, or elsewhere, than we would find. */
const checkSettings = async (git: Git): Promise<void> => {
  const config = await git.config()
  const isMoved = config.has("core.worktree") && !git.repository.gitDirectory.includes("/modules/")
  if (isMoved || /^(true|yes|on|1)$/i.test(config.get("submodule.recurse") ?? "")) throw new Refusal("")
}

const escapes: Readonly<Record<string, string>> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" }

const unquoted = (text: string): string => {
  if (!text.startsWith('"')) return text
  const bytes = text
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (escapes[code] ?? code)
    )
  return toText(Buffer.from(bytes, "latin1"))
}

/** `directory` is real. */
export const aimClean = async (git: Git, directory: string, { flags, pathspecs }: CleanTarget): Promise<Aim> => {
  await checkSettings(git)
  const listing = await git.run(["clean", "--dry-run", ...flags, "--", ...pathspecs], { cwd: directory })
  const names = Array.from(listing.toString().matchAll(/^Would remove (.*)$/gm), ([, name = ""]) => unquoted(name))
  const pathOf = (name: string): string =>
    name
      .split("/")
      .reduce(
        (path, part) => (part === ".." ? parentOf(path) : /^\.?$/.test(part) ? path : `${path}/${part}`),
        directory
      )
  return { tops: names.map((name) => entryAt(pathOf(name))), isTree: true }
}

/** What is at a path that git will write. A file or a link where git needs a folder goes too. */
const inTheWay = (path: string, workTree: string): Array<Entry> => {
  const parts = path.slice(workTree.length + 1).split("/")
  for (let at = 1; at < parts.length; at++) {
    const folder = entryAt(`${workTree}/${parts.slice(0, at).join("/")}`)
    if (folder.kind !== "directory") return [folder, absent(path)]
  }
  return [entryAt(path)]
}

const commitsLeft = async (git: Git, { branch, after }: Head, movesBranch: boolean): Promise<Array<Commit>> => {
  const own = movesBranch && branch !== undefined ? [`--exclude=${branch.replace(/^refs\/heads\//, "")}`] : []
  const listing = await git.run([
    "rev-list",
    "--timestamp",
    "HEAD",
    "--not",
    after,
    ...own,
    "--branches",
    "--tags",
    "--remotes"
  ])
  return Array.from(listing.toString().matchAll(/^(\d+) (\w+)$/gm), ([, time, id = ""]) => ({
    id,
    time: Number(time) * 1000
  }))
}

const unfinished: ReadonlyArray<string> = [
  "MERGE_HEAD",
  "CHERRY_PICK_HEAD",
  "REVERT_HEAD",
  "rebase-merge",
  "rebase-apply"
]

export const aimDiscard = async (git: Git, directory: string, target: DiscardTarget): Promise<Aim> => {
  await checkSettings(git)
  const name = target.mayStartWithSource ? target.pathspecs[0] : target.source
  if (name !== undefined && /^-|\.\.\./.test(name)) throw new Refusal("")
  const named = name === undefined ? undefined : await git.line("rev-parse", "--verify", "--quiet", `${name}^{tree}`)
  const startsWithSource = target.mayStartWithSource && named !== undefined
  const pathspecs = target.pathspecs.slice(startsWithSource ? 1 : 0)
  const isWhole = pathspecs.length === 0
  if (isWhole && !target.isForced) return nothing
  if (isWhole && unfinished.some((each) => exists(`${git.repository.gitDirectory}/${each}`)))
    throw new Refusal("A merge or a rebase is under way, which no checkpoint holds.")
  const { tracked, status } = await git.state(isWhole ? [":/"] : pathspecs, directory)
  // A name that git does not know makes it fail, unless it finds a remote's branch of that name.
  if (name !== undefined && named === undefined && name !== "HEAD") {
    const isPath = target.mayStartWithSource && tracked.size > 0
    if (target.isForced && !target.movesBranch && !isPath) throw new Refusal("")
    if (!isPath) return nothing
  }
  if ([...status.values()].some((letters) => /U|AA|DD/.test(letters)))
    throw new Refusal("It would end a conflict, which no checkpoint holds.")

  const hasSource = target.source !== undefined || startsWithSource
  const compared = ["diff-index", "--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=all"]
  const differing =
    named === undefined ? [] : await git.records([...compared, named, "--", ...pathspecs], { cwd: directory })
  const paths = new Set([
    ...Array.from(status).flatMap(([path, letters]) => (hasSource || letters[1] !== " " ? path : [])),
    ...Array.from(tracked).flatMap(([path, { isUnwatched }]) => (isUnwatched && exists(path) ? path : [])),
    ...differing.map((path) => `${git.workTree}/${path}`)
  ])
  const staged = Array.from(hasSource ? paths : [], (path): Staged => {
    const letters = status.get(path) ?? "  "
    const blob = letters === " A" ? undefined : tracked.get(path)?.blob
    return { repository: git.workTree, path, blob, isChange: letters[0] !== " ", flags: tracked.get(path)?.flags }
  })
  const aim = { tops: [...paths].flatMap((path) => inTheWay(path, git.workTree)), isTree: true, staged }
  if (!isWhole || name === "HEAD" || name === undefined) return aim
  const [branch, commit, after] = await Promise.all([git.branch(), git.commit("HEAD"), git.commit(name)])
  if (commit === undefined || after === undefined) throw new Refusal("")
  const head = { repository: git.workTree, branch, commit, after }
  return { ...aim, head, commits: await commitsLeft(git, head, target.movesBranch) }
}
