import { setTimeout as sleep } from "node:timers/promises"
import type { SandboxProcess } from "../../../services/sandbox/Backends.js"
import type { Latch } from "../../os/latch.js"
import { latch } from "../../os/latch.js"
import { randomHex } from "../../os/random.js"
import type { Link } from "./Link.js"
import { hasStatus, mayPass } from "./Link.js"
import { Output } from "./Output.js"
import { Sender } from "./Sender.js"
import type { Line } from "./script.js"
import { decodeLine, relayArgv } from "./script.js"

export interface RelayOptions {
  /** How long either side waits for a sign of the other. A heartbeat goes out four times as often. */
  readonly patienceSeconds: number
  /** Hears why input could not be delivered, unless the process had simply ended. */
  readonly onOutage: (error: unknown) => void
}

/** Input is refused once the process has ended, when its last output may still be on its way. */
const lastWordsMillis = 5000
const refollowMillis: ReadonlyArray<number> = [0, 250, 1000]
const longestLine = 4096

/** The host side of the relay: a process with exact streams, over a `Link`. */
export class RelayedProcess implements SandboxProcess {
  readonly stdout: Output = new Output(() => void this.sender.beat())
  readonly stderr: Output = new Output(() => void this.sender.beat())
  readonly status: Promise<number | undefined>
  /** `true` once the relay listens, or else what was printed in its place. The process starts with `begin`. */
  readonly ready: Promise<true | string>
  /** Resolves when the service keeps nothing for it any more. */
  readonly disposed: Promise<void>

  private readonly sender: Sender
  private readonly exit: Latch<number | undefined> = latch()
  private readonly greeted: Latch<true | string> = latch()
  private readonly over: Latch<void> = latch()
  private readonly silence: NodeJS.Timeout
  private heartbeat: NodeJS.Timeout | undefined
  private exited = false
  private isOver = false
  private noise = ""

  /** `start` runs an argv at the service. If it does so twice, the relay that hears nothing starts no process. */
  static async open(
    start: (argv: ReadonlyArray<string>) => Promise<Link>,
    argv: ReadonlyArray<string>,
    options: RelayOptions
  ): Promise<RelayedProcess> {
    const mark = randomHex(8)
    return new RelayedProcess(await start(relayArgv(mark, options.patienceSeconds, argv)), mark, options)
  }

  private constructor(
    private readonly link: Link,
    private readonly mark: string,
    private readonly options: RelayOptions
  ) {
    this.sender = new Sender(
      link,
      () => [this.stdout.credit, this.stderr.credit],
      (error) => {
        if (this.exited) return
        if (mayPass(error) || hasStatus(error, 401, 403, 413)) options.onOutage(error)
        setTimeout(() => this.exited || this.drop(), lastWordsMillis).unref()
      }
    )
    this.status = this.exit.promise
    this.ready = this.greeted.promise
    this.disposed = this.over.promise.then(() => link.dispose()).catch(() => {})
    this.silence = setTimeout(() => this.drop(), options.patienceSeconds * 1000).unref()
    void this.follow()
  }

  begin(): void {
    if (this.isOver) return
    this.heartbeat = setInterval(() => void this.sender.beat(), this.options.patienceSeconds * 250).unref()
    void this.sender.beat()
  }

  readonly write = (data: Uint8Array): Promise<void> => this.sender.write(data)

  readonly closeInput = (): void => this.sender.close()

  /** The process sees the end of its input. The link is kept until it has exited, or has long been silent. */
  readonly abandon = (): void => {
    this.stdout.end()
    this.stderr.end()
    void this.sender.quit().then(() => this.settle())
  }

  /** Gives up the link, whatever has become of the process. */
  drop(): void {
    this.isOver = true
    clearTimeout(this.silence)
    clearInterval(this.heartbeat)
    this.sender.stop()
    this.stdout.end()
    this.stderr.end()
    this.exit.open(undefined)
    this.greeted.open(this.noise)
    this.over.open()
  }

  /** What a process does with part of its input, or what is left of its output, must not pass for its result. */
  private disown(reason: string): void {
    if (!this.stdout.ended && !this.exited) this.options.onOutage(new Error(reason))
    this.exit.open(undefined)
    this.abandon()
  }

  private settle(): void {
    if (this.exited && this.stdout.ended && this.stderr.ended) this.drop()
  }

  /** A connection that breaks is made again, for as long as that brings news. */
  private async follow(): Promise<void> {
    let longest = 0
    for (let fruitless = 0; ; ) {
      const isLastChance = this.sender.stopped
      const length = await this.readLog()
      fruitless = length > longest ? 0 : fruitless + 1
      longest = Math.max(length, longest)
      if (this.isOver || isLastChance || fruitless === refollowMillis.length) return this.drop()
      await sleep(refollowMillis[fruitless])
      // The answer tells a broken connection from a sandbox that has gone.
      if (this.heartbeat !== undefined) await this.sender.beat()
      if (this.isOver) return
    }
  }

  /** Resolves to the length of what was read. */
  private async readLog(): Promise<number> {
    let length = 0
    let rest = ""
    this.noise = ""
    const onText = (text: string): void => {
      length += text.length
      const lines = (rest + text).split("\n")
      rest = lines.pop()?.slice(-longestLine) ?? ""
      for (const raw of lines) {
        const line = decodeLine(this.mark, raw)
        if (line !== undefined) this.handle(line)
        else if (this.heartbeat === undefined) this.noise = `${this.noise}${raw}\n`.slice(-longestLine)
      }
    }
    await this.link.follow(onText).catch((error: unknown) => {
      if (!this.isOver && this.heartbeat === undefined) this.noise ||= error instanceof Error ? error.message : ""
    })
    return length
  }

  private handle({ kind, number, text }: Line): void {
    if (this.isOver) return
    this.silence.refresh()
    if (kind === "R") this.greeted.open(true)
    if (kind === "A") this.sender.accepted(number)
    if (kind === "X") {
      this.exited = true
      this.exit.open(number)
    }
    if ((kind === "O" || kind === "E") && !(kind === "O" ? this.stdout : this.stderr).accept(number, text))
      this.disown("a part of the output is missing from the log")
    if (kind === "Q") this.disown("the sandbox stopped hearing from us")
    this.settle()
  }
}
