/** The folders of one overlay. */
import * as fs from "node:fs"
import { dirname } from "node:path"
import type { Mount } from "../../domain/sandbox/bubblewrap/mounts.js"
import { attempt } from "../os/attempt.js"

export interface Overlay {
  /** The host's folder. It is only read. */
  readonly lower: string
  /** Lies over it, with a placeholder for each secret file. Unlike a mount, a placeholder can be deleted or replaced. */
  readonly masks: string
  readonly upper: string
  readonly work: string
  /** Where the sandbox has it. */
  readonly path: string
}

const placeholder = "# hermes hides this file in a preview.\n"

/** The top layer that has a folder decides its owner and mode. */
const copyAttributes = (from: string, to: string): void => {
  const { mode, uid, gid, atime, mtime } = fs.statSync(from)
  if (process.geteuid?.() === 0) attempt(() => fs.chownSync(to, uid, gid))
  fs.chmodSync(to, mode & 0o7777)
  fs.utimesSync(to, atime, mtime)
}

/** `folder` is new, and `secrets` are files in `lower`. */
export const makeOverlay = (folder: string, lower: string, path: string, secrets: ReadonlyArray<string>): Overlay => {
  const [masks, upper, work] = [`${folder}/masks`, `${folder}/upper`, `${folder}/work`]
  for (const each of [masks, upper, work]) fs.mkdirSync(each, { recursive: true })
  const made = new Set<string>()
  for (const name of secrets.map((secret) => secret.slice(lower.length))) {
    fs.mkdirSync(dirname(masks + name), { recursive: true })
    fs.writeFileSync(masks + name, placeholder)
    for (let at = name; at !== "/"; at = dirname(at)) made.add(at)
  }
  for (const name of [...made].sort().reverse()) copyAttributes(lower + name, masks + name)
  copyAttributes(lower, upper)
  return { lower, masks, upper, work, path }
}

export const mountOf = ({ lower, masks, upper, work, path }: Overlay): Mount => ({
  kind: "overlay",
  path,
  layers: [lower, masks],
  upper,
  work
})
