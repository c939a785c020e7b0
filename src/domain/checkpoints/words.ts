/** How checkpoints are spoken of, on every surface. */
import { commandFor } from "../host/Profile.js"
import { visible } from "../text/visible.js"
import type { Checkpoint } from "./Checkpoint.js"
import { relativeTo } from "./places.js"

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`

export const describeSize = (bytes: number): string => {
  const step = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10))
  return `${Number((bytes / 1024 ** step).toFixed(1))} ${["B", "KB", "MB", "GB"][step]}`
}

/** The first few, from the project's root. */
export const listPaths = (paths: ReadonlyArray<string>, project: string | undefined, most = 3): string => {
  const shown = paths
    .slice(0, most)
    .map((path) => visible(relativeTo(project, path)).replace(/^.{8,}(.{72})$/su, "…$1"))
  return shown.join(", ") + (paths.length > most ? ` and ${(paths.length - most).toLocaleString("en")} more` : "")
}

export const describeSaved = ({ id, files }: Checkpoint, profile: string): string =>
  `Saved ${files === 0 ? "a checkpoint" : counted(files, "file")} first. To undo: ${commandFor(profile)} undo ${id}`
