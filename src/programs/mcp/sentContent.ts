import * as Effect from "effect/Effect"
import { toLatin1 } from "../../domain/text/bytes.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { bytesOf } from "../files/bytesOf.js"
import type { FileServices } from "../files/FileSystem.js"
import { hostFileSystem, judge } from "../files/FileSystem.js"

/**
 * The bytes of a file that `send_file` has put on the host. A client shows them to its model, so there are none for a
 * file that holds a known secret, as for one that is too large or no longer deliverable.
 */
export const sentContent = (
  path: string,
  maxBytes: number
): Effect.Effect<Uint8Array | undefined, never, FileServices> =>
  Effect.gen(function* () {
    const host = yield* hostFileSystem(yield* (yield* TerminalScope).policy)
    const { found, verdict } = yield* judge(host, "deliver", path)
    if (verdict.verdict !== "allow" || found.kind !== "file" || found.size > maxBytes) return undefined
    const bytes = yield* bytesOf(host.disk.read(found))
    const text = toLatin1(bytes)
    return (yield* (yield* SecretScope).redact(text)) === text ? bytes : undefined
  }).pipe(Effect.orElseSucceed(() => undefined))
