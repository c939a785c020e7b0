/** Which of some names below a directory are links. With a hundred profiles, each survey asks that of a hundred. */
import type { Dirent, Stats } from "node:fs"
import { lstatSync, readdirSync, statSync } from "node:fs"
import { keptWith } from "../../domain/text/keptWith.js"
import { attempt } from "../os/attempt.js"
import { isReliable } from "../os/changeTime.js"

/** A directory's entries that are no plain files. `undefined` where it cannot be listed. */
type Listing = ReadonlyArray<Dirent> | undefined

const mostKept = 4096

type Stamp = Pick<Stats, "dev" | "ino" | "ctimeMs">

const isSame = (one: Stamp, other: Stamp): boolean =>
  one.ctimeMs === other.ctimeMs && one.ino === other.ino && one.dev === other.dev

const kept = new Map<string, { readonly stamp: Stamp; readonly listing: Listing }>()

/**
 * No entry comes, goes or becomes a link without changing its directory's `ctime`, which no program can set. So a listing
 * holds for as long as that stays, provided that it was already in the past when the listing was made.
 */
export const listingOf = (directory: string): Listing => {
  const stats = attempt(() => statSync(directory, { throwIfNoEntry: false }) ?? "absent")
  if (stats === "absent") return []
  const known = kept.get(directory)
  if (known !== undefined && stats !== undefined && isSame(known.stamp, stats)) return known.listing
  const mayKeep = stats !== undefined && isReliable(stats)
  const listing = attempt(() => readdirSync(directory, { withFileTypes: true }).filter((entry) => !entry.isFile()))
  if (kept.size >= mostKept) kept.clear()
  if (mayKeep && listing !== undefined) kept.set(directory, { stamp: stats, listing })
  return listing
}

export const isLink = (path: string): boolean =>
  attempt(() => lstatSync(path, { throwIfNoEntry: false }))?.isSymbolicLink() === true

/** A name that ends in `*` stands for all that its directory holds. */
export const expand = (base: string, name: string): Array<string> =>
  name.endsWith("*")
    ? (attempt(() => readdirSync(`${base}/${name.slice(0, -1)}`)) ?? []).map(
        (entry) => `${base}/${name.slice(0, -1)}${entry}`
      )
    : [`${base}/${name}`]

/** The listing rules most of the names out. It ignores case, as the disk may. */
export const linksAmong = keptWith((names: ReadonlyArray<string>): ((base: string) => Array<string>) => {
  const tops = names.map((name) => name.split("/", 1)[0]?.toLowerCase() ?? "")
  const possibleIn = keptWith((listing: ReadonlyArray<Dirent>) => {
    const notFiles = new Set(listing.map(({ name }) => name.toLowerCase()))
    const directories = new Set(listing.filter((entry) => entry.isDirectory()).map(({ name }) => name))
    return names.filter((name, at) => notFiles.has(tops[at] ?? "") && !directories.has(name))
  })
  return (base) => {
    const listing = listingOf(base)
    return (listing === undefined ? names : possibleIn(listing)).flatMap((name) => expand(base, name).filter(isLink))
  }
})
