/** In the profile's `conversations.db`, so that these writes share their transactions with the conversations'. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { ConversationsFailed } from "../../domain/agent/Message.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { InboxEntry, OutboxEntry } from "../../services/gateway/MessageStore.js"
import { MessageStore } from "../../services/gateway/MessageStore.js"
import type { Database } from "../agent/databaseOf.js"
import { databaseOf, keepDatabasesOpen } from "../agent/databaseOf.js"

type Stored<A> = Effect.Effect<A, ConversationsFailed, ProfileConfig>

/** WhatsApp repeats a delivery for the longest: seven days. */
const seenMillis = 7 * 24 * 3_600_000

const write = <A>(use: (database: Database) => A): Stored<A> =>
  Effect.flatMap(ProfileConfig, ({ profile }) => databaseOf(profile).write(use))

const ifAny = <A>(otherwise: A, use: (database: Database) => A): Stored<A> =>
  Effect.flatMap(ProfileConfig, ({ profile }) => databaseOf(profile).ifAny(otherwise, use))

const isNew = (database: Database, id: string): boolean => {
  database.run("DELETE FROM seen WHERE at < ?", [Date.now() - seenMillis])
  return database.run("INSERT OR IGNORE INTO seen VALUES (?, ?)", [id, Date.now()]).changes > 0
}

const entriesOf = <A>(database: Database, table: "inbox" | "outbox"): Array<A> =>
  database.all(`SELECT json FROM ${table} ORDER BY position`).map(({ json }) => JSON.parse(String(json)))

const store: MessageStore["Type"] = {
  accept: (entry) =>
    write((database) => {
      const insert = "INSERT OR IGNORE INTO inbox (id, queue, json) VALUES (?, ?, ?)"
      return (
        isNew(database, entry.id) && database.run(insert, [entry.id, entry.queue, JSON.stringify(entry)]).changes > 0
      )
    }),
  note: (id, empties) =>
    write((database) => {
      if (!isNew(database, id)) return false
      if (empties !== undefined) database.run("DELETE FROM inbox WHERE queue = ?", [empties])
      return true
    }),
  start: (id) =>
    ifAny("gone", (database) => {
      if (database.run("UPDATE inbox SET started = 1 WHERE id = ? AND started = 0", [id]).changes > 0) return "waiting"
      return database.get("SELECT 1 FROM inbox WHERE id = ?", [id]) === null ? "gone" : "started"
    }),
  setDraft: (id, draft) =>
    ifAny(
      undefined,
      (database) => void database.run("UPDATE inbox SET json = json_set(json, '$.draft', ?) WHERE id = ?", [draft, id])
    ),
  post: (replies, answers) =>
    write((database) => {
      if (answers !== undefined && database.run("DELETE FROM inbox WHERE id = ?", [answers]).changes === 0) return false
      for (const reply of replies)
        database.run("INSERT INTO outbox (id, json) VALUES (?, ?)", [reply.id, JSON.stringify(reply)])
      return true
    }),
  removeReply: (id) => ifAny(undefined, (database) => void database.run("DELETE FROM outbox WHERE id = ?", [id])),
  unfinished: ifAny({ inbox: [], outbox: [] }, (database) => ({
    inbox: entriesOf<InboxEntry>(database, "inbox"),
    outbox: entriesOf<OutboxEntry>(database, "outbox")
  }))
}

export const layer: Layer.Layer<MessageStore> = Layer.scoped(MessageStore, Effect.as(keepDatabasesOpen, store))
