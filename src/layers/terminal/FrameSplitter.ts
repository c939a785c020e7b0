export interface Frame {
  readonly kind: string
  /** One character per byte. */
  readonly payload: string
}

const lead = 0xf8
const newline = 0x0a
const maxFrameBytes = 512

/** Separates a shell's frames from the output around them, wherever the transport splits the stream. */
export class FrameSplitter {
  private readonly marker: Buffer
  private readonly markerStart: Buffer
  private held: Buffer = Buffer.alloc(0)
  /** How many of the held bytes were passed on by `release`. */
  private released = 0

  /** A frame that `accepts` turns down is someone's output, and is passed on as such. */
  constructor(
    mark: string,
    private readonly accepts: (frame: Frame) => boolean
  ) {
    this.marker = Buffer.concat([Buffer.of(lead), Buffer.from(mark, "latin1")])
    this.markerStart = this.marker.subarray(0, 4)
  }

  /** Whether the last bytes wait for more, since they could be the start of a frame. */
  get isHolding(): boolean {
    return this.held.length > 0
  }

  /** Gives a lone first byte of a frame up as output. If its frame does follow, that is still found. */
  release(): Buffer | undefined {
    if (this.held.length !== 1 || this.released === 1) return undefined
    this.released = 1
    return this.held
  }

  *split(chunk: Uint8Array): Generator<Buffer | Frame> {
    const fresh = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)
    const bytes = this.held.length === 0 ? fresh : Buffer.concat([this.held, fresh])
    let start = this.released
    let keepFrom: number | undefined
    for (let at = this.markerIn(bytes, 0); at !== -1; at = this.markerIn(bytes, Math.max(start, at + 1))) {
      const body = at + this.marker.length
      const window = bytes.subarray(body, at + maxFrameBytes)
      const length = window.indexOf(newline)
      // A frame holds no second marker: the first was an imitation that happened to lack its newline.
      if (window.subarray(0, length === -1 ? undefined : length).includes(lead)) continue
      if (length === -1 && bytes.length < at + maxFrameBytes) {
        keepFrom = at
        break
      }
      const text = window.toString("latin1", 0, Math.max(length, 0))
      const frame = { kind: text.slice(0, 1), payload: text.slice(1) }
      if (length < 1 || !this.accepts(frame)) continue
      if (at > start) yield bytes.subarray(start, at)
      yield frame
      start = body + length + 1
    }
    keepFrom ??= this.partialMarkerAt(bytes, start === this.released ? 0 : start)
    this.released = Math.max(0, start - keepFrom)
    this.held = Buffer.from(bytes.subarray(keepFrom))
    if (keepFrom > start) yield bytes.subarray(start, keepFrom)
  }

  /** In binary output, Node finds a short text several times as fast as the whole marker. */
  private markerIn(bytes: Buffer, from: number): number {
    let at = bytes.indexOf(this.markerStart, from)
    while (at !== -1 && !this.marker.equals(bytes.subarray(at, at + this.marker.length)))
      at = bytes.indexOf(this.markerStart, at + 1)
    return at
  }

  private partialMarkerAt(bytes: Buffer, start: number): number {
    const tailStart = Math.max(start, bytes.length - this.marker.length + 1)
    const at = bytes.subarray(tailStart).lastIndexOf(lead)
    const tail = bytes.subarray(tailStart + at)
    return at !== -1 && tail.equals(this.marker.subarray(0, tail.length)) ? tailStart + at : bytes.length
  }
}
