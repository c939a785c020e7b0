import { Duplex } from "node:stream"
import type { Frame } from "./frames.js"
import { kinds, windowBytes } from "./frames.js"

type Done = (error?: Error | null) => void

/** A connection in the sandbox, carried in frames. Each side sends only what the other has room for. */
export class RelayedSocket extends Duplex {
  private credit: number = windowBytes
  private unacknowledged = 0
  private hasEnded = false
  /** What goes on when credit arrives. */
  private waiting: (() => void) | undefined

  constructor(
    private readonly send: (kind: number, payload?: Uint8Array) => void,
    readonly localAddress: string
  ) {
    super({ allowHalfOpen: true })
  }

  receive({ kind, payload }: Frame): void {
    if (kind === kinds.data && !this.hasEnded && this.unacknowledged + payload.length <= windowBytes) {
      this.unacknowledged += payload.length
      // A small part would keep all that arrived with it in memory.
      if (this.push(payload.length < 16 * 1024 ? Buffer.from(payload) : payload)) this.acknowledge()
    } else if (kind === kinds.credit && payload.length === 4) {
      this.credit = Math.min(this.credit + payload.readUInt32LE(), windowBytes)
      const { waiting } = this
      this.waiting = undefined
      waiting?.()
    } else if (kind === kinds.end) {
      this.hasEnded = true
      this.push(null)
    } else this.destroy()
  }

  override _read(): void {
    this.acknowledge()
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: Done): void {
    const part = chunk.subarray(0, this.credit)
    this.credit -= part.length
    if (part.length > 0) this.send(kinds.data, part)
    if (part.length === chunk.length) done()
    else this.waiting = () => this._write(chunk.subarray(part.length), encoding, done)
  }

  /** It waits until all has been passed on, since closing the socket follows and would lose the rest. */
  override _final(done: Done): void {
    if (this.credit < windowBytes) {
      this.waiting = () => this._final(done)
      return
    }
    this.send(kinds.end)
    done()
  }

  override _destroy(error: Error | null, done: Done): void {
    this.send(kinds.drop)
    done(error)
  }

  private acknowledge(): void {
    if (this.unacknowledged < windowBytes / 4) return
    const count = Buffer.allocUnsafe(4)
    count.writeUInt32LE(this.unacknowledged)
    this.unacknowledged = 0
    this.send(kinds.credit, count)
  }
}
