/** Files over an API that carries only text. */
import * as Effect from "effect/Effect"
import * as Encoding from "effect/Encoding"
import { safeName } from "../../domain/media/safeName.js"
import type { Upload } from "../../domain/serve/ChatRequest.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { FileServices } from "../files/FileSystem.js"
import { sentContent } from "../mcp/sentContent.js"
import { placeAttachment } from "../media/placeAttachment.js"
import type { ResolvedMedia } from "../media/resolveMedia.js"

/** The client sends every reply back with each later request, which has a size limit. */
const inlinedBytes = 2_000_000

/** A line for the model. */
export const placeUpload = ({ name, bytes }: Upload): Effect.Effect<string, never, FileServices> =>
  Effect.match(placeAttachment(name, bytes), {
    onSuccess: (path) => `[The user attached a file, which is at ${path}]`,
    onFailure: ({ message }) => `[The user attached a file, which could not be stored: ${message}]`
  })

/** Lines for the client. Images come as Markdown while there is room, and other files by their path on this machine. */
export const presentFiles = Effect.fnUntraced(function* (
  attachments: ResolvedMedia["attachments"]
): Effect.fn.Return<Array<string>, never, FileServices> {
  const { redact } = yield* SecretScope
  const lines: Array<string> = []
  let room = inlinedBytes
  for (const { path, source } of attachments) {
    const type = /\.(png|jpe?g|gif|webp)$/i.exec(source)?.[1]?.toLowerCase().replace("jpg", "jpeg")
    const bytes = type === undefined ? undefined : yield* sentContent(path, room)
    room -= bytes?.length ?? 0
    lines.push(
      bytes === undefined
        ? yield* redact(`Attachment: ${path}`)
        : `![${safeName(yield* redact(source))}](data:image/${type};base64,${Encoding.encodeBase64(bytes)})`
    )
  }
  return lines
})
