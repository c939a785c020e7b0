/** What a command would destroy, in terms that a survey of the disk can follow. Every path is absolute, and not normalised. */
import { asTyped } from "../../text/marks.js"
import { absolute } from "../places.js"

/** What is done to each path. `overwrite` follows a link, and `deleteTree` takes all that is below a folder. */
export type Harm = "delete" | "deleteTree" | "overwrite"

export interface PathTarget {
  readonly kind: "path"
  /** Its wildcards are marks. Two stars as a whole part stand for any number of folders. */
  readonly pattern: string
  readonly harm: Harm
  /** Whether the names pass through something that splits them at spaces. */
  readonly splits: boolean
}

export interface SearchTarget {
  readonly kind: "search"
  readonly directory: string
  /** The arguments of a `find` that only prints, each name with a NUL after it. */
  readonly roots: ReadonlyArray<string>
  readonly expression: ReadonlyArray<string>
  readonly harm: Harm
  readonly splits: boolean
}

/** Git overwrites files, from the index or from a commit. */
export interface DiscardTarget {
  readonly kind: "discard"
  readonly directory: string
  /** With a commit, the index is overwritten too. Absent means from the index. */
  readonly source: string | undefined
  /** Whether the first pathspec is the source instead, if a commit has that name. */
  readonly mayStartWithSource: boolean
  /** None means the whole tree, and that HEAD moves to the source. */
  readonly pathspecs: ReadonlyArray<string>
  /** Otherwise a switch to another branch overwrites no change. */
  readonly isForced: boolean
  /** Whether the branch moves with HEAD. */
  readonly movesBranch: boolean
}

export interface CleanTarget {
  readonly kind: "clean"
  readonly directory: string
  readonly flags: ReadonlyArray<string>
  readonly pathspecs: ReadonlyArray<string>
}

export interface UnknownTarget {
  readonly kind: "unknown"
  /** A sentence for the question. Absent where the command's text shows it. */
  readonly why?: string
}

export type KnownTarget = PathTarget | SearchTarget | DiscardTarget | CleanTarget

export type Target = (KnownTarget | UnknownTarget) & {
  /** It counts only if a `cd` may fail: if one of these is not a directory. */
  readonly ifMissing?: ReadonlyArray<string>
  /** The line pops a stash, which may put files there. */
  readonly meetsStash?: true
}

export const unknownTarget: UnknownTarget = { kind: "unknown" }

/** The places that a target lies in, normalised. */
export const placesOf = (target: KnownTarget): Array<string> => {
  if (target.kind === "path") return [absolute(target.pattern, "/")]
  const below = target.kind === "search" ? target.roots : target.pathspecs
  return (below.length === 0 ? ["."] : below).map((path) => absolute(path, target.directory))
}

/** As people would type them. There are none if any is unknown. */
export const pathsOf = (targets: ReadonlyArray<Target>): Array<string> | undefined => {
  if (targets.some(({ kind, ifMissing }) => kind === "unknown" && ifMissing === undefined)) return undefined
  const places = targets.flatMap((target) => (target.kind === "unknown" || target.ifMissing ? [] : placesOf(target)))
  return [...new Set(places.map(asTyped))]
}
