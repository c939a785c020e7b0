/** The host side of one shell in a sandbox: it writes requests, and sorts what comes back into output and frames. */
import { maxFileBytes } from "../../domain/config/files/Problem.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import type { ShellState } from "../../domain/terminal/ShellState.js"
import { parseState } from "../../domain/terminal/ShellState.js"
import { readWords } from "../../domain/terminal/shellWords.js"
import type { SandboxProcess } from "../../services/sandbox/Backends.js"
import type { Latch } from "../latch.js"
import { latch } from "../latch.js"
import { randomHex } from "../random.js"
import type { Frame } from "./FrameSplitter.js"
import { FrameSplitter } from "./FrameSplitter.js"
import type { RunRequest } from "./shellScript.js"
import { bootLine, cutLine, keyLength, markLength, runLine, runWithInputLine } from "./shellScript.js"

export type Sink = (chunk: Uint8Array) => Promise<void>

export interface Greeting {
  readonly pid: number
  /** The sandbox's own directory and environment. */
  readonly fresh: ShellState
}

export type Finish =
  | { readonly kind: "exited"; readonly status: number; readonly report: string | undefined }
  | { readonly kind: "no directory" }
  | { readonly kind: "lost" }

export interface Invocation {
  readonly command: string
  readonly tag: string
  readonly setup: NonNullable<RunRequest["setup"]>
  /** With input, this is the shell's last command. */
  readonly stdin: AsyncIterable<Uint8Array> | undefined
  readonly sinks: readonly [stdout: Sink, stderr: Sink]
}

interface Run {
  readonly last: boolean
  readonly sinks: Array<Sink | undefined>
  readonly ended: Array<boolean>
  readonly finished: Latch<Finish>
  /** Opens when both relays have stopped forwarding. */
  readonly quiet: Latch<void>
  /** The streams whose relay may still forward. */
  readonly open: Set<number>
  noDirectory: boolean
}

export class Shell {
  /** The shell's greeting, or what it printed in place of one. */
  readonly ready: Promise<Greeting | string>
  /** Resolves when both streams have ended. */
  readonly closed: Promise<void>
  alive = true

  private readonly key: string = randomHex(keyLength)
  private readonly greeted: Latch<Greeting | string> = latch()
  private readonly resume: Array<() => void> = []
  private readonly counts: Array<(count: number) => void> = []
  private noise: OutputWindow | undefined = new OutputWindow(2000)
  private run: Run | undefined
  private setup: RunRequest["setup"]
  private reportParts = ""
  private report: string | undefined

  constructor(readonly process: SandboxProcess) {
    const mark = randomHex(markLength)
    this.ready = this.greeted.promise
    this.closed = Promise.all([this.pump(0, process.stdout, mark), this.pump(1, process.stderr, mark)]).then(() =>
      this.lose()
    )
    // A runner can outlive its shell and still finish, so the exit only bars new commands.
    void process.status.then(() => this.retire())
    this.send(bootLine(mark, this.key))
  }

  send(line: string): void {
    void this.process.write(Buffer.from(`${line}\n`, "latin1"))
  }

  /** Sends a request that the shell answers with a number. */
  count(line: string): Promise<number> {
    if (!this.alive) return Promise.resolve(0)
    this.send(line)
    return new Promise((resolve) => this.counts.push(resolve))
  }

  /** Resolves when nothing of the last command can reach the channel any more. `start` must wait for it. */
  quiet(): Promise<void> | undefined {
    return this.run === undefined || this.run.open.size === 0 ? undefined : this.run.quiet.promise
  }

  start({ command, tag, setup, stdin, sinks }: Invocation): Promise<Finish> {
    const last = stdin !== undefined
    const run: Run = {
      last,
      sinks: [...sinks],
      ended: [],
      finished: latch(),
      quiet: latch(),
      open: new Set([0, 1]),
      noDirectory: false
    }
    const request = { command, tag, setup: setup === this.setup ? undefined : setup }
    this.run = run
    this.setup = setup
    this.reportParts = ""
    this.report = undefined
    if (!this.alive) return Promise.resolve({ kind: "lost" })
    this.send(last ? runWithInputLine(request) : runLine(request))
    if (stdin !== undefined) void this.feed(stdin, run)
    return run.finished.promise
  }

  /** Drops the rest of the running command's output, even while a sink is stuck. */
  mute(): void {
    this.run?.sinks.fill(undefined)
    for (const resume of this.resume) resume?.()
  }

  private async feed(input: AsyncIterable<Uint8Array>, run: Run): Promise<void> {
    let over = false
    void run.finished.promise.then(() => {
      over = true
      this.process.closeInput()
    })
    try {
      for await (const chunk of input) {
        if (over) break
        await this.process.write(chunk)
      }
    } catch {
      // Input that fails has ended, as it does for any process whose writer dies.
    }
    this.process.closeInput()
  }

  private async pump(index: number, stream: AsyncIterable<Uint8Array>, mark: string): Promise<void> {
    const splitter = new FrameSplitter(mark, (frame) => this.accepts(frame))
    for await (const chunk of stream) {
      for (const part of splitter.split(chunk)) {
        const sink = this.run?.sinks[index]
        if ("kind" in part) this.handle(index, part)
        else if (sink === undefined) this.noise?.add(part)
        else {
          await new Promise<void>((resolve) => {
            this.resume[index] = resolve
            sink(part).then(resolve, resolve)
          })
        }
      }
    }
  }

  private accepts({ kind, payload }: Frame): boolean {
    if (kind === "E" || kind === "C") return payload.startsWith(this.key)
    if (kind === "K") return this.counts.length > 0
    return kind === "R" ? this.noise !== undefined : "STG".includes(kind)
  }

  private handle(index: number, { kind, payload }: Frame): void {
    const run = this.run
    if (kind === "S" && this.reportParts.length < 4 * maxFileBytes) this.reportParts += payload
    if (kind === "T") [this.report, this.reportParts] = [readWords(this.reportParts)[0]?.[0], ""]
    if (kind === "K") this.counts.shift()?.(Number(payload))
    if (kind === "R") this.greet(Number(payload))
    if (run === undefined) return
    if (kind === "G") run.noDirectory = true
    if (kind === "E") this.end(run, index, Number(payload.slice(keyLength)))
    if (kind === "C") {
      if (run.ended[index] !== true) run.finished.open({ kind: "lost" })
      run.open.delete(index)
      if (run.open.size === 0) run.quiet.open()
    }
  }

  private greet(pid: number): void {
    const fresh = parseState(this.report ?? "")
    this.noise = undefined
    this.greeted.open(fresh === undefined ? "bash did not report its state" : { pid, fresh })
  }

  private end(run: Run, index: number, status: number): void {
    run.ended[index] = true
    run.sinks[index] = undefined
    if (run.ended[1 - index] !== true) return
    run.finished.open(
      run.noDirectory && status === 125 ? { kind: "no directory" } : { kind: "exited", status, report: this.report }
    )
    // Closing frames that came in the same read are handled first.
    queueMicrotask(() => {
      if (!run.last) for (const stream of run.open) this.send(cutLine(stream))
    })
  }

  private retire(): void {
    this.alive = false
    for (const resolve of this.counts.splice(0)) resolve(0)
  }

  private lose(): void {
    this.retire()
    this.greeted.open(this.noise?.text().trim() ?? "")
    this.run?.finished.open({ kind: "lost" })
    this.run?.quiet.open()
  }
}
