import * as Effect from "effect/Effect"
import { joinChunks } from "../../domain/text/bytes.js"

/** All that a disk's `read`, or a content's `pour`, hands over. The caller has checked the size. */
export const bytesOf = <E>(
  pour: (take: (chunk: Uint8Array) => Effect.Effect<void>) => Effect.Effect<unknown, E>
): Effect.Effect<Uint8Array, E> =>
  Effect.suspend(() => {
    const chunks: Array<Uint8Array> = []
    return Effect.map(
      pour((chunk) => Effect.sync(() => void chunks.push(chunk))),
      () => joinChunks(chunks)
    )
  })
