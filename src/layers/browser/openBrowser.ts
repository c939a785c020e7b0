/** Starts a Chromium whose pages reach nothing but a proxy of ours. It ends when its pipe to this process does. */
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import * as Effect from "effect/Effect"
import type * as Playwright from "playwright-core"
import type { BrowserOutcome } from "../../domain/browser/BrowserAction.js"
import { BrowserFailed } from "../../domain/browser/BrowserAction.js"
import { systemDirectories } from "../../domain/sandbox/bubblewrap/bubblewrapRun.js"
import type { BrowserOrder } from "../../services/browser/Browsers.js"
import { messageOf } from "../os/systemError.js"
import { atMost } from "../os/within.js"
import type { InstallSource } from "../packages/loadPackage.js"
import { loadPackage } from "../packages/loadPackage.js"
import { startRemover } from "../process/startRemover.js"
import type { Network } from "../web/Network.js"
import { systemNetwork } from "../web/Network.js"
import { BrowserProxy } from "./BrowserProxy.js"
import { Downloads } from "./Downloads.js"
import { Tabs } from "./Tabs.js"

export { lookupsOn } from "../network/lookups.js"

export interface OpenBrowser {
  readonly isAlive: () => boolean
  readonly act: (order: BrowserOrder) => Effect.Effect<BrowserOutcome, BrowserFailed>
  /** It never rejects. */
  readonly close: () => Promise<unknown>
}

export const loadPlaywright = (source: InstallSource): Effect.Effect<typeof Playwright, BrowserFailed> =>
  Effect.mapError(
    loadPackage<typeof Playwright>("browser", source),
    (reason) => new BrowserFailed({ reason: `The browser cannot start: ${reason}` })
  )

/**
 * No name resolves in the browser, so it makes no DNS query, and its own requests to its maker end at a proxy that does not
 * exist. A page's go to ours. QUIC and WebRTC would send UDP past that.
 */
const flags: ReadonlyArray<string> = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--proxy-server=http://nowhere.invalid",
  "--proxy-bypass-list=<-loopback>",
  "--disable-quic",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  // It tells this server of each form, through the page's own proxy. It never connects to port 1.
  "--autofill-server-url=https://nowhere.invalid:1/",
  "--deny-permission-prompts",
  "--disable-gpu"
]

/** After a certificate error it would ask its maker about a captive portal, through the page's own proxy. */
const preferences: string = JSON.stringify({ alternate_error_pages: { enabled: false } })

const whyNoStart = (error: unknown, executable: string): string =>
  /sandboxing failed|No usable sandbox|SUID sandbox/i.test(messageOf(error))
    ? `${executable} cannot make its own sandbox. Install the system's chromium-sandbox package, or allow user namespaces.`
    : `${executable} did not start (${messageOf(error).split("\n")[0]}). Check that it runs, or set browser.executable_path.`

/** Beyond an action's own time limit. A page that runs a script without end answers nothing. */
const graceSeconds = 15

export const openBrowser = (
  { chromium }: typeof Playwright,
  executablePath: string,
  network: Network = systemNetwork
): Effect.Effect<OpenBrowser, BrowserFailed> =>
  Effect.tryPromise({
    catch: (error) => new BrowserFailed({ reason: whyNoStart(error, executablePath) }),
    try: async () => {
      const folder = mkdtempSync(`${tmpdir()}/hermes-browser-`)
      const [remove, proxy] = [startRemover([folder]), new BrowserProxy(network)]
      let own: Playwright.BrowserContext | undefined
      let closed: Promise<unknown> | undefined
      const close = (): Promise<unknown> => {
        proxy.close()
        closed ??= Promise.resolve(own?.close()).then(remove, remove)
        return closed
      }
      try {
        const downloadsPath = `${folder}/downloads`
        for (const path of [downloadsPath, `${folder}/profile/Default`]) mkdirSync(path, { recursive: true })
        writeFileSync(`${folder}/profile/Default/Preferences`, preferences)
        own = await chromium.launchPersistentContext(`${folder}/profile`, {
          ...{ executablePath, args: [...flags], downloadsPath, artifactsDir: downloadsPath, acceptDownloads: false },
          env: { PATH: systemDirectories.join(":"), HOME: folder, TMPDIR: folder, LANG: "C.UTF-8" },
          // Chromium does not start as root with its sandbox.
          chromiumSandbox: process.getuid?.() !== 0,
          ...{ handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false, timeout: 60_000 }
        })
        own.once("close", () => void close())
        // This context keeps its cookies and storage in memory.
        const context = await (own.browser() as Playwright.Browser).newContext({
          proxy: { server: await proxy.listen(), bypass: "<-loopback>" }
        })
        const downloads = new Downloads(downloadsPath)
        const tabs = new Tabs(context, downloads)

        const act = async ({ action, seconds, start }: BrowserOrder): Promise<BrowserOutcome> => {
          proxy.gate = start?.gate ?? proxy.gate
          const done = await atMost(tabs.act(action, seconds * 1000), (seconds + graceSeconds) * 1000)
          if (done !== undefined)
            return { ...done, downloads: await downloads.take(seconds * 1000), refused: proxy.takeFailures() }
          await close()
          throw new Error(`the page did not respond in ${seconds + graceSeconds} s`)
        }
        const ended = (error: unknown): BrowserFailed =>
          new BrowserFailed({
            reason: `The browser failed: ${messageOf(error).split("\n")[0]}. Start again with browser_navigate.`
          })
        return {
          isAlive: () => closed === undefined,
          act: (order) => Effect.tryPromise({ try: () => act(order), catch: ended }),
          close
        }
      } catch (error) {
        await close()
        throw error
      }
    }
  })
