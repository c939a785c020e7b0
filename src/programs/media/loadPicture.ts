/** A picture that a model names: by a URL under the web policy, a path under the file policy, or a data URL. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { FileFailed } from "../../domain/files/errors.js"
import type { Picture } from "../../domain/media/Picture.js"
import { bytesOfDataUrl, maxPictureBytes, pictureTooLarge, toPicture } from "../../domain/media/Picture.js"
import { bytesOf } from "../files/bytesOf.js"
import type { FileServices } from "../files/FileSystem.js"
import { currentSandbox, judge, whenAllowed } from "../files/FileSystem.js"
import type { WebServices } from "../web/guardedFetch.js"
import { guardedFetch } from "../web/guardedFetch.js"

type Loaded<A> = Effect.Effect<A, { readonly message: string }, FileServices | WebServices>

const explained = <A>(result: Either.Either<A, string>): Loaded<A> => Either.mapLeft(result, (message) => ({ message }))

const fetched = (url: string): Loaded<Uint8Array> =>
  Effect.flatMap(
    guardedFetch({ url, headers: { accept: "image/png, image/jpeg, image/*" }, maxBytes: maxPictureBytes }),
    ({ status, body }) =>
      explained(
        status === 200 ? Either.right(body) : Either.left(`The server answered with status ${status}. Check the URL.`)
      )
  )

const read = (path: string): Loaded<Uint8Array> =>
  Effect.gen(function* () {
    const side = yield* currentSandbox
    const judged = yield* judge(side, "read", path)
    const { found } = judged
    const load =
      found.kind !== "file"
        ? new FileFailed({ path, fault: found.kind })
        : found.size > maxPictureBytes
          ? new FileFailed({ path, fault: "too large", detail: pictureTooLarge.replace("The image ", "") })
          : bytesOf(side.disk.read(found))
    return yield* whenAllowed(side, "vision_analyze", judged, load)
  })

const bytesAt = (source: string): Loaded<Uint8Array> => {
  if (/^data:/i.test(source)) return explained(bytesOfDataUrl(source))
  if (!/^file:\/\//i.test(source)) return /^[a-z][a-z\d+.-]*:\/\//i.test(source) ? fetched(source) : read(source)
  return read(
    Either.getOrElse(
      Either.try(() => decodeURIComponent(new URL(source).pathname)),
      () => source
    )
  )
}

export const loadPicture = (source: string): Loaded<Picture> =>
  Effect.flatMap(bytesAt(source.trim()), (bytes) => explained(toPicture(bytes)))
