/** Moves a file by the backend's own file calls, a checked piece at a time. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import { FileFailed } from "../../domain/files/errors.js"
import type { Found } from "../../domain/files/Survey.js"
import * as Staging from "../../domain/files/stagingScripts.js"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import { joinChunks } from "../../domain/text/bytes.js"
import { fromBytes } from "../../domain/text/shellWords.js"
import type { FileCalls } from "../../services/sandbox/Backends.js"
import type { CommandError } from "../terminal/runCommand.js"

type Failure = FileFailed | CommandError

/** The way to one file's sandbox. */
export interface Transfer {
  readonly path: string
  /** How long the whole transfer may take. */
  readonly seconds: number
  readonly calls: FileCalls
  /** Whether the session is still in the sandbox that `calls` reach. */
  readonly isOpen: Effect.Effect<boolean>
  readonly ask: (script: string) => Effect.Effect<string, Failure>
  readonly redact: (text: string) => Effect.Effect<string>
}

const tidyingSeconds = 5

const sumOf = (bytes: Uint8Array): Effect.Effect<string> =>
  Effect.map(
    Effect.promise(() => crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>)),
    (digest) => Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("")
  )

const brokenOff =
  ({ path, redact }: Transfer) =>
  ({ reason }: BackendFailed): Effect.Effect<never, FileFailed> =>
    Effect.flatMap(
      redact(reason),
      (cause) =>
        new FileFailed({
          path,
          fault: "incomplete",
          detail: `was not transferred whole, so nothing was kept: ${cause}`
        })
    )

interface Stage {
  readonly directory: string
  readonly sums: ReadonlyArray<string>
}

/** There is none where the sandbox lacks the room or the tools. */
const openStage = Effect.fnUntraced(function* (
  { ask, isOpen }: Transfer,
  scriptFor: (name: string) => string
): Effect.fn.Return<Stage | undefined, Failure, Scope.Scope> {
  const name = Staging.stageName(crypto.randomUUID())
  const removal = Effect.whenEffect(ask(Staging.unstageScript(name)), isOpen)
  // In a fiber of its own, since nothing can time out inside a finalizer.
  yield* Effect.addFinalizer(() =>
    removal.pipe(
      Effect.timeout(tidyingSeconds * 1000),
      Effect.ignore,
      Effect.interruptible,
      Effect.forkDaemon,
      Effect.flatMap(Fiber.await)
    )
  )
  const answer = yield* Effect.catchIf(
    ask(scriptFor(name)),
    (error) => error._tag === "FileFailed" && error.fault === "other",
    () => Effect.succeed("")
  )
  const [directory = "", sums = ""] = fromBytes(answer).split("\0")
  const isSound = directory.startsWith("/") && directory.endsWith(`/${name}`)
  return isSound ? { directory, sums: sums.match(/^[0-9a-f]{64}/gm) ?? [] } : undefined
})

/** False means that the calls are of no use here, and that `take` has had nothing. */
export const download = (
  passage: Transfer,
  file: Found,
  take: (chunk: Uint8Array) => Effect.Effect<void>
): Effect.Effect<boolean, Failure> =>
  Effect.gen(function* () {
    const stage = yield* openStage(passage, (name) => Staging.stageFileScript(name, file, passage.seconds))
    if (stage === undefined) return false
    for (let at = 0; at * Staging.pieceBytes < file.size; at++) {
      const length = Math.min(Staging.pieceBytes, file.size - at * Staging.pieceBytes)
      const request = passage.calls.get(`${stage.directory}/${at}`, length)
      const piece = yield* Effect.catchAll(request, at === 0 ? () => Effect.succeed(undefined) : brokenOff(passage))
      if (piece === undefined) return false
      if (piece.length !== length || (yield* sumOf(piece)) !== stage.sums[at])
        return yield* new FileFailed({ path: file.path, fault: "changed" })
      yield* take(piece)
    }
    return true
  }).pipe(Effect.scoped)

/** Gives a file's bytes in order, and `undefined` from then on. */
export type Next = Effect.Effect<Uint8Array | undefined>

/** `source` is shell text that prints the content, and is good while the scope is. Else `unsent` is what was taken from `next`. */
export type Upload = { readonly source: string } | { readonly unsent: ReadonlyArray<Uint8Array> }

export const upload = Effect.fnUntraced(function* (
  passage: Transfer,
  size: number,
  next: Next
): Effect.fn.Return<Upload, Failure, Scope.Scope> {
  const stage = yield* openStage(passage, (name) => Staging.stageScript(name, size, passage.seconds))
  if (stage === undefined) return { unsent: [] }
  const pieces: Array<Staging.Piece> = []
  let held: Array<Uint8Array> = []
  for (let sent = 0; ; ) {
    let length = held.reduce((sum, chunk) => sum + chunk.length, 0)
    while (length < Staging.pieceBytes) {
      const chunk = yield* next
      if (chunk === undefined) break
      held.push(chunk)
      length += chunk.length
    }
    if (length === 0) return { source: Staging.joining(pieces) }
    if (sent + length > size) return yield* new FileFailed({ path: passage.path, fault: "incomplete" })
    const all = held.length === 1 ? (held[0] as Uint8Array) : joinChunks(held)
    const bytes = all.subarray(0, Staging.pieceBytes)
    // The sandbox learns the name only once the piece is there, so no link can wait in its place.
    const piece = { path: `${stage.directory}/${crypto.randomUUID()}`, sum: yield* sumOf(bytes) }
    const request = passage.calls.put(piece.path, bytes)
    if (sent > 0) yield* Effect.catchAll(request, brokenOff(passage))
    else if (Option.isNone(yield* Effect.option(Effect.andThen(request, passage.ask(Staging.seesScript(piece))))))
      return { unsent: held }
    pieces.push(piece)
    sent += bytes.length
    held = [all.subarray(bytes.length)]
  }
})
