/** Which mounts make a bubblewrap sandbox's view of the host, and in what order. */
import { isInside } from "../../text/paths.js"
import type { ProjectMount } from "../project/ProjectSpec.js"

/** Something that exists on the host. */
export interface Entry {
  /** As the settings or the environment spell it. */
  readonly name: string
  /** With every link resolved. */
  readonly path: string
  readonly isDirectory: boolean
}

export interface HostLayout {
  /** Where commands start. */
  readonly directory: Entry
  /** The project's root, and then the other paths that commands can change. */
  readonly writable: readonly [Entry, ...Array<Entry>]
  /** Each is replaced by an empty, writable directory. */
  readonly scratch: ReadonlyArray<Entry>
  /** These stay readable even where they lie in a scratch directory. */
  readonly kept: ReadonlyArray<Entry>
  readonly hidden: ReadonlyArray<Entry>
  /** A directory of the host that is shown, read-only, in place of a hidden one. */
  readonly staged?: { readonly source: string; readonly path: string } | undefined
}

/** `blank` covers a file with an empty one that cannot be written. With no `source`, a path shows the host's own. */
export type Mount =
  | ProjectMount
  | { readonly kind: "scratch" | "blank"; readonly path: string }
  | { readonly kind: "readable" | "writable"; readonly path: string; readonly source?: string }
  | { readonly kind: "link"; readonly path: string; readonly target: string }
  /** Shows the `layers`, the last on top, and sends all writes to `upper`. */
  | {
      readonly kind: "overlay"
      readonly path: string
      readonly layers: ReadonlyArray<string>
      readonly upper: string
      readonly work: string
    }

const isBelow = (path: string, directory: string): boolean => path !== directory && isInside(path, directory)

const parentsOf = (path: string): Array<string> =>
  [...path.matchAll(/(?!^)\//g)].map(({ index }) => path.slice(0, index))

/** A mount covers the earlier ones beneath it, so parents go first. Of two at one path, the later counts. */
const layered = (mounts: ReadonlyArray<Mount>): Array<Mount> =>
  [...new Map(mounts.map((mount) => [mount.path, mount])).values()].sort((a, b) => a.path.length - b.path.length)

/** Whether a path of the host can be reached, given the mounts in order. */
const shows = (mounts: ReadonlyArray<Mount>, path: string): boolean => {
  const top = mounts.filter((mount) => isInside(path, mount.path)).at(-1)
  return top?.kind !== "scratch" && (top === undefined || !("source" in top) || top.source === top.path)
}

/** What goes on top of the read-only host. `own` is the project's mounts and its caches. */
export const mountsFor = (survey: HostLayout, own: ReadonlyArray<Mount>): ReadonlyArray<Mount> => {
  const { directory, writable, scratch, kept, hidden, staged } = survey
  const isWritable = (path: string): boolean => writable.some((entry) => isInside(path, entry.path))
  const rescued = kept.filter(({ path }) => scratch.some((place) => isBelow(path, place.path)) && !isWritable(path))
  const base = layered([
    ...scratch.map(({ path }): Mount => ({ kind: "scratch", path })),
    ...rescued.map(({ path }): Mount => ({ kind: "readable", path })),
    ...writable.map(({ path }): Mount => ({ kind: "writable", path })),
    ...own.filter(({ kind }) => kind !== "anchor")
  ])
  const links: Array<Mount> = []
  for (const { name, path } of [directory, ...writable, ...kept].sort((a, b) => a.name.length - b.name.length)) {
    const isLost = name !== path && !shows(base, name) && !links.some((link) => isInside(name, link.path))
    if (isLost) links.push({ kind: "link", path: name, target: path })
  }
  // The project's own mounts cover what is hidden in it.
  const visible = hidden.filter(({ path }) => shows(base, path) && !isInside(path, writable[0].path))
  const covers = visible
    .filter(({ path }) => !visible.some((other) => isBelow(path, other.path)))
    .map(({ path, isDirectory }): Mount => ({ kind: isDirectory ? "sealed" : "blank", path }))
  // A directory cannot be moved while it is a mount point, even one that lies covered. Otherwise a command could move
  // a store's parent, and the next sandbox would miss it. Covered, it does not get in the way of a rename.
  const anchors = [...covers, ...writable]
    .flatMap(({ path }) => parentsOf(path))
    .filter((path) => writable.some((entry) => isBelow(path, entry.path)))
    .map((path): Mount => ({ kind: "anchor", path }))
  const shown: Array<Mount> = staged === undefined ? [] : [{ kind: "readable", ...staged }]
  return [
    ...layered([...anchors, ...own.filter(({ kind }) => kind === "anchor")]),
    ...layered([...base, ...covers, ...shown]),
    ...links
  ]
}
