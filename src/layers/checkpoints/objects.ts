/** Bytes by their SHA-256, each in a file of its own. One is written under another name first, so a kill leaves none cut short. */
import { createHash } from "node:crypto"
import * as fs from "node:fs"
import { randomHex } from "../os/random.js"
import { namesIn, Refusal } from "./disk.js"
import { raw } from "./names.js"

export const hashOf = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex")

const buffer: Buffer = Buffer.allocUnsafe(1024 * 1024)

/** Passes a regular file's bytes on, and gives their hash and number. A link in its place is not followed. */
export const readThrough = (
  path: string,
  use?: (chunk: Buffer) => void
): { readonly content: string; readonly size: number } => {
  const descriptor = fs.openSync(raw(path), fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK)
  try {
    if (!fs.fstatSync(descriptor).isFile()) throw new Refusal(`${path} is no longer a file.`)
    const hash = createHash("sha256")
    let size = 0
    for (let read = fs.readSync(descriptor, buffer); read > 0; read = fs.readSync(descriptor, buffer)) {
      hash.update(buffer.subarray(0, read))
      use?.(buffer.subarray(0, read))
      size += read
    }
    return { content: hash.digest("hex"), size }
  } finally {
    fs.closeSync(descriptor)
  }
}

/** Makes a new private file at `draft`, or leaves nothing there. */
export const writeDraft = <A>(draft: string, fill: (descriptor: number) => A): A => {
  const descriptor = fs.openSync(raw(draft), "wx", 0o600)
  try {
    return fill(descriptor)
  } catch (error) {
    fs.unlinkSync(raw(draft))
    throw error
  } finally {
    fs.closeSync(descriptor)
  }
}

export class Objects {
  /** What this instance has added to the store, with the size of each. */
  readonly added = new Map<string, number>()

  constructor(private readonly directory: string) {}

  pathOf(hash: string): string {
    if (!/^[\da-f]{64}$/.test(hash))
      throw new Refusal("The checkpoint is damaged. Remove it with `hermes checkpoints clear`.")
    return `${this.directory}/${hash.slice(0, 2)}/${hash.slice(2)}`
  }

  sizeOf(hash: string): number | undefined {
    return fs.lstatSync(this.pathOf(hash), { throwIfNoEntry: false })?.size
  }

  private add(fill: (descriptor: number) => { readonly content: string; readonly size: number }): {
    content: string
    size: number
  } {
    const draft = `${this.directory}/${randomHex(16)}.tmp`
    const { content, size } = writeDraft(draft, fill)
    const path = this.pathOf(content)
    fs.mkdirSync(path.slice(0, -63), { recursive: true, mode: 0o700 })
    if (this.sizeOf(content) === undefined) this.added.set(content, size)
    fs.renameSync(draft, path)
    return { content, size }
  }

  addBytes(bytes: Uint8Array): string {
    const content = hashOf(bytes)
    // After a power cut an object may be short.
    if (this.sizeOf(content) === bytes.length) return content
    return this.add((descriptor) => {
      fs.writeFileSync(descriptor, bytes)
      return { content, size: bytes.length }
    }).content
  }

  /** The file may have changed since its hash was taken, so the result counts. */
  addFile(path: string): { readonly content: string; readonly size: number } {
    return this.add((descriptor) => readThrough(path, (chunk) => fs.writeFileSync(descriptor, chunk)))
  }

  /** Passes an object's bytes on. It throws afterwards if they are not what was saved. */
  copy(hash: string, use?: (chunk: Buffer) => void): void {
    if (this.sizeOf(hash) === undefined || readThrough(this.pathOf(hash), use).content !== hash)
      throw new Refusal(`A saved file is damaged or missing: ${this.pathOf(hash)}.`)
  }

  read(hash: string): Buffer {
    const chunks: Array<Buffer> = []
    this.copy(hash, (chunk) => chunks.push(Buffer.from(chunk)))
    return Buffer.concat(chunks)
  }

  /** Removes all others, and what a killed writer left. The result is the size of what stays. */
  keepOnly(wanted: ReadonlySet<string>): number {
    let size = 0
    for (const prefix of namesIn(this.directory)) {
      if (prefix.endsWith(".tmp")) fs.rmSync(`${this.directory}/${prefix}`, { force: true })
      for (const rest of namesIn(`${this.directory}/${prefix}`))
        if (wanted.has(prefix + rest)) size += this.sizeOf(prefix + rest) ?? 0
        else fs.rmSync(`${this.directory}/${prefix}/${rest}`, { force: true })
    }
    return size
  }
}
