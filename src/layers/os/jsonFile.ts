/** Files that hold one JSON object, and that Hermes Agent reads and writes too. */

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { WriteFailed } from "../../domain/config/errors.js"
import { decodeText, undecodedLine } from "../../domain/text/encoding.js"
import { withLock } from "./lock.js"
import { readFile } from "./readFile.js"
import { replaceFile, writeTarget } from "./replaceFile.js"

type JsonObject = Readonly<Record<string, unknown>>

/** A missing or empty file is an empty object. It fails with the cause, which quotes nothing of the file. */
export const readJsonObject = (path: string): Either.Either<JsonObject, string> => {
  const read = readFile(path)
  if (read.state === "absent") return Either.right({})
  if (read.state !== "read")
    return Either.left(read.state === "oversize" ? "it is over 4 MiB" : `it cannot be read (${read.cause})`)
  const decoded = decodeText(read.bytes)
  const [text, line] = [decoded.text, undecodedLine(decoded)]
  if (line !== undefined) return Either.left(`line ${line} is not text in UTF-8, so save the file as UTF-8`)
  return Either.try({ try: (): unknown => JSON.parse(text.trim() || "{}"), catch: () => "it is not valid JSON" }).pipe(
    Either.filterOrLeft(Predicate.isRecord, () => "it is not a JSON object")
  )
}

export const readJson = (path: string): JsonObject | undefined => Either.getOrUndefined(readJsonObject(path))

/** A file that cannot be understood is left as it is. */
export const changeJson = <E>(
  path: string,
  change: (old: JsonObject) => Effect.Effect<JsonObject, E>
): Effect.Effect<void, E | WriteFailed> =>
  Effect.flatMap(writeTarget(path), (target) =>
    withLock(
      target,
      Effect.gen(function* () {
        const old = readJson(target)
        if (old === undefined) return yield* new WriteFailed({ path, reason: "it is not a readable JSON object" })
        return yield* replaceFile(target, `${JSON.stringify(yield* change(old), undefined, 2)}\n`)
      })
    )
  )
