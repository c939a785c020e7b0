/** What pages download. It waits in the browser's own folder, within a limit, until the next action's end. */
import { readdirSync, statSync } from "node:fs"
import { readFile } from "node:fs/promises"
import type * as Playwright from "playwright-core"
import type { Download } from "../../domain/browser/BrowserAction.js"
import { maxTransferBytes } from "../../domain/files/Survey.js"
import { attempt } from "../os/attempt.js"
import { atMost } from "../os/within.js"

const mostWaiting = 10

const tooLarge: string = `downloads may be ${maxTransferBytes / 1024 / 1024} MB together. Use the terminal for larger ones.`

export class Downloads {
  /** Each with its file once it is whole, or else why it is not. */
  private readonly waiting = new Map<Playwright.Download, Promise<{ path: string } | { error: string }>>()

  private dropped = 0

  constructor(private readonly folder: string) {}

  add(download: Playwright.Download): void {
    if (this.waiting.size >= mostWaiting) {
      this.dropped++
      return void this.discard(download)
    }
    let isTooLarge = false
    const check = (): void => {
      isTooLarge ||= this.bytes() > maxTransferBytes
      if (isTooLarge) void this.discard(download)
    }
    const watch = setInterval(check, 100).unref()
    const ended = download.path().then(
      (path) => {
        check()
        return isTooLarge ? { error: tooLarge } : { path }
      },
      () => ({ error: isTooLarge ? tooLarge : "it broke off." })
    )
    this.waiting.set(
      download,
      ended.finally(() => clearInterval(watch))
    )
  }

  /** One that is still running after `millis` stays for the next call. */
  async take(millis: number): Promise<Array<Download>> {
    const take = async ([download, ended]: [Playwright.Download, Promise<object>]): Promise<Download> => {
      const [name, result] = [download.suggestedFilename(), await atMost(ended, millis)]
      if (result === undefined) return { name, error: "it is still running. Call browser_snapshot to get it." }
      this.waiting.delete(download)
      const content = "path" in result ? { bytes: await readFile(String(result.path)) } : (result as { error: string })
      await this.discard(download)
      return { name, ...content }
    }
    const taken = await Promise.all([...this.waiting].map(take))
    if (this.dropped > 0)
      taken.push({ name: `${this.dropped} more`, error: `only ${mostWaiting} downloads are kept at a time.` })
    this.dropped = 0
    return taken
  }

  private bytes(): number {
    const sizeOf = (name: string): number => attempt(() => statSync(`${this.folder}/${name}`).size) ?? 0
    return (attempt(() => readdirSync(this.folder)) ?? []).reduce((sum, name) => sum + sizeOf(name), 0)
  }

  private discard(download: Playwright.Download): Promise<void> {
    return download
      .cancel()
      .then(() => download.delete())
      .catch(() => {})
  }
}
