/** The host's end of the bridge. Any process in the sandbox can post a message, so none is trusted. */
import * as Either from "effect/Either"
import type { Agent } from "../../domain/guard/Agent.js"
import { isAgent } from "../../domain/guard/Agent.js"
import type { HookReply } from "../../domain/guard/ToolCall.js"
import { maxInputBytes } from "../../domain/guard/ToolCall.js"
import type { SandboxProcess } from "../../services/sandbox/Backends.js"
import type { Latch } from "../os/latch.js"
import { latch } from "../os/latch.js"
import { orders } from "./scripts.js"

type Answer = (agent: Agent, input: Either.Either<string, string>) => Promise<HookReply>

/** More wait in the sandbox. */
const mostCalls = 32

const longestHead = 100

export class Bridge {
  /** Opens with what the bridge said, if it ended first. */
  readonly prepared: Latch<string | undefined> = latch()
  readonly started: Latch<void> = latch()
  onStopped: () => void = () => {}
  /** By their input. An agent that has our hook twice asks once. */
  private readonly calls = new Map<string, Promise<HookReply>>()

  constructor(
    private readonly process: SandboxProcess,
    private readonly answer: Answer
  ) {
    void this.listen()
    void this.hearErrors().then((said) => process.status.then(() => this.prepared.open(said)))
  }

  send(order: string): void {
    void this.process.write(Buffer.from(`${order}\0`))
  }

  /** For an order about the program. */
  sendOnceStarted(order: string): void {
    void this.started.promise.then(() => this.send(order))
  }

  private async hearErrors(): Promise<string> {
    let said = ""
    for await (const chunk of this.process.stderr) said = (said + Buffer.from(chunk).toString()).slice(0, 500)
    return said
  }

  private async listen(): Promise<void> {
    let parts: Array<Uint8Array> = []
    let size = 0
    const keep = (part: Uint8Array): void => {
      if (size <= maxInputBytes + longestHead) parts.push(part)
      size += part.length
    }
    for await (const chunk of this.process.stdout) {
      let start = 0
      for (let end = chunk.indexOf(0); end !== -1; end = chunk.indexOf(0, start)) {
        keep(chunk.subarray(start, end))
        this.handle(Buffer.concat(parts))
        parts = []
        size = 0
        start = end + 1
        while (this.calls.size >= mostCalls) await Promise.race(this.calls.values()).catch(() => {})
      }
      keep(chunk.subarray(start))
    }
  }

  private handle(message: Buffer): void {
    const [head = "", kind = "", id = ""] = /^([\w-]+) (\d*)\n/.exec(message.toString("latin1", 0, longestHead)) ?? []
    if (kind === "prepared") this.prepared.open(undefined)
    if (kind === "started") this.started.open()
    if (kind === "stopped") this.onStopped()
    if (id === "") return
    if (!isAgent(kind)) return void this.send(orders.reply(id, 2, "", `hermes guard knows no agent '${kind}'.`))
    const isTooLarge = message.length - head.length > maxInputBytes
    const text = isTooLarge ? "" : message.toString("utf8", head.length)
    const input = isTooLarge
      ? Either.left(`is larger than the ${maxInputBytes / 2 ** 20} MiB limit`)
      : Either.right(text)
    const key = `${kind} ${text}`
    const call = this.calls.get(key) ?? this.answer(kind, input).finally(() => this.calls.delete(key))
    this.calls.set(key, call)
    call.then(
      ({ status, stdout, stderr }) => this.send(orders.reply(id, status, stdout, stderr)),
      () => {}
    )
  }
}
