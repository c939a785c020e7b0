/** The pages of one browser. An action is on the newest. */
import { setTimeout as sleep } from "node:timers/promises"
import type { BrowserContext, Locator, Page, Request } from "playwright-core"
import type { BrowserAction, BrowserOutcome } from "../../domain/browser/BrowserAction.js"
import { isWebContent } from "../../domain/browser/browserPolicy.js"
import { attempt } from "../os/attempt.js"
import { messageOf } from "../os/systemError.js"
import { atMost } from "../os/within.js"
import type { Downloads } from "./Downloads.js"

type Result = Omit<BrowserOutcome, "url" | "title" | "refused" | "dialogs" | "downloads">

const [mostPages, mostMessages, longestMessage, longestValue] = [8, 100, 400, 200_000]

/** How long a page may take over its images and scripts before it is read as it is. */
const loadMillis = 3000

const images = `[...document.images].filter((image) => /^https?:/.test(image.currentSrc || image.src)).slice(0, 100).map((image) =>
  ({ src: image.currentSrc || image.src, alt: image.alt, width: image.naturalWidth, height: image.naturalHeight }))`

/** The value is cut in the page, which could make it of any size. */
const jsonOf = async (page: Page, expression: string): Promise<string> => {
  const value = await page.evaluateHandle(expression)
  const json = await value.evaluate((each, length) => String(JSON.stringify(each)).slice(0, length), longestValue)
  await value.dispose()
  return String(json)
}

const remember = (list: Array<string>, text: string): void =>
  void (list.push(text.slice(0, longestMessage)) > mostMessages && list.shift())

const elementAt = async (page: Page, ref: string): Promise<Locator> => {
  const element = page.locator(`aria-ref=${ref}`)
  if ((await element.count().catch(() => 0)) > 0) return element
  throw new Error(`The page has no ${ref} now. Take a ref from a new browser_snapshot.`)
}

/** A new tab's first request has no frame yet. */
const loadsTab = (request: Request): boolean =>
  request.isNavigationRequest() && !attempt(() => request.frame().parentFrame())

/** Stops what the tab is loading, which holds up every other action, and says whether it then answers. */
const recovers = async (page: Page): Promise<boolean> => {
  const session = await page.context().newCDPSession(page)
  await session.send("Page.stopLoading")
  await page.evaluate("0")
  await session.detach()
  return true
}

const closedTab = "so its tab was closed. Start again with browser_navigate."

export class Tabs {
  private readonly messages: Array<string> = []
  private readonly dialogs: Array<string> = []
  /** How a tab's last load went, or that it crashed, if no action has said so yet. */
  private news: Pick<Result, "status" | "error"> = {}
  private crashedClosing: Promise<void> | undefined

  constructor(
    private readonly context: BrowserContext,
    downloads: Downloads
  ) {
    context.on("console", (message) => remember(this.messages, `${message.type()}: ${message.text()}`))
    context.on("weberror", (error) => remember(this.messages, `uncaught: ${messageOf(error.error())}`))
    context.on("dialog", (dialog) => {
      const isLeaving = dialog.type() === "beforeunload"
      if (!isLeaving) remember(this.dialogs, `Dismissed ${dialog.type()}: ${dialog.message()}`)
      void (isLeaving ? dialog.accept() : dialog.dismiss()).catch(() => {})
    })
    context.on("response", (response) => {
      if (loadsTab(response.request())) this.news = { status: response.status() }
    })
    context.on("requestfailed", (request) => {
      const cause = request.failure()?.errorText
      // A download ends its request in this way, and so does a later load.
      if (loadsTab(request) && cause !== "net::ERR_ABORTED") this.news = { error: `${cause} at ${request.url()}` }
    })
    context.on("page", (page) => {
      // With a listener, no file dialog opens, and so no file of the host is chosen.
      page.on("filechooser", () => remember(this.dialogs, "Dismissed a request for a file: uploads are not supported."))
      page.on("download", (download) => downloads.add(download))
      page.on("crash", () => {
        this.news = { error: `The page crashed, ${closedTab}` }
        this.crashedClosing = page.close().catch(() => {})
      })
      for (const old of context.pages().slice(0, -mostPages)) void old.close().catch(() => {})
    })
  }

  async act(action: BrowserAction, timeout: number): Promise<Omit<BrowserOutcome, "refused" | "downloads">> {
    this.context.setDefaultTimeout(timeout)
    if (action.kind === "navigate") this.news = {}
    const tab = await this.current()
    const result = await this.perform(tab, action).catch((error) => this.afterFailure(tab, error, timeout))
    const page = await this.current()
    const title =
      (await atMost(
        page.title().catch(() => ""),
        loadMillis
      )) ?? ""
    const { news } = this
    this.news = {}
    return { ...result, ...news, url: page.url(), title, dialogs: this.dialogs.splice(0) }
  }

  /** Leaves a tab on which the next action can work. */
  private async afterFailure(page: Page, error: unknown, timeout: number): Promise<Result> {
    const message = messageOf(error).replace(/^\w+\.\w+: |\n.*/gs, "")
    // The browser's error page comes a moment later, and would interrupt the next load.
    if (message.startsWith("net::")) await this.settled().catch(() => {})
    if (!(error instanceof Error && error.name === "TimeoutError")) return { error: message }
    const late = `That did not finish in ${timeout / 1000} s (browser.command_timeout).`
    const isAnswering = recovers(page).catch(() => true)
    if (await atMost(isAnswering, loadMillis)) return { error: `${late} Take a new browser_snapshot.` }
    await page.close()
    return { error: `${late} The page does not respond, ${closedTab}` }
  }

  private async current(): Promise<Page> {
    await this.crashedClosing
    // No page can lead to such a tab. If one did, it would not be read.
    for (const page of this.context.pages()) if (page.url() !== "" && !isWebContent(page.url())) await page.close()
    return this.context.pages().at(-1) ?? this.context.newPage()
  }

  /** The tree once the page has had a moment to answer the action, in a new tab too. */
  private async settled(): Promise<Result> {
    await sleep(200)
    await (await this.current()).waitForLoadState("load", { timeout: loadMillis }).catch(() => {})
    return { tree: await (await this.current()).ariaSnapshot({ mode: "ai" }) }
  }

  private async perform(page: Page, action: BrowserAction): Promise<Result> {
    switch (action.kind) {
      case "navigate": {
        await page.goto(action.url, { waitUntil: "domcontentloaded" }).catch((error) => {
          if (!messageOf(error).includes("Download is starting")) throw error
        })
        return this.settled()
      }
      case "snapshot":
        return { tree: await page.ariaSnapshot({ mode: "ai" }) }
      case "click":
        await (await elementAt(page, action.ref)).click()
        return this.settled()
      case "type": {
        const element = await elementAt(page, action.ref)
        const isList = await element.evaluate((each) => each.nodeName === "SELECT")
        await (isList ? element.selectOption({ label: action.text }) : element.fill(action.text))
        return {}
      }
      case "scroll":
        await page.mouse.move(640, 360)
        await page.mouse.wheel(0, action.direction === "down" ? 600 : -600)
        return sleep(200, {})
      case "back": {
        const before = page.url()
        await page.goBack({ waitUntil: "commit" })
        if (page.url() === before && this.context.pages().length > 1) await page.close()
        return this.settled()
      }
      case "press":
        await page.keyboard.press(action.key)
        return this.settled()
      case "images":
        return { json: await jsonOf(page, images) }
      case "console": {
        const value = action.expression === undefined ? {} : { json: await jsonOf(page, action.expression) }
        return { ...value, messages: action.clear ? this.messages.splice(0) : [...this.messages] }
      }
      case "screenshot":
        return { screenshot: await page.screenshot() }
    }
  }
}
