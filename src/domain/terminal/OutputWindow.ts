import { afterCut, beforeCut, longestEscape } from "../text/escapes.js"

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
    while (this.tail.length > 1 && this.tailBytes - (this.tail[0]?.length ?? 0) >= this.half + longestEscape) {
      this.tailBytes -= this.tail.shift()?.length ?? 0
    }
  }

  /** The output as UTF-8 text. A character or a terminal escape that a cut goes through is never shown in halves. */
  text(): string {
    if (this.total === 0) return ""
    const decode = (chunks: ReadonlyArray<Uint8Array>, complete: boolean): string => {
      const decoder = new TextDecoder("utf-8", { ignoreBOM: true })
      return (
        chunks.map((chunk) => decoder.decode(chunk, { stream: true })).join("") + (complete ? decoder.decode() : "")
      )
    }
    if (!this.truncated) return decode([...this.head, ...this.tail], true)
    const kept = new Uint8Array(this.tailBytes)
    this.tail.reduce((at, chunk) => {
      kept.set(chunk, at)
      return at + chunk.length
    }, 0)
    const [head, at] = [decode(this.head, false), this.tailBytes - this.half]
    const isAllKept = this.headBytes + this.tailBytes === this.total
    const cut = (isAllKept ? head : "") + decode([kept.subarray(Math.max(0, at - longestEscape), at)], false)
    const tail = afterCut(cut, decode([kept.subarray(at)], true).replace(/^\ufffd{1,3}/, ""))
    return `${beforeCut(head)}\n[… ${this.total - this.maxBytes} bytes left out …]\n${tail}`
  }
}
