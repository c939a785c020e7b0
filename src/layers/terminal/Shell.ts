/** The host side of one shell in a sandbox: it writes requests, and sorts what comes back into output and frames. */
import { maxFileBytes } from "../../domain/config/files/Problem.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import type { ShellState } from "../../domain/terminal/ShellState.js"
import { parseState } from "../../domain/terminal/ShellState.js"
import { readWords } from "../../domain/text/shellWords.js"
import type { SandboxProcess } from "../../services/sandbox/Backends.js"
import type { Latch } from "../os/latch.js"
import { latch } from "../os/latch.js"
import { randomHex } from "../os/random.js"
import type { Frame } from "./FrameSplitter.js"
import { FrameSplitter } from "./FrameSplitter.js"
import type { OutputQueue } from "./OutputQueue.js"
import type { Setup } from "./shellScript.js"
import {
  bootLine,
  cutLine,
  keyLength,
  markLength,
  resumeLine,
  runLine,
  runOnOwnInputLine,
  runWithInputLine
} from "./shellScript.js"

export interface ShellStart {
  readonly pid: number
  /** The sandbox's own directory and environment. */
  readonly fresh: ShellState
}

export interface OpenShell extends ShellStart {
  readonly shell: Shell
}

export type Finish =
  | { readonly kind: "exited"; readonly status: number; readonly report: string | undefined }
  | { readonly kind: "no directory" }
  | { readonly kind: "lost" }

interface Input {
  readonly chunks: AsyncIterable<Uint8Array>
  /** The input stays open after an error, until the command has been ended. */
  readonly onError: (error: unknown) => void
  /** The command knows how much to read. The caller closes the shell's input, or calls `resume`. */
  readonly staysOpen: boolean
}

export interface Invocation {
  readonly command: string
  readonly tag: string
  readonly setup: Setup
  readonly reportsState: boolean
  /** With input that ends, this is the shell's last command. */
  readonly input: Input | undefined
  readonly outputQueues: readonly [stdout: OutputQueue, stderr: OutputQueue]
  /** Whether the command's stderr is its stdout. */
  readonly merged: boolean
  /** Asks for a frame behind the command's output, which tells whether its last bytes are the start of one. */
  readonly flush: (stream: 0 | 1, mark: string) => void
}

interface Run {
  readonly last: boolean
  readonly flush: Invocation["flush"]
  /** Emptied when the command finishes. */
  outputQueues: ReadonlyArray<OutputQueue>
  /** The status, by the stream whose end frame brought it. */
  readonly ended: Map<number, number>
  readonly finished: Latch<Finish>
  /** Opens when both relays have stopped forwarding. */
  readonly quiet: Latch<void>
  /** The streams whose relay may still forward. */
  readonly open: Set<number>
  noDirectory: boolean
  straggle?: NodeJS.Timeout
}

/** What a child prints this soon after the command's exit is still the command's, as with `exec > >(tee log)`. */
const straggleMillis = 100

/** How long the rest of a frame is waited for, before we ask whether it is one. */
const holdMillis = 20

export class Shell {
  /** The shell's greeting, or what it printed in place of one. */
  readonly ready: Promise<ShellStart | string>
  /** Resolves when both streams have ended. */
  readonly closed: Promise<void>
  alive = true

  private readonly key: string = randomHex(keyLength)
  private readonly greeted: Latch<ShellStart | string> = latch()
  private readonly counts: Array<(count: number) => void> = []
  private noise: OutputWindow | undefined = new OutputWindow(2000)
  private run: Run | undefined
  private setup: Setup | undefined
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

  start({ command, tag, setup, input, outputQueues, merged, reportsState, flush }: Invocation): Promise<Finish> {
    const last = input !== undefined
    const run: Run = {
      last,
      flush,
      outputQueues,
      ended: new Map(),
      finished: latch(),
      quiet: latch(),
      open: new Set([0, 1]),
      noDirectory: false
    }
    const request = { command, tag, merged, reportsState, setup: setup === this.setup ? undefined : setup }
    this.run = run
    this.setup = setup
    this.reportParts = ""
    this.report = undefined
    if (!this.alive) return Promise.resolve({ kind: "lost" })
    if (input === undefined) this.send(runLine(request))
    else this.send(input.staysOpen ? runOnOwnInputLine(request) : runWithInputLine(request))
    if (input !== undefined) void this.feed(input, run)
    return run.finished.promise
  }

  /** Follows a command whose input stayed open. True once the shell has found none of it left, and takes requests again. */
  async resume(): Promise<boolean> {
    return this.quiet() === undefined && (await this.count(resumeLine(this.key))) === 1
  }

  /** Drops the rest of the running command's output, even while its reader is stuck. */
  mute(): void {
    for (const outputQueue of this.run?.outputQueues ?? []) outputQueue.drop()
  }

  private async feed({ chunks, onError, staysOpen }: Input, run: Run): Promise<void> {
    let over = false
    void run.finished.promise.then(() => {
      over = true
      if (!staysOpen) this.process.closeInput()
    })
    try {
      for await (const chunk of chunks) {
        if (over) break
        await this.process.write(chunk)
      }
      if (!staysOpen) this.process.closeInput()
    } catch (error) {
      onError(error)
    }
  }

  private async pump(index: 0 | 1, stream: AsyncIterable<Uint8Array>, mark: string): Promise<void> {
    const splitter = new FrameSplitter(mark, (frame) => this.accepts(frame))
    let timer: NodeJS.Timeout | undefined
    const flush = (): void => {
      if (this.run !== undefined && this.run.outputQueues.length > 0) this.run.flush(index, mark)
    }
    for await (const chunk of stream) {
      clearTimeout(timer)
      for (const part of splitter.split(chunk)) {
        const outputQueue = this.run?.outputQueues[index]
        if ("kind" in part) this.handle(index, part)
        else if (outputQueue === undefined) this.noise?.add(part)
        else await outputQueue.put(part)
      }
      if (splitter.isHolding) timer = setTimeout(flush, holdMillis)
    }
    clearTimeout(timer)
  }

  private accepts({ kind, payload }: Frame): boolean {
    if (kind === "E" || kind === "C" || kind === "D") return payload.startsWith(this.key)
    if (kind === "K") return this.counts.length > 0
    return kind === "R" ? this.noise !== undefined : "STGP".includes(kind)
  }

  private handle(index: number, { kind, payload }: Frame): void {
    const run = this.run
    if (kind === "S" && this.reportParts.length < 4 * maxFileBytes) this.reportParts += payload
    if (kind === "T") [this.report, this.reportParts] = [readWords(this.reportParts)[0]?.[0], ""]
    if (kind === "K") this.counts.shift()?.(Number(payload))
    if (kind === "R") this.greet(Number(payload))
    if (run === undefined) return
    if (kind === "G") run.noDirectory = true
    if (kind !== "E" && kind !== "C" && kind !== "D") return
    const status = payload.slice(keyLength)
    for (const stream of kind === "D" ? [0, 1] : [index]) {
      if (status !== "") run.ended.set(stream, Number(status))
      if (kind !== "E") run.open.delete(stream)
    }
    if (run.open.size === 0 || !run.ended.has(index)) this.finish(run)
    else if (run.ended.size === 2) run.straggle ??= setTimeout(() => this.finish(run), straggleMillis)
    if (run.open.size === 0) run.quiet.open()
  }

  private greet(pid: number): void {
    const fresh = parseState(this.report ?? "")
    this.noise = undefined
    this.greeted.open(fresh === undefined ? "bash did not report its state" : { pid, fresh })
  }

  private finish(run: Run): void {
    if (run.outputQueues.length === 0) return
    run.outputQueues = []
    clearTimeout(run.straggle)
    const status = run.ended.size === 2 ? run.ended.get(0) : undefined
    if (status === undefined) run.finished.open({ kind: "lost" })
    else if (run.noDirectory && status === 125) run.finished.open({ kind: "no directory" })
    else run.finished.open({ kind: "exited", status, report: this.report })
    if (status !== undefined && !run.last && this.alive) for (const stream of run.open) this.send(cutLine(stream))
  }

  private retire(): void {
    this.alive = false
    for (const resolve of this.counts.splice(0)) resolve(0)
  }

  private lose(): void {
    this.retire()
    this.greeted.open(this.noise?.text().trim() ?? "")
    if (this.run !== undefined) this.finish(this.run)
    this.run?.quiet.open()
  }
}
