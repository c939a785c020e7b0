/**
 * Serves the programs that ignore the proxy variables, such as ssh, psql and Node's `fetch`. A name that the policy
 * allows gets an address on the sandbox's own loopback, where the proxy listens on the ports that it allows.
 */
import { randomInt } from "node:crypto"
import type { Destination } from "../../domain/network/Destination.js"
import { isLocalName } from "../../domain/network/Destination.js"
import { answerTo, readQuestion } from "../../domain/network/dns.js"
import type { Caller } from "./proxy/Caller.js"
import type { Incoming, Relay, StopListening } from "./relay/Relay.js"

const mostNames = 256
const mostQuestions = 128
const mostPorts = 8

/** A listener keeps a server in the sandbox from taking that port on every address, so none stays for long. */
const idleMillis: number = 2 * 60 * 1000

interface Name {
  readonly address: string
  readonly listeners: Map<number, Promise<StopListening | undefined>>
  readonly timer: NodeJS.Timeout
}

export class NameServer {
  /** The one that was used last comes last. */
  private readonly names = new Map<string, Name>()
  /** Another process may have served this container before, and its answers may still be remembered. */
  private serial: number = randomInt(2 ** 22)
  private questions = 0

  constructor(
    private readonly relay: Relay,
    private readonly caller: () => Caller,
    private readonly accept: (incoming: Incoming, to: Destination) => void
  ) {}

  /** False where the port is taken, or may not be opened. */
  async start(): Promise<boolean> {
    return (await this.relay.answerDatagrams("127.0.0.1", 53, (datagram) => this.answer(datagram))) !== undefined
  }

  /** For a program that looks a name up, and then gives the address to the proxy. */
  hostAt(address: string): string | undefined {
    return address.startsWith("127.") ? [...this.names].find(([, name]) => name.address === address)?.[0] : undefined
  }

  close(): void {
    for (const host of [...this.names.keys()]) this.forget(host)
  }

  private async answer(datagram: Uint8Array): Promise<Uint8Array | undefined> {
    const question = readQuestion(datagram)
    if (question === undefined || this.questions >= mostQuestions) return undefined
    if (question.host === undefined) return answerTo(question, "no such name")
    if (!question.wantsAddress) return answerTo(question, "no such record")
    // Git and Java look the machine's own name up, and a container with no network has no entry for it.
    if (question.host === this.relay.hostname || isLocalName(question.host))
      return answerTo(question, { address: "127.0.0.1" })
    this.questions++
    try {
      const ports = await this.caller().portsOf(question.host)
      if ("_tag" in ports) return answerTo(question, "no such name")
      const address = await this.open(question.host, ports.slice(0, mostPorts))
      return answerTo(question, address === undefined ? "failure" : { address })
    } finally {
      this.questions--
    }
  }

  /** Absent where a server of the sandbox has the first port on every address, and would get the connection. */
  private async open(host: string, ports: ReadonlyArray<number>): Promise<string | undefined> {
    const name = this.use(host)
    const listen = async (port: number): Promise<boolean> => {
      const listener =
        name.listeners.get(port) ??
        this.relay.listen(name.address, port, (incoming) => {
          name.timer.refresh()
          this.accept(incoming, { host, port })
        })
      name.listeners.set(port, listener)
      return (await listener) !== undefined || !name.listeners.delete(port)
    }
    const [isListening] = await Promise.all(ports.map(listen))
    return isListening ? name.address : undefined
  }

  private use(host: string): Name {
    const [oldest] = this.names.keys()
    if (!this.names.has(host) && this.names.size >= mostNames && oldest !== undefined) this.forget(oldest)
    const name: Name = this.names.get(host) ?? {
      address: this.nextAddress(),
      listeners: new Map(),
      timer: setTimeout(() => this.stopListening(name), idleMillis).unref()
    }
    name.timer.refresh()
    this.names.delete(host)
    this.names.set(host, name)
    return name
  }

  /** In 127.128.0.0/10. */
  private nextAddress(): string {
    this.serial = (this.serial + 1) % 2 ** 22
    return [127, 128 + (this.serial >> 16), (this.serial >> 8) & 255, this.serial & 255].join(".")
  }

  private stopListening({ listeners }: Name): void {
    for (const listener of listeners.values()) void listener.then((stop) => stop?.())
    listeners.clear()
  }

  private forget(host: string): void {
    const name = this.names.get(host)
    this.names.delete(host)
    clearTimeout(name?.timer)
    if (name !== undefined) this.stopListening(name)
  }
}
