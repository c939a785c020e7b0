/** The one way by which a reply and its files reach a chat. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Target } from "../../domain/gateway/Platform.js"
import { mayPass, PlatformFailed } from "../../domain/gateway/Platform.js"
import type { ReplyPart } from "../../domain/gateway/ReplyPart.js"
import { textParts } from "../../domain/gateway/ReplyPart.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { SendOptions } from "../../services/gateway/Adapter.js"
import type { Line } from "../../services/gateway/Outbox.js"
import { Outbox } from "../../services/gateway/Outbox.js"
import { ReplyQueue } from "../../services/gateway/ReplyQueue.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { bytesOf } from "../files/bytesOf.js"
import type { FileServices } from "../files/FileSystem.js"
import { hostFileSystem, judge } from "../files/FileSystem.js"
import { resolveMedia } from "./resolveMedia.js"

type Sending = Effect.Effect<void, PlatformFailed, FileServices>

/** Text that is ours or a stranger's, so a `MEDIA:` tag in it stays text. */
export const sendText = (
  { connection, address }: Line,
  text: string,
  options?: SendOptions
): Effect.Effect<void, PlatformFailed, SecretScope> =>
  text.trim() === ""
    ? Effect.void
    : Effect.flatMap(SecretScope, ({ redact }) =>
        Effect.flatMap(redact(text), (safe) => connection.send(address, safe, options))
      )

/** `path` is on the host, from `deliverFile`. It is judged again, since it may have been swapped since. */
const sendDelivered = (line: Line, path: string, source: string): Sending =>
  Effect.gen(function* () {
    const host = yield* hostFileSystem(yield* (yield* TerminalScope).policy)
    const { found, verdict } = yield* judge(host, "deliver", path)
    if (verdict.verdict !== "allow") return yield* Effect.fail({ message: "it changed after it was checked." })
    const bytes = yield* bytesOf(host.disk.read(found))
    const name = source.slice(source.lastIndexOf("/") + 1)
    yield* line.connection.sendFile(line.address, { name, bytes })
  }).pipe(
    Effect.catchAll((error) =>
      error instanceof PlatformFailed && mayPass(error)
        ? Effect.fail(error)
        : sendText(line, `Not delivered: '${source}': ${error.message}`)
    )
  )

export const sendPart = (line: Line, part: ReplyPart, progress?: SendOptions["progress"]): Sending =>
  "text" in part
    ? sendText(line, part.text, { isMarkdown: part.isMarkdown, replaces: part.replaces, progress })
    : sendDelivered(line, part.path, part.source)

/** A model's or a script's words, then the files that they name, then why any file does not come. */
export const replyParts = (reply: string, isMarkdown = true): Effect.Effect<Array<ReplyPart>, never, FileServices> =>
  Effect.map(resolveMedia(reply), ({ text, attachments, refused }) => [
    ...textParts(text.trim()).map((part) => ({ ...part, isMarkdown })),
    ...attachments.map(({ path, source }) => ({ path, source })),
    ...textParts(refused.map(({ reason }) => `Not delivered: ${reason}`).join("\n"))
  ])

/** In a gateway the parts are stored first, and outlast a restart or an outage. */
export const deliverParts = Effect.fnUntraced(function* (
  target: Target,
  parts: ReadonlyArray<ReplyPart>
): Effect.fn.Return<void, { readonly message: string }, FileServices | Outbox> {
  const queue = yield* Effect.serviceOption(ReplyQueue)
  if (Option.isSome(queue)) return yield* queue.value.sendTo(target, parts)
  const sendAll = (line: Line): Sending => Effect.forEach(parts, (part) => sendPart(line, part), { discard: true })
  yield* Effect.scoped(Effect.flatMap((yield* Outbox).lineTo(target), sendAll))
})
