/**
 * A stand-in for Telegram's Bot API, for any number of bots.
 *
 *     const server = await startTelegram()
 *     const bot = server.bot("1:work")   // `bot.config` is its config.yaml; or use `server.baseUrl`
 *     bot.write({ user: 7, text: "hello", files: [{ name: "a.csv", bytes: "1,2" }] })
 *     await eventually(() => bot.sent.length > 0)
 *     bot.press(bot.sent[0], bot.sent[0].buttons[0].value, { user: 7 })
 */
import { botState, json, partsOf, serveFile, sizeOf, startServer } from "./botServer.js"

const person = (user, name = `user${user}`) => ({ id: Number(user), is_bot: false, first_name: name, username: name })

const placeOf = (chat, thread) => ({
  chat: { id: Number(chat), type: Number(chat) > 0 ? "private" : "supergroup" },
  ...(thread === undefined ? {} : { message_thread_id: Number(thread), is_topic_message: true })
})

/** On a slow machine, a draft would come before the reply that a test waits for. */
const noDrafts = "streaming: {edit_interval: 3600}\n"

const makeBot = (token, number, baseUrl) => {
  let serial = 0
  const bot = {
    ...botState(),
    token,
    me: { id: 9000 + number, is_bot: true, first_name: "Hermes", username: `hermes${number}_bot` },
    config: `platforms:\n  telegram:\n    token: "${token}"\n    base_url: ${baseUrl}\n${noDrafts}`,
    /** The updates that are not confirmed yet. */
    pending: [],
    files: new Map(),
    hasWebhook: false,
    /** The long poll that is waiting, if one is. */
    poll: undefined,
    nextId: () => ++serial,
    push: (update) => {
      bot.pending.push({ update_id: bot.nextId(), ...update })
      bot.poll?.answer()
    },
    /** A negative `chat` is a group, and by default it is the user's own. `more` holds further fields of the message. */
    write: ({ user = 7, name, chat = user, thread, text = "", files = [], isMention = false, isBot = false, more }) => {
      const [file] = files
      const id = file && `file${bot.nextId()}`
      if (file) bot.files.set(id, file)
      const words = isMention ? `@${bot.me.username} ${text}` : text
      const document = file && { file_id: id, file_name: file.name, file_size: sizeOf(file) }
      const content = file ? { caption: words, document } : { text: words }
      const from = { ...person(user, name), is_bot: isBot }
      const date = Math.floor(Date.now() / 1000)
      bot.push({ message: { message_id: bot.nextId(), date, from, ...placeOf(chat, thread), ...content, ...more } })
    },
    /** `message` is an entry of `sent`. */
    press: ({ id, chat, thread }, data, { user = 7 } = {}) => {
      const message = { message_id: id, date: 1, from: bot.me, ...placeOf(chat, thread) }
      bot.push({ callback_query: { id: `press${bot.nextId()}`, from: person(user), message, data } })
    }
  }
  return bot
}

const refuse = (response, code, description, parameters) =>
  json(response, code, { ok: false, error_code: code, description, parameters })

const getUpdates = (bot, { offset = 0, limit = 100, timeout = 0 }, response) => {
  if (bot.hasWebhook) return refuse(response, 409, "Conflict: can't use getUpdates method while webhook is active")
  if (bot.poll) refuse(bot.poll.end(), 409, "Conflict: terminated by other getUpdates request")
  bot.pending = bot.pending.filter(({ update_id }) => update_id >= offset)
  const end = () => {
    clearTimeout(timer)
    if (bot.poll?.end === end) bot.poll = undefined
    return response
  }
  const answer = () => json(end(), 200, { ok: true, result: bot.pending.slice(0, limit) })
  const timer = setTimeout(answer, timeout * 1000)
  if (bot.pending.length > 0 || timeout === 0) return answer()
  bot.poll = { answer, end }
  return response.once("close", end)
}

const parametersOf = (request, body) => {
  if (!request.headers["content-type"]?.startsWith("multipart/")) return JSON.parse(body.toString() || "{}")
  const parts = partsOf(request, body)
  const fields = Object.entries(parts).filter(([, { name }]) => name === undefined)
  const texts = fields.map(([key, { bytes }]) => [key, bytes.toString()])
  return Object.fromEntries(
    texts.map(([key, text]) => [key, text.startsWith("attach://") ? parts[text.slice(9)] : text])
  )
}

const buttonsIn = (markup) =>
  (markup?.inline_keyboard ?? []).flat().map(({ text, callback_data }) => ({ label: text, value: callback_data }))

const post = (bot, raw, response) => {
  const { chat_id, message_thread_id, text, photo, document, reply_markup } = raw
  if (bot.throttles.length > 0)
    return refuse(response, 429, "Too Many Requests", { retry_after: bot.throttles.shift() })
  if (!/^-?\d+$/.test(chat_id)) return refuse(response, 400, "Bad Request: chat not found")
  if (String(chat_id) === bot.upgraded)
    return refuse(response, 400, "Bad Request: group chat was upgraded to a supergroup chat", {
      migrate_to_chat_id: -1009
    })
  if (text?.length > 4096) return refuse(response, 400, "Bad Request: message is too long")
  if (text?.trim() === "") return refuse(response, 400, "Bad Request: message text is empty")
  if (photo && !/^(.PNG|\xff\xd8|RIFF)/s.test(photo.bytes.toString("latin1", 0, 4))) {
    return refuse(response, 400, "Bad Request: IMAGE_PROCESS_FAILED")
  }
  const [id, chat, thread] = [bot.nextId(), String(chat_id), message_thread_id?.toString()]
  const file = (photo ?? document) && { ...(photo ?? document), isPhoto: photo !== undefined }
  bot.sent.push({ id, chat, thread, text: text?.trim() ?? "", buttons: buttonsIn(reply_markup), file, raw })
  return json(response, 200, { ok: true, result: { message_id: id, date: 1, ...placeOf(chat, thread) } })
}

/** Without a text, it deletes. */
const change = (bot, raw, response) => {
  const at = bot.sent.findIndex(({ id }) => id === raw.message_id)
  if (at === -1) return refuse(response, 400, "Bad Request: message to edit not found")
  if (JSON.stringify([raw.text, raw.entities]) === JSON.stringify([bot.sent[at].raw.text, bot.sent[at].raw.entities]))
    return refuse(response, 400, "Bad Request: message is not modified")
  if (raw.text === undefined) bot.sent.splice(at, 1)
  else Object.assign(bot.sent[at], { text: raw.text.trim(), raw })
  return json(response, 200, { ok: true, result: true })
}

const methods = {
  getMe: (bot) => bot.me,
  getFile: (bot, { file_id }) => ({ file_id, file_path: bot.files.get(file_id).path ?? `documents/${file_id}` }),
  sendChatAction: (bot, { chat_id }) => bot.typing.push(String(chat_id)) > 0,
  answerCallbackQuery: (bot, { callback_query_id }) => bot.acknowledged.push(callback_query_id) > 0,
  editMessageReplyMarkup: (bot, { message_id, reply_markup }) => {
    bot.sent.find(({ id }) => id === message_id).buttons = buttonsIn(reply_markup)
    return true
  }
}

/** Only a token that was given to `bot` is accepted. */
export const startTelegram = async () => {
  const bots = new Map()
  const server = await startServer((request, body, response) => {
    const [, isFile, token, method] = /^(\/file)?\/bot([^/]+)\/(.+)$/.exec(request.url) ?? []
    const bot = bots.get(token)
    if (bot === undefined || bot.isRevoked) return refuse(response, 401, "Unauthorized")
    if (isFile) {
      bot.downloads.push(method)
      return serveFile(response, bot.files.get(method.replace("documents/", "")))
    }
    const parameters = parametersOf(request, body)
    if (method === "getUpdates") return getUpdates(bot, parameters, response)
    if (/^send(Message|Photo|Document)$/.test(method)) return post(bot, parameters, response)
    if (/^(editMessageText|deleteMessage)$/.test(method)) return change(bot, parameters, response)
    if (!(method in methods)) return refuse(response, 404, "Not Found")
    return json(response, 200, { ok: true, result: methods[method](bot, parameters) })
  })
  const baseUrl = `${server.url}/bot`
  const bot = (token = "1:telegram-secret") =>
    bots.get(token) ?? bots.set(token, makeBot(token, bots.size + 1, baseUrl)).get(token)
  return Object.assign(server, { baseUrl, bot })
}
