import * as Either from "effect/Either"
import * as Encoding from "effect/Encoding"

export interface Picture {
  readonly mediaType: string
  readonly bytes: Uint8Array
}

/** In base64 this is the 5 MB that model providers take as an image. */
export const maxPictureBytes = 3_750_000

/** By their first bytes, since a model's provider rejects an image that is not what it claims. */
const types: ReadonlyArray<readonly [mediaType: string, start: RegExp]> = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/]
]

export const pictureType = (bytes: Uint8Array): string | undefined =>
  types.find(([, start]) => start.test(Encoding.encodeHex(bytes.subarray(0, 12))))?.[0]

export const pictureTooLarge: string = `The image is larger than the limit of ${maxPictureBytes / 1e6} MB. Scale it down first.`

/** Or why a model cannot be shown it. */
export const toPicture = (bytes: Uint8Array): Either.Either<Picture, string> => {
  const mediaType = pictureType(bytes)
  if (mediaType === undefined) return Either.left("That is not a PNG, JPEG, GIF or WebP image. Convert it first.")
  return bytes.length > maxPictureBytes ? Either.left(pictureTooLarge) : Either.right({ mediaType, bytes })
}

export const bytesOfDataUrl = (url: string): Either.Either<Uint8Array, string> => {
  const start = /^data:[^,]{0,200};base64,/i.exec(url)?.[0]
  if (url.length > 1.5 * maxPictureBytes) return Either.left(pictureTooLarge)
  const text = url.slice(start?.length).replace(/\s|=/g, "")
  const bytes = Encoding.decodeBase64(text.padEnd(4 * Math.ceil(text.length / 4), "="))
  return Either.mapLeft(bytes, () => "That data URL is not in base64. Write it like data:image/png;base64,….")
}
