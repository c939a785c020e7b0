import * as Effect from "effect/Effect"
import { FileFailed } from "../../domain/files/errors.js"
import { landmarksOf } from "../../domain/files/protectedPlaces.js"
import type { Found } from "../../domain/files/Survey.js"
import { maxTransferBytes } from "../../domain/files/Survey.js"
import { script } from "../../domain/files/scripts.js"
import { runsOnHost } from "../../domain/sandbox/kinds.js"
import { fromBytes } from "../../domain/text/shellWords.js"
import type { Content } from "../../services/files/Disk.js"
import type { FileEffect } from "../files/FileSystem.js"
import { currentSandbox, judge, whenAllowed } from "../files/FileSystem.js"
import { keepInCache, uniqueName } from "./documentCache.js"

/** Prints a private directory: in the home, which outlasts an idle container, or else in /tmp. It clears out what is a week old. */
const inboxScript = script(
  `umask 077
  for inbox in "\${HOME:-/dev/null}/.cache/hermes/attachments" "/tmp/hermes-attachments-$UID"; do
    mkdir -p "$inbox" 2>/dev/null && [[ -O $inbox && -w $inbox && ! -L $inbox ]] || continue
    find "$inbox" -type f -name 'doc_*' -mtime +7 -exec rm -f {} + 2>/dev/null
    printf %s "$inbox"; exit
  done
  echo 'the sandbox has no writable home or /tmp' >&2; exit 1`
)

/** Puts a file from the user where the session's commands can open it, under a safe name, and gives that path. */
export const placeAttachment = (name: string, bytes: Uint8Array): FileEffect<string> =>
  Effect.gen(function* () {
    const { disk, policy } = yield* currentSandbox
    if (bytes.length > maxTransferBytes) return yield* new FileFailed({ path: name, fault: "too large" })
    const content: Content<never> = { size: bytes.length, pour: (take) => take(bytes) }
    const file = uniqueName("doc", name)
    if (runsOnHost(policy.backend)) return yield* keepInCache(policy, file, content)
    const path = `${fromBytes(yield* disk.ask(name, "stored", inboxScript, 30))}/${file}`
    const { found } = yield* disk.survey([path], landmarksOf(policy.files))
    yield* disk.write(found[0] as Found, content)
    return path
  })

/** The same for what a page downloads, which is judged as any write. It stays out of the project, where it might be run. */
export const placeDownload = (name: string, bytes: Uint8Array): FileEffect<string> =>
  Effect.gen(function* () {
    const side = yield* currentSandbox
    const path = `${fromBytes(yield* side.disk.ask(name, "stored", inboxScript, 30))}/${uniqueName("doc", name)}`
    const judged = yield* judge(side, "write", path)
    const write = side.disk.write(judged.found, { size: bytes.length, pour: (take) => take(bytes) })
    return yield* Effect.as(whenAllowed(side, "download", judged, write), path)
  })
