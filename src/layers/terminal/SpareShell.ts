import type { OpenShell } from "./Shell.js"

const keptMillis = 30_000

/** Keeps the shell of one file transfer for the next, since starting one can cost more than the transfer. */
export class SpareShell {
  private kept: { readonly open: OpenShell; readonly timer: NodeJS.Timeout; isReady: boolean } | undefined

  keep(open: OpenShell): void {
    this.drop()
    const kept = { open, timer: setTimeout(() => this.drop(), keptMillis).unref(), isReady: false }
    this.kept = kept
    void open.shell.resume().then((isReady) => {
      kept.isReady = isReady
    })
  }

  take(): OpenShell | undefined {
    const { kept } = this
    if (kept?.isReady !== true || !kept.open.shell.alive) return undefined
    clearTimeout(kept.timer)
    this.kept = undefined
    return kept.open
  }

  drop(): void {
    clearTimeout(this.kept?.timer)
    this.kept?.open.shell.process.closeInput()
    this.kept = undefined
  }
}
