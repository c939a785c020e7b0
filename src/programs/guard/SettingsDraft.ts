import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { WriteFailed } from "../../domain/config/errors.js"
import { EditRefused } from "../../domain/config/errors.js"
import { describeProblem } from "../../domain/config/files/Problem.js"
import { problemOf } from "../../domain/config/files/SourceFile.js"
import type { Edited } from "../../domain/guard/hookSettings.js"
import { mended, mendFor, noReceipts, Receipts } from "../../domain/guard/Receipts.js"
import type { Encoding } from "../../domain/text/encoding.js"
import { decodeText, encodeText, notUtf8, plainUtf8, undecodedLine } from "../../domain/text/encoding.js"
import { AgentHost } from "../../services/guard/AgentHost.js"

interface SettingsText {
  readonly bytes: Uint8Array | undefined
  readonly text: string | undefined
  readonly encoding: Encoding
}

export const readSettingsText = Effect.fnUntraced(function* (
  path: string
): Effect.fn.Return<SettingsText, EditRefused, AgentHost> {
  const read = yield* (yield* AgentHost).read(path)
  if (read.state === "absent") return { bytes: undefined, text: undefined, encoding: plainUtf8 }
  if (read.state !== "read")
    return yield* new EditRefused({ fault: "unreadable", reason: describeProblem(problemOf(path, read)) })
  const decoded = decodeText(read.bytes)
  // The agents read only UTF-8, whatever a byte-order mark says.
  const line = decoded.encoding.charset === "utf-8" ? undecodedLine(decoded) : 1
  if (line !== undefined)
    return yield* new EditRefused({ fault: "unreadable", reason: `${path}:${line}: this line ${notUtf8}` })
  return { bytes: read.bytes, ...decoded }
})

export interface Change {
  readonly path: string
  /** Absent means no file. */
  readonly before: string | undefined
  readonly after: string | undefined
}

type Edit = (text: string | undefined) => Edited

/** Edits to several files. None is written before all have succeeded. */
export interface SettingsDraft {
  readonly look: <A>(
    path: string,
    find: (text: string | undefined) => Either.Either<A, string>
  ) => Effect.Effect<A, EditRefused, AgentHost>
  readonly add: (path: string, edit: Edit, undo: Edit) => Effect.Effect<void, EditRefused, AgentHost>
  readonly takeBack: (path: string, undo: Edit) => Effect.Effect<void, EditRefused, AgentHost>
  /** As in the receipts. */
  readonly forSandbox: Set<string>
  readonly changes: () => Array<Change>
  /** `shared` is the file that every user must be able to read, if there is one. */
  readonly save: (shared: string | undefined) => Effect.Effect<void, WriteFailed>
}

export const openDraft = Effect.fnUntraced(function* (
  root: string
): Effect.fn.Return<SettingsDraft, EditRefused, AgentHost> {
  const { replace } = yield* AgentHost
  const receiptsPath = `${root}/runtime/guard-installs.json`
  const kept = yield* readSettingsText(receiptsPath)
  const receipts = Option.getOrElse(Schema.decodeUnknownOption(Schema.parseJson(Receipts))(kept.text), () => noReceipts)
  const mends = new Map(Object.entries(receipts.mends))
  const forSandbox = new Set(receipts.forSandbox)
  const found = new Map<string, SettingsText>()
  /** In the order of writing. */
  const edited = new Map<string, string | undefined>()

  const look: SettingsDraft["look"] = (path, find) =>
    Effect.gen(function* () {
      const file = found.get(path) ?? (yield* readSettingsText(path))
      found.set(path, file)
      return yield* Either.mapLeft(
        find(edited.has(path) ? edited.get(path) : file.text),
        (fault) =>
          new EditRefused({ fault: "unreadable", reason: `Cannot edit ${path}: ${fault}. Fix that and retry.` })
      )
    })
  const changes = (): Array<Change> =>
    Array.from(edited, ([path, after]) => ({ path, before: found.get(path)?.text, after })).filter(
      ({ before, after }) => before !== after
    )
  const saveReceipts = Effect.suspend(() => {
    const now: Receipts = { mends: Object.fromEntries(mends), forSandbox: [...forSandbox] }
    const text = mends.size + forSandbox.size === 0 ? undefined : JSON.stringify(now)
    const after = text === undefined ? undefined : encodeText(text, plainUtf8)
    return text === kept.text
      ? Effect.void
      : replace({ path: receiptsPath, before: kept.bytes, after, isShared: false })
  })

  return {
    look,
    changes,
    forSandbox,
    add: (path, edit, undo) =>
      look(path, (before) =>
        Either.map(edit(before), (after) => {
          edited.set(path, after)
          const isFirst = Either.getOrNull(undo(before)) === before
          if (!isFirst) return
          const mend = mendFor(Either.getOrUndefined(undo(after)), before)
          if (mend === undefined) mends.delete(path)
          else mends.set(path, mend)
        })
      ),
    takeBack: (path, undo) =>
      look(path, (before) =>
        Either.map(undo(before), (left) => {
          if (left === before) return
          edited.set(path, mended(left, mends.get(path)))
          mends.delete(path)
        })
      ),
    save: (shared) =>
      Effect.forEach(changes(), ({ path, after }) => {
        const { bytes, encoding = plainUtf8 } = found.get(path) ?? {}
        const content = after === undefined ? undefined : encodeText(after, encoding)
        return replace({ path, before: bytes, after: content, isShared: path === shared })
        // The settings are right without their receipts.
      }).pipe(Effect.zipRight(Effect.ignore(saveReceipts)))
  }
})
