import { openEscape } from "../text/escapes.js"

/** The end of a job's output, in fixed memory, and how far its reader has come. */
export class JobLog {
  private bytes = new Uint8Array(0)
  private length = 0
  private total = 0
  private taken = 0

  constructor(private readonly maxBytes: number) {}

  add(chunk: Uint8Array): void {
    const part = chunk.subarray(-this.maxBytes)
    if (this.length + part.length > this.bytes.length) {
      const kept = this.bytes.subarray(Math.max(0, this.length - this.maxBytes), this.length)
      this.bytes = new Uint8Array(Math.min(2 * (kept.length + part.length), 2 * this.maxBytes))
      this.bytes.set(kept)
      this.length = kept.length
    }
    this.bytes.set(part, this.length)
    this.length += part.length
    this.total += chunk.length
  }

  /** All that is kept. */
  text(): string {
    return this.from(0).text
  }

  /** What has come since the last call. A character or a terminal escape that is not complete yet waits for the next. */
  take(): string {
    const { text, end } = this.from(this.taken)
    const open = openEscape(text)
    // Bytes that are no UTF-8 do not encode back to their length.
    const held = open.includes("\ufffd") ? "" : open
    this.taken = end - new TextEncoder().encode(held).length
    return text.slice(0, text.length - held.length)
  }

  private from(offset: number): { readonly text: string; readonly end: number } {
    const wanted = this.total - offset
    const bytes = this.bytes.subarray(this.length - Math.min(wanted, this.maxBytes), this.length)
    // A cut line is dropped whole, since half of a secret would escape redaction.
    const start = wanted > bytes.length ? bytes.indexOf(0x0a) + 1 : 0
    const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(start), { stream: true })
    const missing = wanted - bytes.length + start
    return {
      text: missing > 0 ? `[… ${missing} bytes left out …]\n${text}` : text,
      end: this.total - unfinished(bytes)
    }
  }
}

/** How many bytes at the end start a character that lacks the rest. */
const unfinished = (bytes: Uint8Array): number => {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] ?? 0
    if (byte < 0x80) return 0
    if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) && byte <= 0xf4 ? back : 0
  }
  return 0
}
