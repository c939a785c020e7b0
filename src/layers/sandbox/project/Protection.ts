/** Collects the mounts that keep paths of a project from being changed or made. */

import * as fs from "node:fs"
import { dirname, resolve } from "node:path"
import { isInside } from "../../../domain/text/paths.js"
import { attempt, isWritable } from "../../os/attempt.js"
import { statOf } from "./files.js"
import type { Watched } from "./review.js"

const longestChain = 8

export class Protection {
  /** Those that do not exist get a mount point. */
  readonly readOnly = new Set<string>()
  private readonly watching = new Map<string, Watched>()

  constructor(
    private readonly root: string,
    /** What the user has made writable. */
    private readonly exempt: ReadonlyArray<string>
  ) {}

  get watched(): Array<Watched> {
    return [...this.watching.values()].filter(({ path }) => !this.covers(path))
  }

  covers(path: string): boolean {
    for (let at = path; at.length > this.root.length; at = dirname(at)) if (this.readOnly.has(at)) return true
    return false
  }

  /** A link cannot be mounted over. So it is watched, and what it leads to in the project is protected in its place. */
  add(path: string, missing: "mounted" | "watched" | "ignored", links = 0): void {
    if (path === this.root || !isInside(path, this.root) || links > longestChain) return
    const parts = path.slice(this.root.length + 1).split("/")
    if (!parts.includes(".git") && this.exempt.some((each) => isInside(path, each))) return
    let at = this.root
    for (const [index, part] of parts.entries()) {
      at = `${at}/${part}`
      const stats = statOf(at)
      const target = stats?.isSymbolicLink() ? attempt(() => fs.readlinkSync(at)) : undefined
      if (target !== undefined) {
        this.watching.set(at, { path: at, target })
        this.add(resolve(dirname(at), target, ...parts.slice(index + 1)), "mounted", links + 1)
        return
      }
      if (stats === undefined) {
        // A command could change the mode of a directory in which we cannot make a mount point.
        if (missing === "mounted" && isWritable(dirname(at))) this.readOnly.add(path)
        else if (missing !== "ignored") this.watching.set(at, { path: at })
        return
      }
      if (!stats.isDirectory()) break
    }
    this.readOnly.add(at)
  }
}
