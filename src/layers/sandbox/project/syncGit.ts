/** Brings a git directory and a sandbox's copy of it up to date with each other. The caller holds the copy's lock. */

import * as fs from "node:fs"
import { configChanges, sandboxOnlyConfig } from "../../../domain/sandbox/project/gitConfig.js"
import type { GitFileRole } from "../../../domain/sandbox/project/gitFiles.js"
import {
  excludeLine,
  isEssential,
  isValidHead,
  mergePackedRefs,
  namesProgram,
  roleOf
} from "../../../domain/sandbox/project/gitFiles.js"
import { attempt } from "../../os/attempt.js"
import { causeOf } from "../../os/systemError.js"
import type { FileContent } from "./files.js"
import { namesIn, readPlainFile, statOf } from "./files.js"
import type { GitCopy } from "./GitCopy.js"
import { viewOf } from "./GitCopy.js"
import { git, hasGit, readConfig } from "./git.js"
import type { Content } from "./gitEntries.js"
import { readEntry, stampOf, writeEntry } from "./gitEntries.js"
import { indexForHost, indexForSandbox, stagedIn } from "./translateIndex.js"

/** An entry's stamps when the two sides last agreed. */
interface Agreed {
  readonly host: string
  readonly view: string
  /** The gitlinks that the host's index has yet to get. */
  readonly withheld?: ReadonlyArray<string> | undefined
}

/** One entry on its way. Each step gives what is then agreed, or nothing if it must be tried again. */
interface Entry {
  readonly copy: GitCopy
  readonly name: string
  readonly now: Agreed
  /** New repositories have been checked, so the index may name them. */
  readonly isFinal: boolean
  readonly note: (text: string) => void
}

const hostPath = ({ copy, name }: Entry): string => `${copy.directory}/${name}`
const viewPath = ({ copy, name }: Entry): string => `${viewOf(copy)}/${name}`

/** The content that both sides last had, of the entries whose changes are merged. */
const basePath = ({ copy, name }: Entry): string => `${copy.store}/base-${name}`

const keepBase = (entry: Entry, content: Content): void => {
  if (content.kind === "file" && isEssential(entry.name)) fs.writeFileSync(basePath(entry), content.file.bytes)
}

const bytesAt = (path: string): Buffer => readPlainFile(path)?.bytes ?? Buffer.alloc(0)

const withBytes = ({ stats }: FileContent, ...parts: ReadonlyArray<Uint8Array>): FileContent => ({
  bytes: Buffer.concat(parts),
  stats
})

/** The host's entry as the sandbox gets it. */
const forSandbox = (entry: Entry): Content => {
  const { copy, name } = entry
  const content = readEntry(hostPath(entry))
  if (name === "config" && content.kind === "file")
    return { kind: "file", file: withBytes(content.file, content.file.bytes, Buffer.from(sandboxOnlyConfig)) }
  if (name === "index" && content.kind === "file")
    return { kind: "file", file: indexForSandbox(copy, content.file, entry.now.withheld ?? []) }
  if (name !== "info") return content
  const files = new Map(content.kind === "folder" ? content.files : [])
  const own = files.get("exclude") ?? { bytes: Buffer.alloc(0), stats: fs.statSync(copy.directory) }
  const lines = Buffer.from(`\n${copy.excluded.map(excludeLine).join("")}`)
  return { kind: "folder", files: files.set("exclude", withBytes(own, own.bytes, lines)) }
}

const pull = (entry: Entry): Agreed | undefined => {
  const content = forSandbox(entry)
  const view = writeEntry({ path: viewPath(entry), expected: entry.now.view, scratch: entry.copy.store }, content)
  if (view === undefined) return undefined
  keepBase(entry, content)
  return { ...entry.now, view }
}

const putBack = (entry: Entry): Agreed | undefined => {
  entry.note(`A command in the sandbox changed ${hostPath(entry)} in a way that is not allowed. The change was undone.`)
  return pull(entry)
}

const write = (entry: Entry, content: Content): Agreed | undefined => {
  const host = writeEntry({ path: hostPath(entry), expected: entry.now.host, scratch: entry.copy.directory }, content)
  if (host === undefined) return undefined
  keepBase(entry, content)
  return { host, view: entry.now.view }
}

const pushIndex = (entry: Entry, file: FileContent): Agreed | undefined => {
  const index = indexForHost(entry.copy, file, entry.isFinal)
  if (index === undefined) return putBack(entry)
  const agreed = write(entry, { kind: "file", file: index.file })
  return agreed && { ...agreed, withheld: index.withheld }
}

const pushData = (entry: Entry): Agreed | undefined => {
  const content = readEntry(viewPath(entry))
  if (content.kind === "missing" && !isEssential(entry.name)) return write(entry, content)
  if (content.kind !== "file" || (entry.name === "HEAD" && !isValidHead(content.file.bytes.toString())))
    return putBack(entry)
  return entry.name === "index" ? pushIndex(entry, content.file) : write(entry, content)
}

const pushOperation = (entry: Entry): Agreed | undefined => {
  const content = readEntry(viewPath(entry))
  if (content.kind === "missing") return write(entry, content)
  if (content.kind !== "folder") return putBack(entry)
  // The sandbox can go on with it. The host must not.
  const runsProgram = [...content.files].some(([name, { bytes }]) => namesProgram(name, bytes.toString()))
  return write(entry, runsProgram ? { kind: "missing" } : content)
}

const pushConfig = (entry: Entry, hasHostChanged: boolean): Agreed | undefined => {
  const content = readEntry(viewPath(entry))
  if (!hasGit()) return hasHostChanged ? pull(entry) : entry.now
  const after = content.kind === "file" ? readConfig(content.file.bytes) : undefined
  const [before, host] = [readConfig(bytesAt(basePath(entry))), readConfig(bytesAt(hostPath(entry)))]
  if (after === undefined || before === undefined || host === undefined) return putBack(entry)
  const { upstreams, withheld } = configChanges(before, after, host)
  for (const [key, value] of upstreams) {
    if (new Map(host).get(key) === value) continue
    const change = value === undefined ? ["--unset-all", "--", key] : ["--replace-all", "--", key, value]
    if (git(["config", "--file", hostPath(entry), ...change]) === undefined) return undefined
  }
  if (withheld.length > 0) {
    const keys = withheld.slice(0, 5).map((key) => key.slice(0, 100).replace(/\p{Cc}/gu, "?"))
    entry.note(
      `The sandbox's change to ${keys.join(", ")} in ${hostPath(entry)} stays in the sandbox. To keep it, make it on the host.`
    )
  }
  const now = { host: stampOf(hostPath(entry)), view: entry.now.view }
  if (hasHostChanged) return pull({ ...entry, now })
  keepBase(entry, content)
  return now
}

/** Both sides have changed it. Mostly one of them has only refreshed the index. */
const reconcile = (entry: Entry): Agreed | undefined => {
  const { copy, name } = entry
  const [own, host] = [readPlainFile(viewPath(entry)), bytesAt(hostPath(entry))]
  if (own === undefined || own.bytes.equals(host)) return pull(entry)
  if (name === "packed-refs") {
    const [base = "", ours = "", theirs = ""] = [bytesAt(basePath(entry)), host, own.bytes].map((bytes) =>
      bytes.toString("latin1")
    )
    const merged = Buffer.from(mergePackedRefs(base, ours, theirs), "latin1")
    const now = write(entry, { kind: "file", file: withBytes(own, merged) })
    return now && pull({ ...entry, now })
  }
  if (name === "index") {
    const files = [readPlainFile(basePath(entry)), readPlainFile(hostPath(entry)), own]
    const [base, ours, theirs] = files.map((file) => stagedIn(copy, file, entry.now.withheld ?? []))
    if (ours === base) return pushData(entry)
    if (theirs === base || theirs === ours) return pull(entry)
  }
  if (isEssential(name))
    entry.note(`The host and the sandbox changed ${hostPath(entry)} at once. The host's was kept: check git status.`)
  return pull(entry)
}

const settle = (entry: Entry, role: GitFileRole, known: Agreed): Agreed | undefined => {
  const hasHostChanged = entry.now.host !== known.host
  const hasViewChanged = entry.now.view !== known.view
  if (!hasViewChanged) return hasHostChanged ? pull(entry) : known
  // A link of the host's is never written through.
  if (role === "other" || statOf(hostPath(entry))?.isSymbolicLink())
    return hasHostChanged || entry.name === "info" ? pull(entry) : known
  // The index was checked with the shared index as it was.
  if (entry.name.startsWith("sharedindex.") && entry.now.host !== "") return hasHostChanged ? pull(entry) : entry.now
  if (role === "fixed") return putBack(entry)
  if (role === "config") return pushConfig(entry, hasHostChanged)
  if (hasHostChanged) return reconcile(entry)
  return role === "data" ? pushData(entry) : pushOperation(entry)
}

/** A fault holds back this entry alone. */
const syncEntry = (entry: Entry, role: GitFileRole, known: Agreed): Agreed | undefined => {
  try {
    const settled = settle(entry, role, known)
    return entry.isFinal && settled?.withheld?.length ? pushData({ ...entry, now: settled }) : settled
  } catch (error) {
    entry.note(
      `${hostPath(entry)} and the sandbox's ${viewPath(entry)} could not be brought up to date (${causeOf(error)}). Make both yours and writable.`
    )
    return known
  }
}

export interface Synced {
  readonly notes: ReadonlyArray<string>
  /** False if git held a lock. */
  readonly isComplete: boolean
}

/** The `first` of a sandbox's writes its list of excluded files. */
export const syncGit = (copy: GitCopy, turn: "first" | "next" | "final"): Synced => {
  const record = `${copy.store}/agreed.json`
  const before = attempt(() => fs.readFileSync(record, "utf8")) ?? "[]"
  const agreed = new Map<string, Agreed>(attempt(() => JSON.parse(before)))
  if (turn === "first") agreed.set("info", { host: "unknown", view: "" })
  const notes: Array<string> = []
  let isComplete = true
  // In this order a shared index comes before the index that names it, and both before HEAD.
  const names = [...new Set([...namesIn(copy.directory), ...namesIn(viewOf(copy)), ...agreed.keys()])].sort().reverse()
  for (const name of statOf(`${copy.directory}/HEAD`) === undefined ? [] : names) {
    const isFolder = (): boolean => statOf(`${copy.directory}/${name}`)?.isDirectory() === true
    const role = roleOf(name) ?? (statOf(`${copy.directory}/${name}`)?.isSymbolicLink() ? "other" : undefined)
    if (role === undefined || (role === "other" && name !== "info" && isFolder())) continue
    const [host, view] = [stampOf(`${copy.directory}/${name}`), stampOf(`${viewOf(copy)}/${name}`)]
    // With no record, the host's is right, whatever is left in the copy.
    const known = agreed.get(name) ?? { host: "", view: before === "[]" ? view : "" }
    const now = { host, view, withheld: known.withheld }
    const entry: Entry = { copy, name, now, isFinal: turn === "final", note: (text) => notes.push(text) }
    const result = syncEntry(entry, role, known)
    if (result === undefined) isComplete = false
    else if (result.host === "" && result.view === "") agreed.delete(name)
    else agreed.set(name, result)
  }
  const after = JSON.stringify([...agreed])
  if (after !== before) {
    fs.writeFileSync(`${record}.new`, after)
    fs.renameSync(`${record}.new`, record)
  }
  return { notes, isComplete }
}
