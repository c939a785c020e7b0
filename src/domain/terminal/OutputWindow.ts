/** Keeps the head and the tail of a stream in fixed memory. */
export class OutputWindow {
  private readonly head: Array<Uint8Array> = []
  private readonly tail: Array<Uint8Array> = []
  private readonly half: number
  private headBytes = 0
  private tailBytes = 0
  private total = 0

  constructor(private readonly maxBytes: number) {
    this.half = Math.floor(maxBytes / 2)
  }

  get truncated(): boolean {
    return this.total > this.maxBytes
  }

  add(chunk: Uint8Array): void {
    this.total += chunk.length
    const room = Math.min(chunk.length, this.maxBytes - this.half - this.headBytes)
    if (room > 0) this.head.push(chunk.subarray(0, room))
    this.headBytes += room
    if (room === chunk.length) return
    this.tail.push(chunk.subarray(room))
    this.tailBytes += chunk.length - room
    while (this.tail.length > 1 && this.tailBytes - (this.tail[0]?.length ?? 0) >= this.half) {
      this.tailBytes -= this.tail.shift()?.length ?? 0
    }
  }

  /** The output as UTF-8 text. A character split between chunks, or by the cut, is never shown in halves. */
  text(): string {
    const decode = (chunks: ReadonlyArray<Uint8Array>, complete: boolean): string => {
      const decoder = new TextDecoder("utf-8", { ignoreBOM: true })
      return (
        chunks.map((chunk) => decoder.decode(chunk, { stream: true })).join("") + (complete ? decoder.decode() : "")
      )
    }
    if (!this.truncated) return decode([...this.head, ...this.tail], true)
    const [first = new Uint8Array(), ...rest] = this.tail
    const tail = decode([first.subarray(this.tailBytes - this.half), ...rest], true).replace(/^\ufffd{1,3}/, "")
    return `${decode(this.head, false)}\n[… ${this.total - this.maxBytes} bytes left out …]\n${tail}`
  }
}
