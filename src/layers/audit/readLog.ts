/** The ways to read a log: in pages, as it grows, and to check its chain. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { AuditEntry } from "../../domain/audit/AuditEntry.js"
import type { Link } from "../../domain/audit/chain.js"
import { lastLinkIn, linkOf } from "../../domain/audit/chain.js"
import type { ChainReport } from "../../domain/audit/checkChain.js"
import { checkChain } from "../../domain/audit/checkChain.js"
import type { AuditLogUnreadable } from "../../domain/audit/errors.js"
import { parseLines } from "../../domain/audit/parseLines.js"
import type { AuditPage } from "../../services/audit/AuditLog.js"
import type { Notices } from "../../services/Notices.js"
import { pause } from "../os/within.js"
import type { LogPlace } from "./logFiles.js"
import { readHead } from "./logFiles.js"
import type { OpenedLog } from "./openLog.js"
import { openLog, pagesAfter, undecodable } from "./openLog.js"

type Read<A, R = never> = Effect.Effect<A, AuditLogUnreadable, R>

/** The reads are synchronous, and other work in the process must not wait for the whole log. */
const reading = <A>(action: () => A): Read<A> =>
  Effect.zipLeft(Effect.try({ try: action, catch: (error) => error as AuditLogUnreadable }), pause(0))

const opened = (place: LogPlace): Read<OpenedLog, Scope.Scope> =>
  Effect.acquireRelease(
    reading(() => openLog(place)),
    ({ close }) => Effect.sync(close)
  )

export const readPages = (place: LogPlace, notices: Notices["Type"]): Read<Array<AuditPage>, Scope.Scope> =>
  Effect.gen(function* () {
    /** By page, so that reading one again does not count its lines again. */
    const damage = new Map<unknown, { readonly path: string; readonly lines: number }>()
    yield* Effect.addFinalizer(() => {
      const count = [...damage.values()].reduce((sum, { lines }) => sum + lines, 0)
      const paths = [...new Set([...damage.values()].map(({ path }) => path))].join(", ")
      const text = `Skipped ${count} damaged ${count === 1 ? "line" : "lines"} in ${paths}. Each line must be one audit entry, as JSON in UTF-8.`
      return count === 0 ? Effect.void : notices.warn(text)
    })
    const { files } = yield* opened(place)
    return yield* reading(() =>
      files.flatMap(({ path, pages }) =>
        pages().map((page) =>
          reading(() => {
            const { entries, damaged } = parseLines(page())
            if (damaged > 0) damage.set(page, { path, lines: damaged })
            return entries
          })
        )
      )
    )
  })

/** Each run of the result gives the entries since the one before. While there are none, it reads only the head. */
export const followLog = (place: LogPlace): Read<ReadonlyArray<AuditEntry>> => {
  let seen: Link | undefined = readHead(place)
  let noticed = seen?.hash
  let since = new Date().toISOString()
  const next = Effect.gen(function* () {
    const log = yield* opened(place)
    const fresh: Array<AuditEntry> = []
    /** Otherwise the log lacks the entry that was seen last, and these are all of its pages. Then the time decides. */
    let goesOn: boolean | undefined
    for (const page of yield* reading(() => pagesAfter(log, seen))) {
      const text = yield* reading(page)
      const whole = text.slice(0, text.lastIndexOf("\n") + 1)
      const first = whole.trimStart().split("\n", 1)[0]?.trim()
      if (first) goesOn ??= seen !== undefined && linkOf(first)?.prev === seen.hash
      fresh.push(...parseLines(whole).entries.filter(({ time }) => goesOn || time >= since))
      seen = lastLinkIn(whole) ?? seen
    }
    noticed = log.head?.hash
    const latest = Date.parse(fresh.at(-1)?.time ?? "")
    if (latest > Date.parse(since)) since = new Date(latest + 1).toISOString()
    return fresh
  })
  return Effect.suspend(() => (readHead(place)?.hash === noticed ? Effect.succeed([]) : Effect.scoped(next)))
}

export const verifyLog = (place: LogPlace): Read<ChainReport & { readonly hasHead: boolean }> =>
  Effect.gen(function* () {
    const { head, files } = yield* opened(place)
    const check = checkChain(head)
    const take = (path: string, text: string): void =>
      text === undecodable ? check.unreadable(path, "the file does not decompress") : check.read(path, text)
    for (const { path, pages } of files) {
      check.read(path, "")
      yield* reading(pages).pipe(
        Effect.flatMap((all) => Effect.all(all.map((page) => reading(() => take(path, page()))))),
        Effect.catchAll(({ reason }) => Effect.sync(() => check.unreadable(path, reason)))
      )
    }
    return { ...check.finish(), hasHead: head !== undefined }
  }).pipe(Effect.scoped)
