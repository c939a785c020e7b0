import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { BrowserFailed } from "../../domain/browser/BrowserAction.js"
import type { BrowserOrder, Browsers } from "../../services/browser/Browsers.js"
import type { Launch } from "../../services/Launch.js"
import type { Notices } from "../../services/Notices.js"
import type { Network } from "../web/Network.js"
import { findChromium } from "./findChromium.js"
import type { OpenBrowser } from "./openBrowser.js"

interface Entry extends Owner {
  readonly turn: Effect.Semaphore
  browser?: OpenBrowser | undefined
  idle?: NodeJS.Timeout
  /** Actions that run or wait. */
  users: number
  idleSeconds: number
}

type Owner = Pick<BrowserOrder, "session" | "profile">

const isSame = (one: Owner, other: Owner): boolean => one.session === other.session && one.profile === other.profile

/** Each takes some hundred megabytes. */
const mostBrowsers = 16

const failed = (reason: string): BrowserFailed => new BrowserFailed({ reason })

const code = Effect.promise(() => import("./openBrowser.js"))

/** Playwright is loaded by the first browser. Closing the scope ends them all. */
export const make = (
  launch: Launch["Type"],
  notices: Notices["Type"],
  network?: Network
): Effect.Effect<Browsers["Type"], never, Scope.Scope> =>
  Effect.gen(function* () {
    const source = { launch, notices }
    const entries = new Set<Entry>()
    const holds = new Set<Owner>()
    const closing = new Set<Promise<unknown>>()
    const close = (entry: Entry): void => {
      entries.delete(entry)
      clearTimeout(entry.idle)
      const done = Promise.resolve(entry.browser?.close()).finally(() => closing.delete(done))
      closing.add(done)
    }
    const rest = (entry: Entry): void => {
      clearTimeout(entry.idle)
      if (entry.users > 0) return
      if (entry.browser?.isAlive() !== true) close(entry)
      else if (![...holds].some((hold) => isSame(hold, entry)))
        entry.idle = setTimeout(() => close(entry), Math.min(entry.idleSeconds, 86_400) * 1000).unref()
    }
    const restOf = (owner: Owner): void => {
      for (const entry of entries) if (isSame(entry, owner)) rest(entry)
    }
    const closeAll = (isMeant: (entry: Entry) => boolean): Effect.Effect<void> =>
      Effect.suspend(() => {
        const meant = [...entries].filter(isMeant)
        for (const entry of meant) close(entry)
        return meant.length === 0 ? Effect.void : Effect.promise(() => Promise.all(closing))
      })
    yield* Effect.addFinalizer(() =>
      Effect.zipRight(
        closeAll(() => true),
        Effect.promise(() => Promise.all(closing))
      )
    )

    const actIn = Effect.fnUntraced(function* (entry: Entry, order: BrowserOrder) {
      const { start } = order
      if (entry.browser?.isAlive() !== true) {
        if (start === undefined)
          return yield* failed("No page is open, or the browser was idle and has ended. Call browser_navigate first.")
        if (entries.size > mostBrowsers)
          return yield* failed(`${mostBrowsers} browsers are open, which is the limit. Try again in a few minutes.`)
        const { loadPlaywright, openBrowser } = yield* code
        const playwright = yield* loadPlaywright({ ...source, installs: start.installs })
        yield* Effect.gen(function* () {
          entry.browser = yield* openBrowser(playwright, start.executable, network)
          // The session may have ended meanwhile.
          if (!entries.has(entry)) close(entry)
        }).pipe(Effect.uninterruptible)
      }
      return yield* (entry.browser as OpenBrowser).act(order)
    })

    return {
      find: (chosen) => Effect.sync(() => findChromium(chosen)),
      lookups: yield* Effect.cached(Effect.map(code, ({ lookupsOn }) => lookupsOn(network))),
      act: (order) =>
        Effect.acquireUseRelease(
          Effect.sync(() => {
            const { session, profile, idleSeconds } = order
            const known = [...entries].find((each) => isSame(each, order))
            const entry = known ?? { session, profile, idleSeconds, turn: Effect.unsafeMakeSemaphore(1), users: 0 }
            entries.add(entry)
            entry.users++
            clearTimeout(entry.idle)
            return entry
          }),
          (entry) => entry.turn.withPermits(1)(actIn(entry, order)),
          (entry) =>
            Effect.sync(() => {
              entry.users--
              entry.idleSeconds = order.idleSeconds
              rest(entry)
            })
        ),
      hold: (session, profile) =>
        Effect.suspend(() => {
          const owner = { session, profile }
          const after = (change: () => unknown): Effect.Effect<void> =>
            Effect.sync(() => {
              change()
              restOf(owner)
            })
          return Effect.acquireRelease(
            after(() => holds.add(owner)),
            () => after(() => holds.delete(owner))
          )
        }),
      end: (session, profile) =>
        closeAll((entry) => entry.session === session && (profile ?? entry.profile) === entry.profile)
    }
  })
