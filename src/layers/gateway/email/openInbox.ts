/** One IMAP connection, with the inbox selected. Reading marks nothing as seen. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { ImapFlow, ImapFlowError } from "imapflow"
import { tooLarge } from "../../../domain/gateway/bot/files.js"
import type { EmailSpec } from "../../../domain/gateway/email/EmailSpec.js"
import type { Part } from "../../../domain/gateway/email/parts.js"
import { PlatformFailed } from "../../../domain/gateway/Platform.js"
import { transferSeconds } from "../bot/BotHttp.js"
import { failed, loginRefused, outage, tlsOf } from "./faults.js"

export type Imap = typeof import("imapflow")

type Asked<A> = Effect.Effect<A, PlatformFailed>

export interface Inbox {
  /** Numbers from two different values of this have nothing to do with each other. */
  readonly uidValidity: string
  /** No mail had a higher number when the connection opened. */
  readonly lastUid: number
  /** Returns once mail may have come, or the connection has closed. */
  readonly news: Effect.Effect<void>
  readonly unreadAfter: (uid: number) => Asked<Array<number>>
  /** `undefined` for a mail that is gone. */
  readonly head: (
    uid: number,
    maxBytes: number
  ) => Asked<{ readonly bytes: Uint8Array; readonly arrivedAt: number } | undefined>
  readonly structure: (uid: number) => Asked<Part | undefined>
  /** As UTF-8, and cut at `maxBytes`. */
  readonly text: (uid: number, part: Part, maxBytes: number) => Asked<Buffer>
  readonly file: (uid: number, part: Part, maxBytes: number) => Asked<Uint8Array>
  readonly markRead: (uid: number) => Asked<void>
}

/** Any other code, such as UNAVAILABLE, says that the password was not the trouble. */
const wrongLogin = [undefined, "AUTHENTICATIONFAILED", "AUTHORIZATIONFAILED", "EXPIRED"]

export const openInbox = ({ ImapFlow }: Imap, spec: EmailSpec): Effect.Effect<Inbox, PlatformFailed, Scope.Scope> =>
  Effect.gen(function* () {
    const { host, port, security } = spec.imap
    const stirred = yield* Effect.makeLatch()
    const make = (): ImapFlow =>
      new ImapFlow({
        host,
        port,
        secure: security === "tls",
        doSTARTTLS: security === "starttls",
        tls: tlsOf(spec, spec.imap),
        auth: { user: spec.address, pass: spec.password },
        logger: false,
        autoIdleDelay: 100,
        maxIdleTime: 240_000
      })
    const client = yield* Effect.acquireRelease(Effect.sync(make), (opened) => Effect.sync(() => opened.close()))
    for (const event of ["exists", "close", "error"]) client.on(event, () => stirred.unsafeOpen())

    const explain = (error: unknown): PlatformFailed => {
      if (error instanceof PlatformFailed) return error
      const { authenticationFailed, serverResponseCode, responseText } = error as ImapFlowError
      return authenticationFailed && wrongLogin.includes(serverResponseCode)
        ? loginRefused(spec.imap)
        : outage(spec, spec.imap, responseText ?? error)
    }
    const ask = <A>(run: () => Promise<A>, seconds = 60): Asked<A> =>
      Effect.timeoutFail(Effect.tryPromise({ try: run, catch: explain }), {
        duration: seconds * 1000,
        onTimeout: () => outage(spec, spec.imap, `no answer in ${seconds} s`)
      })
    /** The library gives the same answer for a mail that is gone and for a connection that is. */
    const connected = <A>(answer: A): A => {
      if (client.usable) return answer
      throw failed("the IMAP server closed the connection.")
    }
    const search = async (query: Parameters<ImapFlow["search"]>[0]): Promise<Array<number>> => {
      const uids = connected(await client.search(query, { uid: true }))
      if (Array.isArray(uids)) return uids.sort((left, right) => left - right)
      throw failed("the IMAP server refused to search the inbox.")
    }
    const download = (uid: number, { part = "1" }: Part, maxBytes: number, decodeText: boolean): Asked<Buffer> =>
      ask(async () => {
        const options = { uid: true, maxBytes, decodeText, chunkSize: 2 ** 20 }
        const { content } = connected(await client.download(String(uid), part, options))
        if (content === undefined) throw failed("the mail is no longer in the inbox. Send it again.")
        return Buffer.concat(await content.toArray())
      }, transferSeconds)

    yield* ask(() => client.connect())
    const { uidValidity, uidNext } = yield* ask(() => client.mailboxOpen("INBOX"))
    return {
      uidValidity: String(uidValidity),
      lastUid: uidNext > 0 ? uidNext - 1 : ((yield* ask(() => search({ all: true }))).at(-1) ?? 0),
      news: Effect.zipRight(stirred.await, stirred.close),
      unreadAfter: (last) =>
        ask(async () => {
          // Some servers show new mail only after this.
          await connected(client).noop()
          // The range takes in the newest mail, whatever its number.
          return (await search({ uid: `${last + 1}:*`, seen: false })).filter((uid) => uid > last)
        }),
      head: (uid, maxLength) =>
        ask(async () => {
          const query = { internalDate: true, bodyParts: [{ key: "header", start: 0, maxLength }] }
          const found = connected(await client.fetchOne(String(uid), query, { uid: true }))
          if (!found || found.headers === undefined) return undefined
          return { bytes: found.headers, arrivedAt: new Date(found.internalDate ?? "").getTime() || Date.now() }
        }),
      structure: (uid) =>
        ask(async () => {
          const found = connected(await client.fetchOne(String(uid), { bodyStructure: true }, { uid: true }))
          return found ? found.bodyStructure : undefined
        }),
      text: (uid, part, maxBytes) => download(uid, part, maxBytes, true),
      file: (uid, part, maxBytes) =>
        Effect.filterOrFail(
          download(uid, part, maxBytes + 1, false),
          ({ length }) => length <= maxBytes,
          () => failed(tooLarge(maxBytes))
        ),
      markRead: (uid) => Effect.asVoid(ask(() => client.messageFlagsAdd(String(uid), ["\\Seen"], { uid: true })))
    }
  })
