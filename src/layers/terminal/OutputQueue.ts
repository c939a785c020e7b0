export type Sink = (chunk: Uint8Array) => Promise<void>

/** More than can be on its way from a command that has exited: pipes, socket buffers and an SSH window. */
const slackBytes: number = 16 * 1024 * 1024
const firstByteMillis = 50

/** Hands one of a command's streams to its reader, in order and at the reader's pace. */
export class OutputQueue {
  private delivered: Promise<void> = Promise.resolve()
  private waitingBytes = 0
  private allowedBytes = 0
  private started = false
  private dropped = false
  private held: { readonly byte: Uint8Array; readonly timer: NodeJS.Timeout } | undefined
  private wake: () => void = () => {}

  constructor(private readonly sink: Sink) {}

  /** Whether the reader has yet to take something. */
  get isBehind(): boolean {
    return !this.dropped && (this.waitingBytes > 0 || this.held !== undefined)
  }

  /** Resolves when there is room for more. */
  async put(chunk: Uint8Array): Promise<void> {
    // A relay sends the first byte ahead of the rest. Passed on alone, it could be parted from its word.
    if (!this.started && chunk.length === 1)
      this.held = { byte: chunk, timer: setTimeout(() => this.flush(), firstByteMillis) }
    else this.flush(chunk)
    this.started = true
    while (!this.dropped && this.waitingBytes > this.allowedBytes) {
      await new Promise<void>((resolve) => {
        this.wake = resolve
      })
    }
  }

  /** Resolves when the reader has taken all that was put. */
  drain(): Promise<void> {
    this.flush()
    return this.delivered
  }

  /** Lets some output wait in memory, so that a command's end can be seen past a reader that is behind. */
  loosen(): void {
    this.allowedBytes = slackBytes
    this.wake()
  }

  /** Discards all further output, even while the reader is stuck. */
  drop(): void {
    this.dropped = true
    this.flush()
    this.wake()
  }

  private flush(more?: Uint8Array): void {
    clearTimeout(this.held?.timer)
    const chunk = this.held === undefined ? more : Buffer.concat([this.held.byte, more ?? Buffer.alloc(0)])
    this.held = undefined
    if (chunk === undefined || this.dropped) return
    this.waitingBytes += chunk.length
    this.delivered = this.delivered.then(async () => {
      if (!this.dropped) await this.sink(chunk)
      this.waitingBytes -= chunk.length
      this.wake()
    })
  }
}
