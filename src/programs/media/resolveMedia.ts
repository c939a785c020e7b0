import * as Effect from "effect/Effect"
import type { MediaTag } from "../../domain/media/mediaTags.js"
import { findMediaTags, mostTags, withoutSpans } from "../../domain/media/mediaTags.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { FileServices } from "../files/FileSystem.js"
import { deliverLocated, locateFile } from "./deliverFile.js"

export interface ResolvedMedia {
  /** The reply without its tags. */
  readonly text: string
  /** `path` is on the host, and `source` is as the reply gave it. */
  readonly attachments: ReadonlyArray<{ readonly path: string; readonly source: string }>
  /** For the user, who must hear of every file that does not come. */
  readonly refused: ReadonlyArray<{ readonly source: string; readonly reason: string }>
}

const mostFiles = 50

/** Resolves the `MEDIA:` tags of a reply. It never fails: under a broken policy every file is refused. */
export const resolveMedia = Effect.fnUntraced(function* (
  reply: string
): Effect.fn.Return<ResolvedMedia, never, FileServices> {
  const { redact } = yield* SecretScope
  const terminal = yield* TerminalScope
  const spans: Array<{ readonly start: number; readonly end: number }> = []
  const attachments = new Map<string, string>()
  const refused = new Map<string, string>()
  let lookups = 0

  const resolve = ({ start, readings }: MediaTag): Effect.Effect<void, never, FileServices> =>
    Effect.gen(function* () {
      let reading = readings[0]
      const attempt = Effect.gen(function* () {
        const [, ...others] = readings.map(({ path }) => path)
        const located = yield* locateFile(yield* terminal.policy, [reading.path, ...others])
        reading = readings.find(({ path }) => path === located.judged.found.path) ?? reading
        if (!attachments.has(reading.path)) attachments.set(reading.path, yield* deliverLocated(located))
      })
      const tooMany = {
        message: `'${reading.path}' is past the ${mostFiles} files that a reply can send. Put them in an archive.`
      }
      const step: Effect.Effect<void, { readonly message: string }, FileServices> = attachments.has(reading.path)
        ? Effect.void
        : ++lookups <= mostFiles
          ? attempt
          : refused.has(reading.path)
            ? Effect.void
            : Effect.fail(tooMany)
      yield* Effect.catchAll(step, ({ message }) =>
        Effect.map(redact(message), (reason) => refused.set(reading.path, reason))
      )
      spans.push({ start, end: reading.end })
    })

  const tags = findMediaTags(reply)
  yield* Effect.forEach(tags.slice(0, mostTags), resolve, { discard: true })
  for (const { readings } of tags.slice(mostTags))
    refused.set(readings[0].path, `The reply has more than ${mostTags} tags. The rest are left as text.`)
  return {
    text: withoutSpans(reply, spans),
    attachments: Array.from(attachments, ([source, path]) => ({ path, source })),
    refused: Array.from(refused, ([source, reason]) => ({ source, reason }))
  }
})
