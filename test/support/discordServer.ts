/** A stand-in for Discord's REST API and gateway. It is used like `startTelegram`. Chat 7 is direct, as any user's id is. */
import { WebSocketServer } from "ws"
import { botState, json, partsOf, serveFile, sizeOf, startServer } from "./botServer.js"

export const guild = "500"

const person = (id) => ({ id: String(id), username: `user${id}` })

const makeBot = (token, number, url) => {
  let serial = 0
  const bot = {
    ...botState(),
    token,
    me: { id: String(9000 + number), username: `hermes${number}`, bot: true },
    config: `platforms:\n  discord:\n    token: "${token}"\n    base_url: ${url}/api\n`,
    files: new Map(),
    /** Each thread's channel. */
    parents: new Map(),
    /** Every Identify and Resume. */
    greetings: [],
    /** Those of the current session, which a Resume repeats. */
    events: [],
    socket: undefined,
    session: undefined,
    /** The last event that each heartbeat acknowledged. */
    heartbeats: [],
    /** The close code that answers an Identify, if one does. */
    refusal: undefined,
    maxUpload: 10 * 2 ** 20,
    nextId: () => String((BigInt(Date.now() - 1_420_070_400_000) << 22n) + BigInt(++serial)),
    push: (t, d) => {
      bot.events.push(JSON.stringify({ op: 0, s: bot.events.length + 1, t, d }))
      bot.socket?.send(bot.events.at(-1))
    },
    write: ({ user = "7", chat = user, text = "", files = [], isMention = false, isBot = false, more }) => {
      const attachments = files.map((file) => {
        const id = bot.nextId()
        bot.files.set(id, file)
        return { id, filename: file.name, size: sizeOf(file), url: file.url ?? `${url}/attachments/${id}` }
      })
      bot.push("MESSAGE_CREATE", {
        id: bot.nextId(),
        type: 0,
        channel_id: String(chat),
        guild_id: chat === user ? undefined : guild,
        author: { ...person(user), bot: isBot },
        content: isMention ? `<@${bot.me.id}> ${text}` : text,
        mentions: isMention ? [bot.me] : [],
        attachments,
        ...more
      })
    },
    press: ({ chat, raw }, value, { user = "7" } = {}) => {
      const { custom_id } = raw.components.flatMap((row) => row.components).find((each) => valueIn(each) === value)
      const who = chat === user ? { user: person(user) } : { guild_id: guild, member: { user: person(user) } }
      const place = { channel_id: chat, channel: channelOf(bot, chat) }
      bot.push("INTERACTION_CREATE", { id: bot.nextId(), token: "t", type: 3, ...place, ...who, data: { custom_id } })
    }
  }
  return bot
}

const channelOf = ({ parents }, id) => ({ id, type: parents.has(id) ? 11 : 0, parent_id: parents.get(id) ?? "1" })

const valueIn = ({ custom_id }) => custom_id.slice(custom_id.indexOf(":") + 1)

const buttonsIn = ({ components = [] }) =>
  components.flatMap((row) => row.components).map((button) => ({ label: button.label, value: valueIn(button) }))

const post = (bot, chat, request, body, response) => {
  const parts = request.headers["content-type"].startsWith("multipart/") ? partsOf(request, body) : undefined
  const [raw, file] = [JSON.parse(parts?.payload_json.bytes ?? body), parts?.["files[0]"]]
  if (bot.throttles.length > 0) {
    const retry_after = bot.throttles.shift()
    return json(response, 429, { message: "You are being rate limited.", retry_after }, { "retry-after": retry_after })
  }
  if (file?.bytes.length > bot.maxUpload)
    return json(response, 413, { code: 40005, message: "Request entity too large" })
  const isLong = raw.components?.some((row) => row.components.some(({ custom_id }) => custom_id.length > 100))
  if (isLong || raw.content?.length > 2000) return json(response, 400, { code: 50035, message: "Invalid Form Body" })
  bot.sent.push({ id: bot.nextId(), chat, text: raw.content?.trim() ?? "", buttons: buttonsIn(raw), file, raw })
  return json(response, 200, { id: bot.sent.at(-1).id })
}

const greet = (bots, url, socket, { op, d }) => {
  if (op === 1) {
    for (const each of bots.values()) if (each.socket === socket) each.heartbeats.push(d)
    return socket.send(JSON.stringify({ op: 11 }))
  }
  const bot = bots.get(d.token)
  if (bot === undefined || bot.isRevoked) return socket.close(4004)
  bot.greetings.push({ kind: op === 2 ? "identify" : "resume", ...d })
  if (bot.refusal !== undefined) return socket.close(bot.refusal)
  if (op === 6 && d.session_id !== bot.session) return socket.send(JSON.stringify({ op: 9, d: false }))
  bot.socket = socket
  if (op === 2) {
    bot.events = []
    bot.session = bot.nextId()
    return bot.push("READY", { user: bot.me, session_id: bot.session, resume_gateway_url: url, guilds: [] })
  }
  for (const event of bot.events.slice(d.seq)) socket.send(event)
  return bot.push("RESUMED", {})
}

export const startDiscord = async () => {
  const bots = new Map()
  const server = await startServer((request, body, response) => {
    const { method, headers } = request
    const [kind, id, part, message] = request.url.replace(/^(\/api\/v10)?\//, "").split("/")
    for (const bot of bots.values()) {
      if (kind === "attachments" && bot.files.has(id)) {
        bot.downloads.push(headers)
        return serveFile(response, bot.files.get(id))
      }
      if (kind === "interactions" && bot.events.some((event) => event.includes(id))) {
        bot.acknowledged.push(JSON.parse(body))
        return response.writeHead(204).end()
      }
    }
    const bot = bots.get(headers.authorization?.replace("Bot ", ""))
    if (bot === undefined || bot.isRevoked) return json(response, 401, { code: 0, message: "401: Unauthorized" })
    if (kind === "users") return json(response, 200, bot.me)
    if (kind === "gateway") {
      const session_start_limit = { total: 1000, remaining: 1000, reset_after: 0, max_concurrency: 1 }
      return json(response, 200, { url: server.gatewayUrl, shards: 1, session_start_limit })
    }
    if (part === undefined) return json(response, 200, channelOf(bot, id))
    if (part === "typing") return bot.typing.push(id) && response.writeHead(204).end()
    if (method === "POST") return post(bot, id, request, body, response)
    const at = bot.sent.findIndex((each) => each.id === message)
    if (at === -1) return json(response, 404, { code: 10008, message: "Unknown Message" })
    if (method === "DELETE") return bot.sent.splice(at, 1) && response.writeHead(204).end()
    const raw = { ...bot.sent[at].raw, ...JSON.parse(body) }
    Object.assign(bot.sent[at], { text: raw.content.trim(), buttons: buttonsIn(raw), raw })
    return json(response, 200, { id: message })
  })
  const gatewayUrl = server.url.replace("http", "ws")
  new WebSocketServer({ server: server.http }).on("connection", (socket) => {
    socket.on("error", () => {}).on("message", (data) => greet(bots, gatewayUrl, socket, JSON.parse(data)))
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: 41_250 } }))
  })
  const bot = (token = "discord-secret") =>
    bots.get(token) ?? bots.set(token, makeBot(token, bots.size + 1, server.url)).get(token)
  return Object.assign(server, { baseUrl: `${server.url}/api`, gatewayUrl, bot })
}
