/** A stand-in for Slack's Web API and Socket Mode. It is used like `startTelegram`. User 7's direct chat is D7. */
import { WebSocketServer } from "ws"
import { botState, json, serveFile, sizeOf, startServer } from "./botServer.js"

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")

const makeBot = (token, number, url) => {
  let serial = 0
  const appToken = `xapp-${token}`
  const bot = {
    ...botState(),
    token,
    appToken,
    me: `UBOT${number}`,
    config: `platforms:\n  slack:\n    token: ${token}\n    app_token: ${appToken}\n    base_url: ${url}/api\n`,
    files: new Map(),
    /** The envelopes that are not acknowledged yet, which each new socket gets again. */
    pending: new Map(),
    socket: undefined,
    isAppRevoked: false,
    nextId: () => `1800000000.${String(++serial).padStart(6, "0")}`,
    push: (type, payload) => {
      const envelope = { envelope_id: bot.nextId(), type, payload }
      bot.pending.set(envelope.envelope_id, envelope)
      bot.socket?.send(JSON.stringify(envelope))
    },
    write: ({ user = "7", chat = `D${user}`, thread, text = "", files = [], isMention, isBot, more }) => {
      const described = files.map((file) => {
        const id = bot.nextId()
        bot.files.set(id, file)
        return { id, name: file.name, size: sizeOf(file), url_private_download: file.url ?? `${url}/files/${id}` }
      })
      const event = {
        type: "message",
        ...(files.length > 0 ? { subtype: "file_share", files: described } : {}),
        channel: chat,
        user,
        bot_id: isBot ? "B1" : undefined,
        ts: bot.nextId(),
        thread_ts: thread,
        text: (isMention ? `<@${bot.me}> ` : "") + escaped(text),
        ...more
      }
      bot.push("events_api", { type: "event_callback", team_id: "T1", event })
    },
    press: ({ id, chat, thread }, value, { user = "7" } = {}) =>
      bot.push("interactive", {
        type: "block_actions",
        team: { id: "T1" },
        user: { id: user, username: `user${user}` },
        channel: { id: chat },
        message: { ts: id, thread_ts: thread },
        actions: [{ type: "button", value }]
      })
  }
  return bot
}

/** `text` is what a reader sees. */
const contentOf = (raw) => {
  const [body, actions] = JSON.parse(raw.blocks ?? "[]")
  const plain = raw.text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&")
  return {
    text: body?.elements.flatMap(({ elements }) => elements.map(({ text, url }) => text ?? url)).join("") ?? plain,
    buttons: actions?.elements.map(({ text, value }) => ({ label: text.text, value })) ?? []
  }
}

const methods = {
  "auth.test": (bot) => ({ user_id: bot.me, user: "hermes", team: "Team", team_id: "T1" }),
  "apps.connections.open": (bot, _, __, gatewayUrl) => ({ url: `${gatewayUrl}/${bot.token}` }),
  "chat.postMessage": (bot, raw) => {
    if (raw.text.length > 4000) return { ok: false, error: "msg_too_long" }
    if (!/^[CDG]/.test(raw.channel)) return { ok: false, error: "channel_not_found" }
    bot.sent.push({ id: bot.nextId(), chat: raw.channel, thread: raw.thread_ts, ...contentOf(raw), raw })
    return { channel: raw.channel, ts: bot.sent.at(-1).id }
  },
  "chat.update": (bot, raw) => {
    const message = bot.sent.find(({ id }) => id === raw.ts)
    if (message === undefined) return { ok: false, error: "message_not_found" }
    return { ts: Object.assign(message, contentOf(raw)).id }
  },
  "chat.delete": (bot, { ts }) => {
    bot.sent = bot.sent.filter(({ id }) => id !== ts)
    return { ts }
  },
  "files.getUploadURLExternal": (bot, { filename }, url) => {
    const id = bot.nextId()
    bot.files.set(id, { name: filename })
    return { file_id: id, upload_url: `${url}/upload/${id}` }
  },
  "files.completeUploadExternal": (bot, raw) => {
    const [{ id }] = JSON.parse(raw.files)
    const file = bot.files.get(id)
    bot.sent.push({ id, chat: raw.channel_id, thread: raw.thread_ts, text: "", buttons: [], file, raw })
    return {}
  }
}

export const startSlack = async () => {
  const bots = new Map()
  const server = await startServer((request, body, response) => {
    const [, kind, name] = request.url.split("/")
    const token = request.headers.authorization?.replace("Bearer ", "")
    const isForApp = name === "apps.connections.open"
    const bot = [...bots.values()].find((each) =>
      kind === "upload" ? each.files.has(name) : token === (isForApp ? each.appToken : each.token)
    )
    if (bot === undefined || (isForApp ? bot.isAppRevoked : bot.isRevoked)) {
      return json(response, 200, { ok: false, error: "invalid_auth" })
    }
    if (kind === "upload") return Object.assign(bot.files.get(name), { bytes: body, token }) && response.end("OK")
    if (kind === "files") return bot.downloads.push(name) && serveFile(response, bot.files.get(name))
    if (name === "chat.postMessage" && bot.throttles.length > 0) {
      return json(response, 429, { ok: false, error: "ratelimited" }, { "retry-after": bot.throttles.shift() })
    }
    const raw = Object.fromEntries(new URLSearchParams(body.toString()))
    return json(response, 200, { ok: true, ...methods[name](bot, raw, server.url, server.gatewayUrl) })
  })
  new WebSocketServer({ server: server.http }).on("connection", (socket, request) => {
    const bot = bots.get(request.url.slice(1))
    bot.socket = socket.on("error", () => {})
    socket.on("message", (data) => {
      const { envelope_id } = JSON.parse(data)
      if (bot.pending.get(envelope_id)?.type === "interactive") bot.acknowledged.push(envelope_id)
      bot.pending.delete(envelope_id)
    })
    for (const frame of [{ type: "hello" }, ...bot.pending.values()]) socket.send(JSON.stringify(frame))
  })
  const bot = (token = "xoxb-secret") =>
    bots.get(token) ?? bots.set(token, makeBot(token, bots.size + 1, server.url)).get(token)
  return Object.assign(server, { baseUrl: `${server.url}/api`, gatewayUrl: server.url.replace("http", "ws"), bot })
}
