/**
 * What an uninstall cannot tell from a file: whether an empty list in it, or the file itself, was there before. Without
 * its receipt an uninstall still works, and leaves settings that mean the same.
 */
import * as Schema from "effect/Schema"

/** Turns the text that an uninstall leaves into the one that the install found. */
const UninstallPatch = Schema.Struct({
  digest: Schema.Number,
  at: Schema.Number,
  length: Schema.Number,
  text: Schema.String
})

export type Mend = typeof UninstallPatch.Type

export const Receipts = Schema.Struct({
  /** By file. */
  mends: Schema.Record({ key: Schema.String, value: UninstallPatch }),
  /** The files whose hook only `--sandbox` has asked for. */
  forSandbox: Schema.Array(Schema.String)
})

export type Receipts = typeof Receipts.Type

export const noReceipts: Receipts = { mends: {}, forSandbox: [] }

/** FNV-1a. It notices an edit, and is no defence against one. */
const digestOf = (text: string): number =>
  text.split("").reduce((hash, unit) => Math.imul(hash ^ unit.charCodeAt(0), 0x01000193), 0x811c9dc5)

export const mendFor = (left: string | undefined, found: string | undefined): Mend | undefined => {
  if (found === undefined || left === found) return undefined
  const from = left ?? ""
  let [at, end] = [0, 0]
  while (at < from.length && from[at] === found[at]) at++
  while (end < Math.min(from.length, found.length) - at && from.at(-1 - end) === found.at(-1 - end)) end++
  return { digest: digestOf(from), at, length: from.length - at - end, text: found.slice(at, found.length - end) }
}

export const mended = (left: string | undefined, mend: Mend | undefined): string | undefined => {
  const from = left ?? ""
  return mend?.digest === digestOf(from) ? from.slice(0, mend.at) + mend.text + from.slice(mend.at + mend.length) : left
}
