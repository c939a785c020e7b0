import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { FileFailed } from "../../domain/files/errors.js"
import type { Found, KnownPlaces, SmallFile, Survey } from "../../domain/files/Survey.js"

/**
 * Hands a file's bytes on, in order and at the taker's pace. If it fails, they were not the whole file. A chunk that has been
 * written to a process may be filled anew.
 */
export type ByteSource<E> = (take: (chunk: Uint8Array) => Effect.Effect<void>) => Effect.Effect<void, E>

export interface Content<E> {
  readonly size: number
  readonly pour: ByteSource<E>
  /** For a new file. Absent means the usual one, and a file that is replaced keeps its own. */
  readonly mode?: number | undefined
}

/**
 * The files of the host or of a sandbox. It decides nothing. Each use takes what a survey found, and fails if the path
 * has come to mean anything else since, so what was checked is what is used.
 */
export interface Disk<E = never> {
  readonly survey: (paths: ReadonlyArray<string>, landmarks: KnownPlaces) => Effect.Effect<Survey, FileFailed | E>
  readonly read: (file: Found) => ByteSource<FileFailed | E>
  /** Whole or not at all. It makes the directories that are missing. */
  readonly write: <F>(target: Found, content: Content<F>) => Effect.Effect<void, FileFailed | E | F>
  /**
   * These two take many small files at less cost than one by one, and give those that they managed. `read` and `write`
   * can then be tried on the rest, and say what is wrong. If `writeMany` fails, each file is whole or as it was.
   */
  readonly readMany: (files: ReadonlyArray<Found>) => Effect.Effect<ReadonlyMap<Found, Uint8Array>, FileFailed | E>
  readonly writeMany: (files: ReadonlyArray<SmallFile>) => Effect.Effect<ReadonlyArray<SmallFile>, FileFailed | E>
  readonly makeDirectory: (target: Found, isPrivate: boolean) => Effect.Effect<void, FileFailed | E>
  /** The paths of all that a directory holds, from there, parents first. No link is followed, and no closed directory entered. */
  readonly list: (directory: Found) => Effect.Effect<ReadonlyArray<string>, FileFailed | E>
}

export interface DirectoryEntry {
  readonly name: string
  readonly isDirectory: boolean
  readonly isLink: boolean
}

export interface CacheBounds {
  readonly ageSeconds: number
  readonly bytes: number
}

/** The machine that `hermes` runs on. Relative paths start where it was launched. */
export class HostDisk extends Context.Tag("hermes/HostDisk")<
  HostDisk,
  Disk & {
    /** As Node names it. */
    readonly platform: string
    /** What a directory holds, by name. A link to a directory counts as one. What cannot be read holds nothing. */
    readonly entries: (directory: string) => Effect.Effect<ReadonlyArray<DirectoryEntry>>
    /** Removes a directory's files that are too old, then its oldest until the rest fit. It never fails. */
    readonly trim: (directory: string, bounds: CacheBounds) => Effect.Effect<void>
  }
>() {}
