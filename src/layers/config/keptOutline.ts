/**
 * Parsing a real `config.yaml` is a third of a hook's own work. So a process that starts for each command keeps the file's
 * outline, and the next one fills that in from the file.
 */
import type { Stats } from "node:fs"
import { lstatSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import type { MapNode } from "../../domain/config/files/ConfigNode.js"
import type { Outline } from "../../domain/config/files/Outline.js"
import { fillOutline, outlineOf } from "../../domain/config/files/Outline.js"
import type { Format } from "../../domain/config/files/SourceFile.js"
import { yamlFormat } from "../../domain/config/files/SourceFile.js"
import { attempt, isWritable } from "../os/attempt.js"
import { newDraft } from "../os/drafts.js"
import { makeDirectory } from "../os/makeDirectory.js"
import { readFile } from "../os/readFile.js"

const sizes = { least: 1024, most: 256 * 1024 }

/** Two saves may carry the same time, if they come within one tick of the file system's clock. */
const coarsestTickMillis = 2000

interface Kept {
  readonly stamp: string
  readonly outline: Outline
}

/** Any write to the file changes it, and so does an upgrade of `hermes`. */
const stampOf = ({ dev, ino, size, mtimeMs, ctimeMs }: Stats): string =>
  [dev, ino, size, mtimeMs, ctimeMs, statSync(process.argv[1] ?? "").ctimeMs].join(" ")

/** Nobody else may write there, and no link leads away from the profile, which command rules and sandboxes protect. */
const isOursAlone = (path: string): boolean => {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  return (
    stats !== undefined && !stats.isSymbolicLink() && stats.uid === process.getuid?.() && (stats.mode & 0o022) === 0
  )
}

const pathBeside = (file: string): string => `${dirname(file)}/runtime/config-outline.json`

const keptAt = (path: string): Kept | undefined => {
  if (!isOursAlone(dirname(path)) || !isOursAlone(path)) return undefined
  const read = readFile(path)
  return read.state === "read" ? JSON.parse(Buffer.from(read.bytes).toString()) : undefined
}

const recall = (path: string, stamp: string, text: string): MapNode | undefined => {
  const kept = keptAt(path)
  const root = kept?.stamp === stamp ? fillOutline(kept.outline, text) : undefined
  return root?.kind === "map" ? root : undefined
}

const keep = (path: string, kept: Kept): void => {
  makeDirectory(dirname(path), dirname(dirname(path)))
  if (!isOursAlone(dirname(path))) return
  const draft = newDraft(path)
  try {
    writeFileSync(draft, JSON.stringify(kept), { flag: "wx", mode: 0o600 })
    renameSync(draft, path)
  } finally {
    rmSync(draft, { force: true })
  }
}

/** The format for a profile's `config.yaml`, which had this status before and after it was read. */
export const yamlWithKeptOutline = (stats: Stats, startedAt: number): Format<MapNode> => ({
  empty: yamlFormat.empty,
  parse: (file, decoded) => {
    // Whoever could forge an outline can then edit the file too, so one gets around no read-only file.
    const isOurs = stats.uid === process.getuid?.() && isWritable(file)
    const isWorthIt = stats.size >= sizes.least && stats.size <= sizes.most
    const stamp = isOurs && isWorthIt ? attempt(() => stampOf(stats)) : undefined
    if (stamp === undefined) return yamlFormat.parse(file, decoded)
    const path = pathBeside(file)
    const content = attempt(() => recall(path, stamp, decoded.text))
    if (content !== undefined) return { content }
    const parsed = yamlFormat.parse(file, decoded)
    const isSettled = parsed.problem === undefined && stats.ctimeMs < startedAt - coarsestTickMillis
    const outline = isSettled ? outlineOf(parsed.content, decoded.text) : undefined
    if (outline !== undefined) attempt(() => keep(path, { stamp, outline }))
    return parsed
  }
})

/** The format for any other process. It removes an outline that says something else, so what it shows is what will run. */
export const yamlCheckingOutline = (): Format<MapNode> => ({
  empty: yamlFormat.empty,
  parse: (file, decoded) => {
    const parsed = yamlFormat.parse(file, decoded)
    const kept = attempt(() => keptAt(pathBeside(file)))
    const isWrong = ({ outline }: Kept): boolean =>
      parsed.problem !== undefined ||
      JSON.stringify(outline) !== JSON.stringify(outlineOf(parsed.content, decoded.text))
    if (kept && isWrong(kept)) attempt(() => rmSync(pathBeside(file)))
    return parsed
  }
})
