/** The one way by which a reply and its files reach a chat. */
import * as Effect from "effect/Effect"
import type { PlatformFailed, Target } from "../../domain/gateway/Platform.js"
import { joinChunks } from "../../domain/text/bytes.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { Line } from "../../services/gateway/Outbox.js"
import { Outbox } from "../../services/gateway/Outbox.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { FileServices } from "../files/FileSystem.js"
import { hostFileSystem, judge } from "../files/FileSystem.js"
import { resolveMedia } from "./resolveMedia.js"

type Sending = Effect.Effect<void, PlatformFailed, FileServices>

/** Text that is ours or a stranger's, so a `MEDIA:` tag in it stays text. */
export const sendText = (
  { connection, address }: Line,
  text: string
): Effect.Effect<void, PlatformFailed, SecretScope> =>
  text.trim() === ""
    ? Effect.void
    : Effect.flatMap(SecretScope, ({ redact }) =>
        Effect.flatMap(redact(text), (safe) => connection.send(address, safe))
      )

/** `path` is on the host, from `deliverFile`. It is judged again, since it may have been swapped since. */
export const sendDelivered = (line: Line, path: string, source: string): Sending =>
  Effect.gen(function* () {
    const host = yield* hostFileSystem(yield* (yield* TerminalScope).policy)
    const { found, verdict } = yield* judge(host, "deliver", path)
    if (verdict.verdict !== "allow") return yield* Effect.fail({ message: "it changed after it was checked." })
    const chunks: Array<Uint8Array> = []
    yield* host.disk.read(found)((chunk) => Effect.sync(() => void chunks.push(chunk)))
    const name = source.slice(source.lastIndexOf("/") + 1)
    yield* line.connection.sendFile(line.address, { name, bytes: joinChunks(chunks) })
  }).pipe(Effect.catchAll(({ message }) => sendText(line, `Not delivered: '${source}': ${message}`)))

/** Sends a model's or a script's words, then the files that they name, then why any file does not come. */
export const sendReply = (line: Line, reply: string): Sending =>
  Effect.gen(function* () {
    const { text, attachments, refused } = yield* resolveMedia(reply)
    yield* sendText(line, text.trim())
    for (const { path, source } of attachments) yield* sendDelivered(line, path, source)
    yield* sendText(line, refused.map(({ reason }) => `Not delivered: ${reason}`).join("\n"))
  })

export const deliverReply = (
  target: Target,
  reply: string
): Effect.Effect<void, PlatformFailed, FileServices | Outbox> =>
  Outbox.pipe(
    Effect.flatMap(({ lineTo }) => lineTo(target)),
    Effect.flatMap((line) => sendReply(line, reply)),
    Effect.scoped
  )
