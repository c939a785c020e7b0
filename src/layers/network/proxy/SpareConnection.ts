/** Keeps a connection to the server between two requests in one tunnel, which spares the next a TLS handshake. */
import type { Socket } from "node:net"
import type { TerminalPolicy } from "../../../domain/policy/TerminalPolicy.js"

/** Below the time after which servers close an idle connection. */
const idleMillis = 3000

export class SpareConnection {
  private kept: { readonly socket: Socket; readonly policy: TerminalPolicy; readonly timer: NodeJS.Timeout } | undefined

  /** `policy` is the one under which its address was judged. */
  keep(socket: Socket, policy: TerminalPolicy): void {
    this.close()
    this.kept = { socket, policy, timer: setTimeout(this.close, idleMillis).unref() }
    socket.on("data", this.close).on("end", this.close)
  }

  take(policy: TerminalPolicy): Socket | undefined {
    if (this.kept?.policy !== policy || this.kept.socket.destroyed) this.close()
    return this.release()
  }

  readonly close = (): void => void this.release()?.destroy()

  private release(): Socket | undefined {
    const { kept } = this
    this.kept = undefined
    clearTimeout(kept?.timer)
    return kept?.socket.off("data", this.close).off("end", this.close)
  }
}
