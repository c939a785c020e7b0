/** What a disk says of some paths. The policy judges this, and never looks at a disk itself. */

/** `closed` is what the user may not read or enter, and all that may lie in a directory that cannot be entered. */
export type FileKind = "file" | "directory" | "missing" | "special" | "loop" | "closed"

export interface Found {
  /** As it was asked for. */
  readonly path: string
  /** Absolute, with `~` filled in, and nothing resolved. */
  readonly written: string
  /** Where it lives, or would: with every link and `..` resolved, as far as things exist. */
  readonly real: string
  readonly kind: FileKind
  /** Only a file has these, and a directory its mode. Times are seconds since the epoch. */
  readonly size: number
  readonly modifiedAt: number
  readonly mode: number
  /** It differs once the file is changed or replaced. */
  readonly stamp: string
  /** Unlike the stamp, no program can put it back. Only the host gives one, and only where any later change is sure to show. */
  readonly version?: string | undefined
}

/** The machine, or the container, that a path is on. */
export interface FileSystemLayout {
  readonly cwd: string
  /** `HOME`, which a command can change, and the home in the user database. Empty means unknown. */
  readonly home: string
  readonly accountHome: string
  /** Every account's. */
  readonly homes: ReadonlyArray<string>
  /** The landmarks that live elsewhere, through a symbolic link or a hard one. */
  readonly links: ReadonlyArray<{ readonly path: string; readonly real: string }>
}

export interface Survey {
  readonly site: FileSystemLayout
  readonly found: ReadonlyArray<Found>
}

/** The places that the policy knows by name, and so must know the whereabouts of. A `*` stands for each entry. */
export interface KnownPlaces {
  readonly absolute: ReadonlyArray<string>
  /** Besides the site's own two. */
  readonly homes: ReadonlyArray<string>
  readonly inHomes: ReadonlyArray<string>
  /** Besides `.hermes` in each home. */
  readonly root: string
  readonly inProfiles: ReadonlyArray<string>
}

export const maxTransferBytes: number = 50 * 1024 * 1024

/** Up to this size content travels inside a command, or in an archive with other files. */
export const smallFileBytes: number = 32 * 1024

/** A small file's content, and where it goes. */
export interface SmallFile {
  readonly target: Found
  readonly bytes: Uint8Array
  /** For a new file. */
  readonly mode: number
}

/** Empty for the root. */
export const folderOf = ({ real }: Found): string => real.slice(0, real.lastIndexOf("/"))
