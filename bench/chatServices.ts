/** Telegram and a model on one loopback port, as small as a load test can have them. */
import { once } from "node:events"
import type { ServerResponse } from "node:http"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"

export interface ModelCall {
  readonly key: string
  readonly body: string
}

export type Input = string | { readonly button: string }

export interface ChatServices {
  readonly url: string
  readonly polling: () => number
  /** Sends a user's message or presses a button, if given, and gives the next request that the bot makes in that chat. */
  readonly say: (token: string, user: number, input?: Input) => Promise<string>
  readonly close: () => void
}

interface Bot {
  updates: Array<{ readonly update_id: number; readonly message?: unknown; readonly callback_query?: unknown }>
  poll?: ServerResponse | undefined
}

interface Mailbox {
  readonly unread: Array<string>
  reader?: ((sent: string) => void) | undefined
}

const reply = (response: ServerResponse, result: unknown): void =>
  void response.setHeader("content-type", "application/json").end(JSON.stringify({ ok: true, result }))

/** One word of a reply, with the fields that OpenAI sends around it. */
const deltaEvent: string = JSON.stringify({
  ...{ id: "chatcmpl-0123456789abcdefghijklmnopqrs", object: "chat.completion.chunk", created: 1, model: "bench" },
  choices: [{ index: 0, delta: { content: "word " }, logprobs: null, finish_reason: null }]
})

/** It calls the tools that the user's message lists as JSON, then says what follows `say:`, or else `done`. To `burst:N` it sends N deltas at once. */
const complete = (body: string): string => {
  const messages: Array<{ readonly role: string; readonly content: unknown }> = JSON.parse(body).messages
  const at = messages.findLastIndex(({ role }) => role === "user")
  const { content } = messages[at] ?? {}
  const words = typeof content === "string" ? content : ((content as Array<{ text: string }>)[0]?.text ?? "")
  if (words.startsWith("burst:")) return `${`data: ${deltaEvent}\n\n`.repeat(Number(words.slice(6)))}data: [DONE]\n\n`
  const [, list = "[]", said = "done"] = /^(\[.*\])?(?:\s*say:(.*))?/s.exec(words) ?? []
  const calls: Array<[string, unknown]> = at === messages.length - 1 ? JSON.parse(list) : []
  const tool_calls = calls.map(([name, input], index) => ({
    index,
    id: `call_${messages.length}_${index}`,
    function: { name, arguments: JSON.stringify(input) }
  }))
  const choice =
    calls.length > 0
      ? { delta: { tool_calls }, finish_reason: "tool_calls" }
      : { delta: { content: said }, finish_reason: "stop" }
  return `data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`
}

export const startChatServices = async (onModelCall: (call: ModelCall) => void): Promise<ChatServices> => {
  const bots = new Map<string, Bot>()
  const mailboxes = new Map<string, Mailbox>()
  const botOf = (token: string): Bot => bots.get(token) ?? (bots.set(token, { updates: [] }).get(token) as Bot)
  const mailboxOf = (key: string): Mailbox =>
    mailboxes.get(key) ?? (mailboxes.set(key, { unread: [] }).get(key) as Mailbox)
  let serial = 0
  const flush = (bot: Bot): void => {
    if (bot.poll === undefined || bot.updates.length === 0) return
    reply(bot.poll, bot.updates.slice(0, 100))
    bot.poll = undefined
  }
  const handle = (path: string, key: string, body: string, response: ServerResponse): unknown => {
    const [, token, method] = /^\/bot([^/]+)\/(\w+)$/.exec(path) ?? []
    if (token === undefined) {
      onModelCall({ key, body })
      return void response.setHeader("content-type", "text/event-stream").end(complete(body))
    }
    if (method === "getUpdates") {
      const [bot, { offset = 0, timeout = 0 }] = [botOf(token), JSON.parse(body || "{}")]
      bot.updates = bot.updates.filter(({ update_id }) => update_id >= offset)
      if (timeout === 0) return reply(response, bot.updates.slice(0, 100))
      bot.poll = response
      const timer = setTimeout(() => bot.poll === response && reply(response, []), timeout * 1000)
      response.once("close", () => {
        clearTimeout(timer)
        if (bot.poll === response) bot.poll = undefined
      })
      return flush(bot)
    }
    if (method === "sendMessage" || method === "sendDocument") {
      const mailbox = mailboxOf(`${token} ${/chat_id"\W+(\d+)/.exec(body)?.[1]}`)
      if (mailbox.reader === undefined) mailbox.unread.push(body)
      mailbox.reader?.(body)
      mailbox.reader = undefined
    }
    return reply(
      response,
      method === "getMe" ? { id: 1, is_bot: true, username: "bench_bot" } : { message_id: ++serial }
    )
  }
  const server = createServer((request, response) => {
    text(request).then(
      (body) => handle(request.url ?? "", request.headers.authorization ?? "", body, response),
      () => {}
    )
  })
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening")
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    polling: () => [...bots.values()].filter(({ poll }) => poll !== undefined).length,
    close: () => server.close().closeAllConnections(),
    say: (token, user, input) => {
      const mailbox = mailboxOf(`${token} ${user}`)
      const [from, chat] = [
        { id: user, is_bot: false, first_name: "User" },
        { id: user, type: "private" }
      ]
      const message = { message_id: ++serial, date: Math.floor(Date.now() / 1000), from, chat }
      const { updates } = botOf(token)
      if (typeof input === "string") updates.push({ update_id: serial, message: { ...message, text: input } })
      else if (input !== undefined)
        updates.push({ update_id: serial, callback_query: { id: `${serial}`, from, message, data: input.button } })
      flush(botOf(token))
      const unread = mailbox.unread.shift()
      return unread === undefined
        ? new Promise((reader) => Object.assign(mailbox, { reader }))
        : Promise.resolve(unread)
    }
  }
}
