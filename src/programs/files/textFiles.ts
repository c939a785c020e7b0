/** Reading, writing and patching text in the session's sandbox. */
import { createTwoFilesPatch } from "diff"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { mask } from "../../domain/config/secrets/redact.js"
import { FileFailed, FileRefused, failedWith } from "../../domain/files/errors.js"
import { judgePath } from "../../domain/files/judgePath.js"
import type { Patch } from "../../domain/files/patchText.js"
import { patchBlind, patchText } from "../../domain/files/patchText.js"
import type { Found } from "../../domain/files/Survey.js"
import type { Excerpt, TextFile } from "../../domain/files/TextFile.js"
import { excerpt, maxTextBytes, newFile, toBytes, toTextFile } from "../../domain/files/TextFile.js"
import { headAndTail } from "../../domain/terminal/forModel.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { Session } from "../../services/terminal/Session.js"
import { bytesOf } from "./bytesOf.js"
import type { FileEffect, FileSystem, Judged } from "./FileSystem.js"
import { currentSandbox, judge, unwritable, whenAllowed } from "./FileSystem.js"
import { noteMutation } from "./turn.js"

const tooLarge = (path: string): FileFailed =>
  new FileFailed({
    path,
    fault: "too large",
    detail: `is larger than the ${maxTextBytes / 1024 / 1024} MiB that file tools take. Use search_files, or the terminal's head, tail and sed.`
  })

/** There is none for a binary file. */
const load = ({ disk }: FileSystem, file: Found): FileEffect<TextFile | undefined> =>
  Effect.gen(function* () {
    if (file.kind !== "file") return yield* new FileFailed({ path: file.path, fault: file.kind })
    if (file.size > maxTextBytes) return yield* tooLarge(file.path)
    return toTextFile(yield* bytesOf(disk.read(file)))
  })

const loadText = (side: FileSystem, file: Found): FileEffect<TextFile> =>
  Effect.flatMap(load(side, file), (text) =>
    text
      ? Effect.succeed(text)
      : failedWith(
          file.path,
          `is a binary file of ${file.size} bytes. Inspect it in the terminal, or pass it on with send_file.`
        )
  )

/** Lines of a file, with known secrets hidden. */
export const readFile = (
  path: string,
  { offset = 1, limit = 2000 }: { readonly offset?: number | undefined; readonly limit?: number | undefined } = {}
): FileEffect<Excerpt> =>
  Effect.gen(function* () {
    const side = yield* currentSandbox
    const judged = yield* judge(side, "read", path)
    const file = yield* whenAllowed(side, "read_file", judged, loadText(side, judged.found))
    return excerpt({ ...file, text: yield* (yield* SecretScope).redact(file.text) }, offset, limit)
  })

/** A model may call several tools at once, and each edit must see the one before it. */
const queues = new Map<string | symbol, { readonly lock: Effect.Semaphore; waiting: number }>()

const inOrder = <A>(edit: FileEffect<A>): FileEffect<A> =>
  Effect.flatMap(Session, ({ id }) => {
    const queue = queues.get(id) ?? { lock: Effect.unsafeMakeSemaphore(1), waiting: 0 }
    queues.set(id, queue)
    queue.waiting++
    return Effect.ensuring(
      queue.lock.withPermits(1)(edit),
      Effect.sync(() => --queue.waiting === 0 && queues.delete(id))
    )
  })

const editing = <A>(
  tool: string,
  path: string,
  edit: (side: FileSystem, judged: Judged) => FileEffect<A>
): FileEffect<A> =>
  Effect.suspend(() => {
    let place = path
    const attempt = Effect.gen(function* () {
      const side = yield* currentSandbox
      const judged = yield* judge(side, "write", path)
      place = judged.found.real
      return yield* whenAllowed(side, tool, judged, unwritable(judged.found) ?? edit(side, judged))
    })
    return noteMutation(tool, () => place, inOrder(attempt))
  })

const isReadable = ({ policy }: FileSystem, { found, site }: Judged): boolean =>
  judgePath("read", found, site, policy.files).verdict !== "block"

/** `old` is absent where the file's text is not known. */
const save = (side: FileSystem, judged: Judged, text: string, old: TextFile | undefined): FileEffect<number> =>
  Effect.gen(function* () {
    const { found } = judged
    const masks = (within: string): number => within.split(mask).length
    if (masks(text) > masks(old?.text ?? "") && found.kind === "file") {
      const holdsSecrets =
        old === undefined || !isReadable(side, judged) || (yield* (yield* SecretScope).redact(old.text)) !== old.text
      const reason = `Write denied: '${found.path}' holds a secret that was shown to you as ${mask}, and this would write that word over it. Use patch on the lines that have no ${mask}.`
      if (holdsSecrets) return yield* new FileRefused({ path: found.path, by: "paths", rule: "file.redacted", reason })
    }
    const bytes = yield* toBytes(found.path, text, old ?? newFile)
    if (bytes.length > maxTextBytes) return yield* tooLarge(found.path)
    yield* side.disk.write(found, { size: bytes.length, pour: (take) => take(bytes) })
    return bytes.length
  })

/** Gives the number of bytes written. A file that exists keeps its mode, encoding, BOM and line endings. */
export const writeFile = (path: string, content: string): FileEffect<number> =>
  editing("write_file", path, (side, judged) => {
    const { found } = judged
    const old = found.kind === "file" && found.size <= maxTextBytes ? load(side, found) : Effect.succeed(undefined)
    return Effect.flatMap(old, (text) => save(side, judged, content, text))
  })

const diffOf = (path: string, before: string, after: string, context: number): string =>
  createTwoFilesPatch(path, path, before, after, undefined, undefined, { context, timeout: 2000 })?.replace(
    /^(Index: .*\n)?=+\n/,
    ""
  ) ?? "The change is too large to show."

/** Gives a unified diff. Of a file that may not be read, it shows no more than was given. */
export const patchFile = (path: string, patch: Patch): FileEffect<string> =>
  editing("patch", path, (side, judged) =>
    Effect.gen(function* () {
      const old = yield* loadText(side, judged.found)
      const change = isReadable(side, judged) ? patchText : patchBlind
      const text = yield* Either.mapLeft(change(old.text, patch), (detail) => failedWith(path, detail))
      yield* save(side, judged, text, old)
      const { redact } = yield* SecretScope
      const [before, after] = isReadable(side, judged) ? [old.text, text] : [`${patch.oldText}\n`, `${patch.newText}\n`]
      return headAndTail(diffOf(path, yield* redact(before), yield* redact(after), 3))
    })
  )
