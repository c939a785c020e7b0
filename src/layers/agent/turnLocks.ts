/** One turn at a time in a conversation. Two would interleave their messages, and part a call from its result. */
import { mkdirSync } from "node:fs"
import * as Effect from "effect/Effect"
import { ConversationsFailed } from "../../domain/agent/Message.js"
import type { Profile } from "../../domain/host/Profile.js"
import type { Conversations } from "../../services/agent/Conversations.js"
import { breakLock, withLockOrElse } from "../os/lock.js"
import { makeDirectory } from "../os/makeDirectory.js"
import { writing } from "../os/replaceFile.js"

export interface TurnLocks {
  readonly exclusively: Conversations["Type"]["exclusively"]
  readonly unlock: Conversations["Type"]["unlock"]
  /** Fails if this process has lost the lock in the middle of its turn. */
  readonly check: (id: string) => Effect.Effect<void, ConversationsFailed>
}

/** `path` is the database, for messages. */
export const turnLocks = ({ directory }: Profile, path: string): TurnLocks => {
  const folder = `${directory}/runtime/turns`
  const held = new Map<string, () => boolean>()
  const failed = (reason: string): ConversationsFailed => new ConversationsFailed({ path, reason })
  const prepare = writing(folder, () => {
    mkdirSync(directory, { recursive: true, mode: 0o700 })
    makeDirectory(folder, directory)
  })
  return {
    exclusively: (id) => (turn) => {
      const busy = failed(
        `session ${id} is busy in another process, so nothing was done. Try again when that turn has ended, or start a new session.`
      )
      const holding = withLockOrElse(
        `${folder}/${encodeURIComponent(id)}`,
        (isHeld) =>
          Effect.sync(() => held.set(id, isHeld)).pipe(
            Effect.zipRight(Effect.either(turn)),
            Effect.ensuring(Effect.sync(() => held.delete(id)))
          ),
        Effect.fail(busy)
      )
      return Effect.zipRight(prepare, holding).pipe(
        Effect.catchTag("WriteFailed", ({ message }) => failed(message)),
        Effect.flatten
      )
    },
    unlock: (id) => breakLock(`${folder}/${encodeURIComponent(id)}`),
    check: (id) =>
      Effect.suspend(() =>
        held.get(id)?.() === false
          ? failed(`another process went on with session ${id} while this one was suspended. Send your message again.`)
          : Effect.void
      )
  }
}
