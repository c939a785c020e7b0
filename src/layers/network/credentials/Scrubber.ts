/** Takes values out of what a server sends. All text here is bytes, one to a character. */
import { Transform } from "node:stream"
import { unfinishedAt } from "../../../domain/config/secrets/redact.js"

export type Swap = readonly [value: string, placeholder: string]

export const asBytes = (text: string): string => Buffer.from(text).toString("latin1")

/** The characters that depend on the text alone, where it follows `offset` other bytes. */
const inBase64 =
  (offset: number, encoding: "base64" | "base64url") =>
  (text: string): string => {
    const bytes = Buffer.concat([Buffer.alloc(offset), Buffer.from(text)])
    return bytes.toString(encoding).slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3))
  }

const inJson = (text: string): string => asBytes(JSON.stringify(text).slice(1, -1))

const spellings: ReadonlyArray<(text: string) => string> = [
  asBytes,
  inJson,
  (text) => inJson(text).replaceAll("/", "\\/"),
  (text) => encodeURIComponent(Buffer.from(text).toString()),
  ...[0, 1, 2].flatMap((offset) => [inBase64(offset, "base64"), inBase64(offset, "base64url")])
]

/** The ways in which servers commonly repeat a value. */
export const swapsFor = (value: string, placeholder: string): Array<Swap> => [
  ...new Map(spellings.map((spell) => [spell(value), spell(placeholder)]))
]

export class Scrubber {
  private readonly placeholders: ReadonlyMap<string, string>
  private readonly values: RegExp
  /** The end of the last piece, where the next could complete a value. */
  private held = ""

  /** There is at least one. */
  constructor(swaps: ReadonlyArray<Swap>) {
    this.placeholders = new Map(swaps)
    const longestFirst = [...this.placeholders.keys()].sort((left, right) => right.length - left.length)
    this.values = new RegExp(longestFirst.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "g")
  }

  get keepsLength(): boolean {
    return [...this.placeholders].every(([value, placeholder]) => value.length === placeholder.length)
  }

  readonly whole = (text: string): string => text.replace(this.values, (value) => this.placeholders.get(value) ?? "")

  next(piece: Buffer, isLast: boolean): Buffer {
    const text = this.held + piece.toString("latin1")
    let afterLast = 0
    const scrubbed = text.replace(this.values, (value, at: number) => {
      afterLast = at + value.length
      return this.placeholders.get(value) ?? ""
    })
    const rest = text.slice(afterLast)
    this.held = isLast ? "" : rest.slice(unfinishedAt(rest, this.placeholders.keys()))
    return Buffer.from(scrubbed.slice(0, scrubbed.length - this.held.length), "latin1")
  }

  stream(): Transform {
    return new Transform({
      transform: (piece: Buffer, _, done) => done(null, this.next(piece, false)),
      flush: (done) => done(null, this.next(Buffer.alloc(0), true))
    })
  }
}
