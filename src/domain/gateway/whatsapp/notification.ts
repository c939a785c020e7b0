/** What Meta posts to the webhook. */
import { isRecord } from "effect/Predicate"
import { forwarded } from "../bot/ReceivedMessage.js"
import type { Origin } from "../Platform.js"
import { extensionOf } from "./media.js"

export interface Note {
  readonly id: string
  readonly origin: Origin
  readonly sentAt: number
  readonly text: string
  /** The value of a button. */
  readonly pressed: string | undefined
  readonly media: { readonly id: string; readonly name: string } | undefined
}

type Fields = Readonly<Record<string, unknown>>

export const fieldsOf = (value: unknown): Fields => (isRecord(value) ? value : {})

const listOf = (value: unknown): Array<Fields> => (Array.isArray(value) ? value.map(fieldsOf) : [])

const textOf = (value: unknown): string | undefined => (typeof value === "string" && value !== "" ? value : undefined)

/** One app's webhook hears of all its numbers. */
const changesFor = (phoneNumberId: string, body: unknown): Array<Fields> =>
  listOf(fieldsOf(body).entry)
    .flatMap(({ changes }) => listOf(changes))
    .flatMap(({ field, value }) => (field === "messages" ? [fieldsOf(value)] : []))
    .filter(({ metadata }) => fieldsOf(metadata).phone_number_id === phoneNumberId)

const toNote = (message: Fields, contacts: ReadonlyArray<Fields>): Array<Note> => {
  const [id, type] = [textOf(message.id), String(message.type)]
  // A person with a username may hide their number, and then has only an id for this business.
  const user = textOf(message.from) ?? textOf(message.from_user_id)
  // A reply goes to the sender alone, and a group's members expect it in the group.
  if (id === undefined || user === undefined || message.group_id !== undefined) return []
  const content = fieldsOf(message[type])
  const mediaId = /^(image|video|audio|document|sticker)$/.test(type) ? textOf(content.id) : undefined
  const name = textOf(content.filename) ?? `${type}.${extensionOf(String(content.mime_type))}`
  const words = type === "location" ? `[Location: ${content.latitude}, ${content.longitude}]` : undefined
  const { forwarded: once, frequently_forwarded: often } = fieldsOf(message.context)
  const written =
    words ?? textOf(type === "text" ? content.body : type === "button" ? content.text : content.caption) ?? ""
  const text = once || often ? forwarded(written) : written
  const pressed = type === "interactive" ? textOf(fieldsOf(content.button_reply).id) : undefined
  if (text === "" && mediaId === undefined && pressed === undefined) return []
  const profile = fieldsOf(contacts.find(({ wa_id, user_id }) => wa_id === user || user_id === user)?.profile)
  const userName = textOf(profile.name) ?? textOf(profile.username) ?? user
  const origin: Origin = { platform: "whatsapp_cloud", chat: user, user, userName, isDirect: true }
  const media = mediaId === undefined ? undefined : { id: mediaId, name }
  return [{ id, origin, sentAt: Number(message.timestamp) * 1000 || 0, text, pressed, media }]
}

export const notesIn = (phoneNumberId: string, body: unknown): Array<Note> =>
  changesFor(phoneNumberId, body).flatMap(({ messages, contacts }) =>
    listOf(messages).flatMap((message) => toNote(message, listOf(contacts)))
  )

/** Meta accepts some messages and only later says that they failed. */
export const failuresIn = (phoneNumberId: string, body: unknown): Array<Fields> =>
  changesFor(phoneNumberId, body)
    .flatMap(({ statuses }) => listOf(statuses))
    .flatMap(({ status, errors }) => (status === "failed" ? listOf(errors) : []))
