import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Fiber from "effect/Fiber"
import { onTestFinished } from "vitest"
import { PlatformFailed } from "../../src/domain/gateway/Platform.js"
import { layerOn } from "../../src/layers/gateway/Gateway.js"
import { layerOf } from "../../src/layers/gateway/PlatformsBuiltIn.js"
import { runGateway } from "../../src/programs/gateway/runGateway.js"
import { startModelServer, streamed } from "./modelServer.js"
import { eventually } from "./world.js"

/**
 * A model that does as it is told. `run: CMD` and `tool: NAME JSON` call a tool, a line each, and it then repeats the
 * results. `say: TEXT` says that. Anything else is echoed.
 */
export const startObedientModel = () =>
  startModelServer((request) => {
    const { messages } = request.body
    const at = messages.findLastIndex(({ role }) => role === "user")
    const text = [messages[at].content]
      .flat()
      .map((part) => part.text ?? part)
      .join("")
    const results = messages.slice(at + 1).filter(({ role }) => role === "tool")
    const calls = [...text.matchAll(/(?:run: (.*)|tool: (\w+) (.*))/g)].map(([, command, name, input]) =>
      command === undefined ? [name, input] : ["terminal", { command }]
    )
    if (results.length < calls.length) return streamed("", [calls[results.length]])(request)
    const said = /say: (.*)/s.exec(text)?.[1]
    return streamed(
      said ?? (calls.length > 0 ? `results: ${results.map(({ content }) => content).join(" ")}` : `echo: ${text}`)
    )(request)
  })

/** Ids are remembered across restarts, so they go on from one gateway to the next. */
let messages = 0

/** The gateway in this process, on recording bots. The adapters have tests of their own, with the real libraries. */
export const startGateway = async (world, { banner, drafts, ...options } = {}) => {
  const bots = new Map()
  const botOf = (token) => {
    if (!bots.has(token)) bots.set(token, { sent: [], opened: 0, faults: [], downloads: [] })
    return bots.get(token)
  }
  const adapterFor = (platform) => ({
    specOf: (resolution) =>
      Either.right(resolution.settings[platform === "webhook" ? "webhook.secret" : `${platform}.token`]),
    identityOf: (token) => token,
    open: (token) =>
      Effect.sync(() => {
        const bot = botOf(token)
        bot.opened++
        const record = (entry) =>
          Effect.suspend(() => bot.beforeSend?.(entry) ?? Effect.void).pipe(
            Effect.andThen(() => void bot.sent.push(entry))
          )
        return {
          listen: (receiver) =>
            Effect.suspend(() => {
              const fault = bot.faults.shift()
              if (fault !== undefined) return new PlatformFailed({ platform, ...fault })
              Object.assign(bot, { receiver, platform })
              return Effect.zipRight(receiver.connected("a bot"), Effect.never)
            }).pipe(Effect.ensuring(Effect.sync(() => delete bot.receiver))),
          download: ({ reference }) => Effect.sync(() => Buffer.from(bot.downloads.push(reference) && reference)),
          send: ({ chat }, text, { isMarkdown, replaces } = {}) => record({ chat, text, isMarkdown, replaces }),
          drafts,
          sendFile: ({ chat }, { name, bytes }) => record({ chat, name, text: Buffer.from(bytes).toString() }),
          ask: ({ chat }, text, buttons) => {
            const entry = { chat, text, buttons }
            return Effect.as(
              record(entry),
              Effect.sync(() => Object.assign(entry, { isWithdrawn: true }))
            )
          }
        }
      })
  })
  const platforms = layerOf(new Map(["telegram", "discord", "webhook"].map((name) => [name, adapterFor(name)])))
  const { runtime } = world.library(options)
  const [stopped, reloaded] = [Effect.unsafeMakeLatch(), Effect.unsafeMakeLatch()]
  const controls = { stop: stopped.await, reload: Effect.zipRight(reloaded.await, reloaded.close), banner }
  const fiber = runtime.runFork(Effect.provide(runGateway(controls), layerOn(platforms)))
  onTestFinished(() => Effect.runPromise(Effect.asVoid(Fiber.interrupt(fiber))))
  const done = () => Effect.runPromise(Effect.either(Fiber.join(fiber)))

  const deliver = async (token, inbound) => {
    await eventually(() => botOf(token).receiver !== undefined)
    return Effect.runPromise(botOf(token).receiver.receive(inbound(botOf(token).platform)))
  }

  /** A person who writes to the bot with this token: directly, unless `place` names a chat. */
  const person = (token, user, place = {}) => {
    const chat = place.chat ?? user
    const originOn = (platform) => ({
      platform,
      user,
      userName: `name-${user}`,
      isDirect: chat === user,
      ...place,
      chat
    })
    const inbox = () => botOf(token).sent.filter((entry) => entry.chat === chat)
    let read = inbox().length
    const next = async () => {
      await eventually(() => inbox().length > read)
      return inbox()[read++]
    }
    const write = (text, more) =>
      deliver(token, (platform) => ({
        ...{ kind: "message", id: String(++messages), origin: originOn(platform), text },
        ...{ isAddressed: true, sentAt: Date.now(), files: [], ...more }
      }))
    return {
      write,
      next,
      inbox,
      press: ({ value }) => deliver(token, (platform) => ({ kind: "press", origin: originOn(platform), value })),
      /** The text of the next thing that the bot says. */
      ask: async (text, more) => {
        await write(text, more)
        return (await next()).text
      }
    }
  }

  return {
    bot: botOf,
    person,
    deliver,
    done,
    /** Ends it with no drain, so that it leaves what a killed one does. */
    crash: () => Effect.runPromise(Fiber.interrupt(fiber)),
    reload: () => reloaded.unsafeOpen(),
    stop: () => {
      stopped.unsafeOpen()
      return done()
    },
    log: (folder = "hermes") =>
      world.exists(`${folder}/logs/gateway.log`) ? world.read(`${folder}/logs/gateway.log`) : "",
    status: () =>
      world.exists("hermes/gateway_state.json")
        ? JSON.parse(world.read("hermes/gateway_state.json")).hermes_policy
        : undefined
  }
}
