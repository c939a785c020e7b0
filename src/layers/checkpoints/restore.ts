/** Puts a checkpoint's side of a comparison back. What it overwrites is saved first. */
import * as fs from "node:fs"
import type { Checkpoint, Entry, Label } from "../../domain/checkpoints/Checkpoint.js"
import type { Limits } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { Comparison, Difference } from "../../domain/checkpoints/Comparison.js"
import { attempt } from "../os/attempt.js"
import { randomHex } from "../os/random.js"
import { causeOf, codeOf } from "../os/systemError.js"
import { entryAt, isUnchanged, pacer, parentOf, Refusal, realPath } from "./disk.js"
import { Git } from "./Git.js"
import { raw, toBytes } from "./names.js"
import { writeDraft } from "./objects.js"
import type { Store } from "./Store.js"
import { save } from "./save.js"

/** A command may have put a link in a folder's place, to send our write elsewhere. */
const checkFolder = (path: string): void => {
  if (realPath(parentOf(path)) !== parentOf(path))
    throw new Refusal(`${parentOf(path)} is missing, or has become a link`)
}

const setOwner = ({ path, uid, gid }: Entry, at: string = path): void =>
  void attempt(() => fs.lchownSync(raw(at), uid, gid))

const remove = ({ saved, now }: Difference): void => {
  if (now.kind === "absent" || saved.kind === now.kind) return
  checkFolder(now.path)
  try {
    if (now.kind === "directory") fs.rmdirSync(raw(now.path))
    else fs.unlinkSync(raw(now.path))
  } catch (error) {
    // A new folder may hold what no checkpoint does.
    if (saved.kind !== "absent" || !/^(ENOTEMPTY|EEXIST|EBUSY)$/.test(codeOf(error) ?? "")) throw error
  }
}

/** `twins` has a restored name for each file that had several. */
const create = (store: Store, { saved, now }: Difference, twins: Map<string, string>): void => {
  const { path, kind, content = "" } = saved
  if (kind === "absent" || (kind === "directory" && now.kind === kind)) return
  checkFolder(path)
  if (kind === "directory") {
    fs.mkdirSync(raw(path), 0o700)
    setOwner(saved)
    return
  }
  const draft = `${parentOf(path)}/.hermes-undo-${randomHex(8)}.tmp`
  const twin = saved.names > 1 ? twins.get(`${saved.inode} ${content}`) : undefined
  if (kind === "link") fs.symlinkSync(raw(content), raw(draft))
  else if (twin !== undefined) fs.linkSync(raw(twin), raw(draft))
  else
    writeDraft(draft, (descriptor) => {
      store.objects.copy(content, (chunk) => fs.writeFileSync(descriptor, chunk))
      // A change of owner clears the set-id bits, so it comes first.
      attempt(() => fs.fchownSync(descriptor, saved.uid, saved.gid))
      fs.fchmodSync(descriptor, saved.mode)
    })
  if (kind === "link") setOwner(saved, draft)
  fs.renameSync(raw(draft), raw(path))
  twins.set(`${saved.inode} ${content}`, path)
}

const setFolderMode = ({ saved }: Difference): void => {
  if (saved.kind === "directory" && realPath(saved.path) === saved.path) fs.chmodSync(raw(saved.path), saved.mode)
}

/** Even its owner cannot change the names in a read-only folder. The result makes each such folder read-only again. */
const unlockFolders = (files: Comparison["files"]): (() => void) => {
  const setMode = (path: string, mode: number): void =>
    void attempt(() => realPath(path) === path && fs.chmodSync(raw(path), mode))
  const locked = Array.from(new Set(files.map(({ now }) => parentOf(now.path))), entryAt).filter(
    ({ kind, mode }) => kind === "directory" && (mode & 0o200) === 0
  )
  for (const { path, mode } of locked) setMode(path, mode | 0o200)
  return () => {
    for (const { path, mode } of locked) if (entryAt(path).kind === "directory") setMode(path, mode)
  }
}

const forEachFile = async (files: Comparison["files"], step: (file: Difference) => void): Promise<void> => {
  const pace = pacer()
  for (const each of files) {
    try {
      step(each)
    } catch (error) {
      throw new Refusal(`${each.saved.path} cannot be restored: ${causeOf(error)}.`)
    }
    await pace()
  }
}

const restoreFiles = async (store: Store, files: Comparison["files"]): Promise<void> => {
  const twins = new Map<string, string>()
  const lockAgain = unlockFolders(files)
  try {
    await forEachFile(files.toReversed(), remove)
    await forEachFile(files, (each) => create(store, each, twins))
  } finally {
    lockAgain()
  }
  await forEachFile(files.toReversed(), setFolderMode)
}

const restoreGit = async (store: Store, { staged, heads }: Comparison): Promise<void> => {
  for (const repository of new Set([...staged, ...heads].map(({ saved }) => saved.repository))) {
    const git = Git.around(repository, store.home)
    if (git?.workTree !== repository) throw new Refusal(`${repository} is no longer a repository.`)
    const lines: Array<string> = []
    for (const { saved, now } of staged.filter((each) => each.saved.repository === repository)) {
      if (saved.content !== undefined)
        await git.run(["hash-object", "-w", "--no-filters", "--stdin"], { input: store.objects.read(saved.content) })
      const line = `${saved.blob ?? now.blob?.replace(/^\d+/, "0")}\t${saved.path.slice(repository.length + 1)}\0`
      if (saved.blob === undefined) lines.unshift(line)
      else lines.push(line)
    }
    if (lines.length > 0)
      await git.run(["update-index", "--replace", "-z", "--index-info"], { input: toBytes(lines.join("")) })
    // A new entry has no flags, and git would take a file that a sparse checkout leaves out for deleted.
    for (const flag of ["skip-worktree", "assume-unchanged"] as const) {
      const flagged = staged.filter(({ saved }) => saved.repository === repository && saved.flags?.includes(flag))
      const names = flagged.map(({ saved }) => `${saved.path.slice(repository.length + 1)}\0`).join("")
      if (names !== "") await git.run(["update-index", `--${flag}`, "-z", "--stdin"], { input: toBytes(names) })
    }
    for (const { saved, now } of heads.filter((each) => each.saved.repository === repository)) {
      if (saved.branch !== undefined && saved.branch !== now.branch)
        await git.run(["symbolic-ref", "HEAD", saved.branch])
      else
        await git.run([
          "update-ref",
          "-m",
          "hermes undo",
          ...(saved.branch ? [] : ["--no-deref"]),
          "HEAD",
          saved.commit
        ])
    }
  }
}

export const restore = async (
  store: Store,
  label: Label,
  comparison: Comparison,
  limits: Limits
): Promise<Checkpoint> => {
  const { files, staged, heads } = comparison
  for (const { saved, now } of files) {
    if (saved.kind === "file") store.objects.copy(saved.content ?? "")
    const isReal = realPath(parentOf(now.path)) === parentOf(now.path)
    if (isReal && now.kind !== "directory" && !isUnchanged(now, entryAt(now.path)))
      throw new Refusal(`${now.path} has just changed, so nothing was restored. Try again.`)
  }
  const present = {
    entries: files.map(({ now }) => now),
    staged: staged.map(({ now }) => now),
    heads: heads.map(({ now }) => now),
    skipped: []
  }
  // Pruning now could take the checkpoint that is being restored.
  const never = Number.POSITIVE_INFINITY
  const checkpoint = await save(store, label, present, { ...limits, total: never, interval: never })
  try {
    await restoreFiles(store, files)
    await restoreGit(store, comparison)
  } catch (error) {
    throw new Refusal(
      `${causeOf(error)} Fix that and undo again. Checkpoint ${checkpoint.id} has what was overwritten so far.`
    )
  }
  return checkpoint
}
