/** Takes each new mail in turn: its headers first, and its text only once the gateway has admitted its sender. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { EmailSpec } from "../../../domain/gateway/email/EmailSpec.js"
import type { IncomingMail } from "../../../domain/gateway/email/IncomingMail.js"
import { readMail } from "../../../domain/gateway/email/IncomingMail.js"
import { ownWords } from "../../../domain/gateway/email/ownWords.js"
import type { Part } from "../../../domain/gateway/email/parts.js"
import { fileParts, nameOf } from "../../../domain/gateway/email/parts.js"
import type { Thread } from "../../../domain/gateway/email/threading.js"
import type { Origin, PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { InboundFile, InboundMessage, Receiver } from "../../../services/gateway/Adapter.js"
import type { Bookmark, BookmarkFile } from "./Bookmark.js"
import { digestOf } from "./Bookmark.js"
import { failed } from "./faults.js"
import type { Imap, Inbox } from "./openInbox.js"
import { openInbox } from "./openInbox.js"
import { readBody } from "./readBody.js"

/** A package that was installed on demand has only its named exports. */
export type Mime = Pick<typeof import("postal-mime"), "decodeWords">

export interface InboxContext {
  readonly imap: Imap
  readonly mime: Mime
  readonly spec: EmailSpec
  readonly bookmarks: BookmarkFile
  /** Told of an authenticated mail before anything can be sent in reply to it. */
  readonly remember: (letter: IncomingMail) => void
}

type Reading<A> = Effect.Effect<A, PlatformFailed>

const [maxHeaderBytes, mostTaken, mostTries, mostAnHour] = [256 * 1024, 1000, 3, 60]

const renumbered =
  "The server has renumbered the inbox, so new mail cannot be told from old. What is in it now is not answered."

interface Attachment {
  readonly uidValidity: string
  readonly uid: number
  readonly part: Part
}

const attach = ({ uidValidity }: Inbox, uid: number, part: Part): InboundFile => ({
  name: nameOf(part),
  reference: {
    uidValidity,
    uid,
    part: { type: part.type, ...(part.part !== undefined && { part: part.part }) }
  } satisfies Attachment
})

/** It is fetched when its turn comes, by when the listening connection may be gone. */
export const fetchAttachment = (
  { imap, spec }: Pick<InboxContext, "imap" | "spec">,
  file: InboundFile,
  maxBytes: number
): Reading<Uint8Array> =>
  Effect.gen(function* () {
    const { uidValidity, uid, part } = file.reference as Attachment
    const inbox = yield* openInbox(imap, spec)
    if (inbox.uidValidity !== uidValidity) return yield* failed("the server has renumbered the inbox. Send it again.")
    return yield* inbox.file(uid, part, maxBytes)
  }).pipe(Effect.scoped)

export const makeListen = ({
  imap,
  mime,
  spec,
  bookmarks,
  remember
}: InboxContext): ((receiver: Receiver) => Reading<never>) => {
  /** A mail that breaks the connection each time must not hold up the rest for ever. */
  let trouble = { id: "", tries: 0 }
  /** Ends an exchange with a program that answers every mail and does not say that it is one. */
  let hour = { startedAt: 0, counts: new Map<string, number>() }

  const isFlooding = (address: string, now: number): boolean => {
    if (now - hour.startedAt >= 3_600_000) hour = { startedAt: now, counts: new Map() }
    const count = (hour.counts.get(address) ?? 0) + 1
    hour.counts.set(address, count)
    return count > mostAnHour
  }

  const letterAt = (inbox: Inbox, uid: number): Reading<Either.Either<IncomingMail, string>> =>
    Effect.gen(function* () {
      const head = yield* inbox.head(uid, maxHeaderBytes)
      if (head === undefined) return Either.left("A mail left the inbox before it was read.")
      if (head.bytes.length >= maxHeaderBytes) return Either.left("A mail was ignored: its headers are over 256 KiB.")
      const now = yield* Clock.currentTimeMillis
      const delivery = { head: new TextDecoder().decode(head.bytes), arrivedAt: head.arrivedAt, now }
      return readMail({ ...delivery, decode: mime.decodeWords, timeOf: Date.parse }, spec)
    })

  /** `undefined` is nothing for the gateway. */
  const messageAt = (
    inbox: Inbox,
    uid: number,
    { taken }: Bookmark,
    { admits, warn }: Receiver
  ): Reading<InboundMessage | undefined> =>
    Effect.gen(function* () {
      const drop = (line: string): Effect.Effect<undefined> => Effect.as(warn(line), undefined)
      const place = `${inbox.uidValidity} ${uid}`
      if (trouble.id === place && trouble.tries >= mostTries)
        return yield* drop(`A mail was ignored: it could not be read in ${mostTries} tries.`)
      const read = yield* letterAt(inbox, uid)
      if (Either.isLeft(read)) return yield* drop(read.left)
      const letter = read.right
      const { address, name } = letter.from
      const id = digestOf(`${address} ${letter.id ?? place}`)
      if (taken.includes(id)) return yield* drop(`A mail from ${address} was ignored: it is a second copy.`)
      remember(letter)
      const origin: Origin = { platform: "email", chat: address, user: address, userName: name, isDirect: true }
      if (!(yield* admits(origin))) return undefined
      if (isFlooding(address, yield* Clock.currentTimeMillis))
        return yield* drop(`A mail from ${address} was ignored: that address has sent ${mostAnHour} within an hour.`)
      const structure = yield* inbox.structure(uid)
      if (structure === undefined) return yield* drop(`A mail from ${address} left the inbox before it was read.`)
      const text = ownWords(yield* readBody(inbox, uid, structure), letter)
      const files = spec.skipsAttachments ? [] : fileParts(structure).map((part) => attach(inbox, uid, part))
      const { sentAt, parentSentAt } = letter
      const replyContext: Thread = { subject: letter.subject, id: letter.id, references: letter.references }
      return {
        kind: "message",
        id,
        origin,
        text,
        isAddressed: true,
        sentAt,
        parentSentAt,
        files,
        replyContext
      } as const
    }).pipe(
      Effect.tapError(() =>
        Effect.sync(() => {
          const id = `${inbox.uidValidity} ${uid}`
          trouble = { id, tries: trouble.id === id ? trouble.tries + 1 : 1 }
        })
      )
    )

  /** What is in the inbox at the first start was never meant for this bot. */
  const startIn = ({ uidValidity, lastUid }: Inbox, { warn }: Receiver): Reading<Bookmark> =>
    Effect.gen(function* () {
      const stored = yield* bookmarks.read
      if (stored?.uidValidity === uidValidity && stored.uid <= lastUid) return stored
      if (stored !== undefined) yield* warn(renumbered)
      const fresh = { uidValidity, uid: lastUid, taken: stored?.taken ?? [] }
      return yield* Effect.as(bookmarks.write(fresh), fresh)
    })

  /** It stops at a mail for which the gateway has no room, which is then the first of the next round. */
  const takeAll = (inbox: Inbox, uids: ReadonlyArray<number>, from: Bookmark, receiver: Receiver): Reading<Bookmark> =>
    Effect.gen(function* () {
      let bookmark = from
      for (const uid of uids) {
        const message = yield* messageAt(inbox, uid, bookmark, receiver)
        const taken = message === undefined ? bookmark.taken : [...bookmark.taken, message.id].slice(-mostTaken)
        const next = { ...bookmark, uid, taken }
        // A kill between these two brings the mail again, and the gateway then knows it by its id.
        if (message !== undefined && !(yield* receiver.receive(message))) break
        yield* bookmarks.write(next)
        bookmark = next
        if (message !== undefined) yield* inbox.markRead(uid)
      }
      return bookmark
    })

  return (receiver) =>
    Effect.gen(function* () {
      const inbox = yield* openInbox(imap, spec)
      let bookmark = yield* startIn(inbox, receiver)
      let uids = yield* inbox.unreadAfter(bookmark.uid)
      yield* receiver.connected(spec.address)
      for (;;) {
        bookmark = yield* takeAll(inbox, uids, bookmark, receiver)
        yield* Effect.ignore(Effect.timeout(inbox.news, spec.pollSeconds * 1000))
        uids = yield* inbox.unreadAfter(bookmark.uid)
      }
    }).pipe(Effect.scoped)
}
