/** A Chat Completions request, as far as an agent with its own model and tools can honour one. */
import * as Either from "effect/Either"
import * as Encoding from "effect/Encoding"
import { isRecord } from "effect/Predicate"
import type { Message } from "../agent/Message.js"

export interface Upload {
  readonly name: string
  readonly bytes: Uint8Array
}

export interface ChatRequest {
  readonly model: string | undefined
  readonly streams: boolean
  /** A stream ends with a chunk that has `usage` and no choice. */
  readonly streamsUsage: boolean
  /** The client's system messages. */
  readonly instructions: ReadonlyArray<string>
  readonly history: ReadonlyArray<Message>
  readonly text: string
  /** Those of the last message. Earlier ones were placed when they were the last. */
  readonly uploads: ReadonlyArray<Upload>
}

type Read<A> = Either.Either<A, string>

interface Said {
  readonly role: string
  readonly text: string
  readonly uploads: ReadonlyArray<Upload>
}

const mostMessages = 10_000
const mostUploads = 20

const roles: ReadonlyArray<unknown> = ["system", "developer", "user", "assistant", "tool", "function"]

const decoded = (name: unknown, data: string): Read<Upload> => {
  const [head = "", subtype = "bin"] = /^data:\w{1,32}\/(\w{1,8})?[^,]{0,200},/.exec(data) ?? []
  return Either.mapBoth(Encoding.decodeBase64(data.slice(head.length)), {
    onLeft: () => "holds a file that is not valid base64.",
    onRight: (bytes) => ({ name: typeof name === "string" ? name : `upload.${subtype}`, bytes })
  })
}

const readPart = (part: unknown): Read<string | Upload> => {
  if (typeof part === "string") return Either.right(part)
  const { text, refusal, image_url: image, file } = isRecord(part) ? part : ({} as Record<string, unknown>)
  const [words, url] = [text ?? refusal, isRecord(image) ? image.url : image]
  if (typeof words === "string") return Either.right(words)
  if (typeof url === "string")
    return url.startsWith("data:") ? decoded(undefined, url) : Either.right(`[Image: ${url}]`)
  if (isRecord(file) && typeof file.file_data === "string") return decoded(file.filename, file.file_data)
  return Either.left("holds a part that is not supported. Send text, an image_url, or a file with file_data.")
}

const readMessage = (message: unknown, index: number): Read<Said> => {
  if (!isRecord(message) || !roles.includes(message.role))
    return Either.left(`messages[${index}] needs a role: system, developer, user, assistant or tool.`)
  return Either.mapBoth(Either.all([message.content ?? []].flat().map(readPart)), {
    onLeft: (fault) => `messages[${index}].content ${fault}`,
    onRight: (parts) => ({
      role: String(message.role),
      text: parts.filter((part) => typeof part === "string").join("\n"),
      uploads: parts.filter((part) => typeof part !== "string")
    })
  })
}

const instructs = ({ role }: Said): boolean => role === "system" || role === "developer"

/** The images that we put in a reply come back with it, and would fill the model's context. */
const withoutImages = (text: string): string => text.replace(/\]\(data:image\/\w+;base64,[\w+/=]*\)/g, "](sent)")

const toHistory = ({ role, text, uploads }: Said): Array<Message> => {
  const whole = [text, ...uploads.map(({ name }) => `[Attached earlier: ${name}]`)].join("\n")
  if (whole.trim() === "") return []
  if (role === "assistant") return [{ role, text: withoutImages(whole), calls: [] }]
  return [{ role: "user", text: role === "user" ? whole : `[The result of a tool of the client's]\n${whole}` }]
}

export const readChatRequest = (body: unknown): Read<ChatRequest> =>
  Either.gen(function* () {
    if (!isRecord(body)) return yield* Either.left("The body must be a JSON object.")
    const { messages, model, stream, stream_options: options, n } = body
    if (!Array.isArray(messages) || messages.length > mostMessages)
      return yield* Either.left(`messages must be a list of at most ${mostMessages} messages.`)
    if ((n ?? 1) !== 1) return yield* Either.left("n must be 1: each choice would run its commands again.")
    if (typeof (stream ?? false) !== "boolean") return yield* Either.left("stream must be true or false.")
    const all = yield* Either.all(messages.map(readMessage))
    const said = all.filter((each) => !instructs(each))
    const last = said.pop()
    if (last?.role !== "user" || (last.text.trim() === "" && last.uploads.length === 0))
      return yield* Either.left("messages must end with a user message that is not empty.")
    if (last.uploads.length > mostUploads) return yield* Either.left(`The limit is ${mostUploads} files a message.`)
    return {
      model: typeof model === "string" ? model.slice(0, 200) : undefined,
      streams: stream === true,
      streamsUsage: isRecord(options) && options.include_usage === true,
      instructions: all.flatMap((each) => (instructs(each) && each.text.trim() !== "" ? [each.text] : [])),
      history: said.flatMap(toHistory),
      text: last.text,
      uploads: last.uploads
    }
  })
