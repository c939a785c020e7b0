/** The host side of one job's process. */

import type { JobEnd } from "../../../domain/terminal/Job.js"
import { OutputWindow } from "../../../domain/terminal/OutputWindow.js"
import type { SandboxProcess } from "../../../services/sandbox/Backends.js"
import type { Latch } from "../../os/latch.js"
import { latch } from "../../os/latch.js"
import { atMost } from "../../os/within.js"
import type { Frame } from "../FrameSplitter.js"
import { FrameSplitter } from "../FrameSplitter.js"
import type { Sink } from "../OutputQueue.js"

export type Start =
  | { readonly kind: "started"; readonly device: string }
  | { readonly kind: "no directory" }
  /** `sent` says whether the command had left. */
  | { readonly kind: "failed"; readonly said: string; readonly sent: boolean }

/** How long the last output may take to follow an exit status. */
const lastOutputMillis = 500

/** A last byte that could start the end frame counts as output after this long. A frame is written at once. */
const holdMillis = 250

export class JobProcess {
  readonly started: Latch<Start> = latch()
  readonly ended: Latch<JobEnd> = latch()
  /** Resolves when nothing more can come, also from the job's children. */
  readonly closed: Promise<void>
  end: JobEnd | undefined
  isBeingKilled = false

  private noise: OutputWindow | undefined = new OutputWindow(2000)
  private sent = false

  constructor(
    readonly process: SandboxProcess,
    mark: string,
    private readonly request: string,
    sink: Sink
  ) {
    this.closed = Promise.all([this.pump(mark, sink), this.hearErrors()]).then(() => {})
    // Without an end frame, the job's own bash was killed or its sandbox has gone.
    void process.status.then(async (status) => {
      await atMost(this.closed, lastOutputMillis)
      this.finish(status)
    })
  }

  finish(exitCode: number | undefined): void {
    const status = this.isBeingKilled ? "killed" : exitCode === undefined ? "lost" : "exited"
    this.started.open({ kind: "failed", said: this.noise?.text() ?? "", sent: this.sent })
    this.end ??= { status, exitCode }
    this.ended.open(this.end)
    this.process.closeInput()
  }

  private async pump(mark: string, sink: Sink): Promise<void> {
    const splitter = new FrameSplitter(mark, ({ kind }) => (this.noise === undefined ? "E" : "RGS").includes(kind))
    let timer: NodeJS.Timeout | undefined
    let released: Promise<void> | undefined
    const release = (): void => {
      const byte = splitter.release()
      if (byte !== undefined) released = sink(byte)
    }
    for await (const chunk of this.process.stdout) {
      clearTimeout(timer)
      await released
      for (const part of splitter.split(chunk)) {
        if ("kind" in part) this.handle(part)
        else if (this.noise === undefined) await sink(part)
        else if (!this.sent) this.noise.add(part)
      }
      if (splitter.isHolding && this.noise === undefined) timer = setTimeout(release, holdMillis)
    }
  }

  private async hearErrors(): Promise<void> {
    for await (const chunk of this.process.stderr) this.noise?.add(chunk)
  }

  private handle({ kind, payload }: Frame): void {
    if (kind === "R" && !this.sent) {
      this.sent = true
      void this.process.write(Buffer.from(this.request, "latin1"))
    }
    if (kind === "G") this.started.open({ kind: "no directory" })
    if (kind === "E") this.finish(Number(payload))
    if (kind !== "S") return
    this.noise = undefined
    this.started.open({ kind: "started", device: payload.trim() })
  }
}
