/** From a profile's settings to what decides on a URL. */

import { entriesOf, layersInForce } from "../config/blocklistEntries.js"
import type { Leaf } from "../config/ConfigLayer.js"
import type { FileRead } from "../config/files/SourceFile.js"
import { problemOf } from "../config/files/SourceFile.js"
import type { RuleSource } from "../config/RuleSource.js"
import { entrySource } from "../config/RuleSource.js"
import type { Resolution } from "../config/resolve.js"
import type { Redactor } from "../config/secrets/redact.js"
import { decodeText, notUtf8, undecodedLine } from "../text/encoding.js"
import { resolvePath } from "../text/paths.js"
import type { Range } from "./addresses.js"
import { holdsInternalHosts, parseRange } from "./addresses.js"
import type { Blocklist } from "./blocklist.js"
import { parseBlocklist } from "./blocklist.js"
import type { UrlRefused } from "./errors.js"

/** A shared file's rules, or why there are none. */
export type SharedList = Blocklist | { readonly fault: string }

export interface OwnedBlocklist extends Blocklist {
  readonly sourceOf: (rule: string) => RuleSource
}

/** Something that is about to be sent out. */
export interface Connection {
  /** A URL, or the text of a query. */
  readonly text: string
  readonly isQuery?: boolean
  /** See `WebRequest.configured`. */
  readonly configured?: boolean
  /** What its host resolved to. Absent means that it has not been looked up. */
  readonly addresses?: ReadonlyArray<string> | undefined
}

export interface WebPolicy extends WebRules {
  /** A member, so that only a process that has read the web policy loads the code for addresses. */
  readonly refusalOf: (to: Connection) => UrlRefused | undefined
}

export interface WebRules {
  /** The administrator's come first. */
  readonly blocklists: ReadonlyArray<OwnedBlocklist>
  /** Why a blocklist is unknown. Any site may be on it, so all are refused. */
  readonly fault: string | undefined
  readonly allowPrivate: boolean
  readonly fakeRanges: ReadonlyArray<Range>
  readonly redact: Redactor
  readonly warnings: ReadonlyArray<string>
}

const domainsKey: string = "security.website_blocklist.domains"

const filesKey: string = "security.website_blocklist.shared_files"

/** A relative path of the administrator's starts in the managed directory, where the user cannot replace the file. */
export const sharedFiles = (resolution: Resolution, profileDirectory: string, home: string): Array<string> =>
  layersInForce(resolution, filesKey).flatMap((layer) => {
    const cwd = layer.source === "managed" ? resolution.managed.directory : profileDirectory
    return entriesOf(layer).map((path) => resolvePath(path, { cwd, home }))
  })

export const toSharedList = (path: string, read: FileRead): SharedList => {
  if (read.state === "absent") return { fault: `${path}: the file is missing.` }
  if (read.state !== "read") return { fault: `${path}: ${problemOf(path, read).message}` }
  const decoded = decodeText(read.bytes)
  const line = undecodedLine(decoded, /(^|\s)[#!;][^\0]*/)
  return line
    ? { fault: `${path}:${line}: this line ${notUtf8}` }
    : parseBlocklist(path, decoded.text.split(/\r\n?|\n/))
}

/** `shared` is in the order of `sharedFiles`. */
const ownedLists = (resolution: Resolution, shared: ReadonlyArray<SharedList>): Array<OwnedBlocklist> => {
  const listed = layersInForce(resolution, domainsKey).map((leaf) => {
    const entries = entriesOf(leaf)
    const list = parseBlocklist(domainsKey, entries)
    return {
      leaf,
      ...list,
      sourceOf: (rule: string) => entrySource(leaf, entries[list.entryOf.get(rule) ?? -1] ?? rule)
    }
  })
  const naming = layersInForce(resolution, filesKey).flatMap((leaf) => entriesOf(leaf).map(() => leaf))
  const inFiles = shared.flatMap((list, at) => {
    if ("fault" in list) return []
    const leaf: Leaf = naming[at] ?? { key: filesKey, source: "config", value: [] }
    const sourceOf = (rule: string): RuleSource =>
      entrySource(leaf, rule, { file: list.source, line: (list.entryOf.get(rule) ?? 0) + 1 })
    return { leaf, ...list, sourceOf }
  })
  const isManaged = ({ leaf }: { readonly leaf: Leaf }): number => Number(leaf.source === "managed")
  return [...listed, ...inFiles].sort((left, right) => isManaged(right) - isManaged(left))
}

export const webRules = (resolution: Resolution, shared: ReadonlyArray<SharedList>): WebRules => {
  const { settings, redact } = resolution
  const blocklists = ownedLists(resolution, shared)
  const warnings = blocklists
    .filter(({ invalid }) => invalid.length > 0)
    .map(({ source, invalid }) => `${source}: entry ${invalid.slice(0, 5).join(", ")} names no site, and is skipped.`)
  const fakeRanges = settings["security.fake_ip_ranges"].flatMap((entry) => {
    const range = parseRange(entry.trim())
    if (range !== undefined && !holdsInternalHosts(range)) return [range]
    const why = range === undefined ? "is no CIDR block" : "overlaps addresses that stay blocked"
    warnings.push(redact(`security.fake_ip_ranges: '${entry}' ${why}, and is ignored.`))
    return []
  })
  return {
    blocklists,
    fault: shared.find((list) => "fault" in list)?.fault,
    allowPrivate: settings["security.allow_private_urls"],
    fakeRanges,
    redact,
    warnings
  }
}
