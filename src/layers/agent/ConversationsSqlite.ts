import * as Effect from "effect/Effect"
import type { Message } from "../../domain/agent/Message.js"
import type { Profile } from "../../domain/host/Profile.js"
import type { Conversations } from "../../services/agent/Conversations.js"
import type { Database } from "./databaseOf.js"
import { databaseOf } from "./databaseOf.js"
import { turnLocks } from "./turnLocks.js"

const titleOf = (message: Message): string =>
  message.role === "user"
    ? [
        ...message.text
          .slice(0, 200)
          .replace(/[\p{Cc}\s]+/gu, " ")
          .trim()
      ]
        .slice(0, 60)
        .join("")
    : ""

const daysOfUsage = 90

const totalOf = (database: Database, day: string, account: string): number =>
  Number(database.get("SELECT tokens FROM usage WHERE day = ? AND account = ?", [day, account])?.tokens ?? 0)

/** Only the first message creates the file. */
export const make = (profile: Profile): Conversations["Type"] => {
  const { path, write, ifAny } = databaseOf(profile)
  const { exclusively, check, unlock } = turnLocks(profile, path)
  return {
    exclusively,
    unlock,
    spent: (day, accounts) =>
      ifAny(
        accounts.map(() => 0),
        (database) => accounts.map((account) => totalOf(database, day, account))
      ),
    spend: (day, accounts, tokens) =>
      write((database) => {
        database.run(`DELETE FROM usage WHERE day < date(?, '-${daysOfUsage} days')`, [day])
        const add = "INSERT INTO usage VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens"
        for (const account of accounts) database.run(add, [day, account, tokens])
      }),
    ofChat: (chat) =>
      ifAny(undefined, (database) => {
        const row = database.get("SELECT conversation, yolo FROM chats WHERE chat = ?", [chat])
        return row === null ? undefined : { id: String(row.conversation), yolo: row.yolo === 1 }
      }),
    setChat: (chat, { id, yolo }) =>
      write((database) => void database.run("INSERT OR REPLACE INTO chats VALUES (?, ?, ?)", [chat, id, yolo])),
    list: (chat) =>
      ifAny([], (database) =>
        database
          .all("SELECT * FROM conversations WHERE chat IS ? ORDER BY updated_at DESC", [chat ?? null])
          .map((row) => ({
            id: String(row.id),
            title: String(row.title),
            yolo: row.yolo === 1,
            updatedAt: Number(row.updated_at)
          }))
      ),
    messages: (id) =>
      ifAny([], (database) =>
        database
          .all("SELECT json FROM messages WHERE conversation = ? ORDER BY position", [id])
          .map(({ json }): Message => JSON.parse(String(json)))
      ),
    append: (id, message) =>
      Effect.zipRight(
        check(id),
        write((database) => {
          database.run(
            `INSERT INTO conversations (id, title, updated_at, chat) VALUES (?1, ?2, ?3, (SELECT chat FROM chats WHERE conversation = ?1))
           ON CONFLICT (id) DO UPDATE SET updated_at = excluded.updated_at`,
            [id, titleOf(message), Date.now()]
          )
          database.run("INSERT INTO messages (conversation, role, json) VALUES (?, ?, ?)", [
            id,
            message.role,
            JSON.stringify(message)
          ])
        })
      ),
    setYolo: (id, yolo) =>
      ifAny(undefined, (database) => void database.run("UPDATE conversations SET yolo = ? WHERE id = ?", [yolo, id])),
    undo: (id) =>
      ifAny(false, (database) => {
        const last = "SELECT max(position) FROM messages WHERE conversation = ? AND role = 'user'"
        const { changes } = database.run(`DELETE FROM messages WHERE conversation = ? AND position >= (${last})`, [
          id,
          id
        ])
        database.run(
          "DELETE FROM conversations WHERE id = ? AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation = ?)",
          [id, id]
        )
        return changes > 0
      }).pipe(exclusively(id)),
    remove: (id) =>
      ifAny(undefined, (database) => {
        database.run("DELETE FROM messages WHERE conversation = ?", [id])
        database.run("DELETE FROM conversations WHERE id = ?", [id])
      }).pipe(exclusively(id))
  }
}
