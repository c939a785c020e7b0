/** Opens an adapter on its stand-in, with everything released when the test ends. */
import { Socket } from "node:net"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import { expect, onTestFinished, vi } from "vitest"
import { adapters } from "../../src/layers/gateway/adapters.js"
import { Launch } from "../../src/services/Launch.js"
import { Notices } from "../../src/services/Notices.js"
import { resolveFrom } from "./resolution.js"
import { eventually } from "./world.js"

export const run = Effect.runPromise

export const failureOf = (effect) => run(Effect.flip(effect))

/** What came, after the inbox's JSON. Each file has a `download` for the test's convenience. */
export const asStored = (item, connection) => {
  if (item.files === undefined) return item
  const fetchable = (file) => ({
    name: file.name,
    download: (most) => connection.download(JSON.parse(JSON.stringify(file)), most)
  })
  return { ...item, files: item.files.map(fetchable) }
}

export const specFrom = (platform, files) => adapters.get(platform).specOf(resolveFrom(files).resolution)

/** Stops any connection but to the stand-in before it starts, and fails the test for it. */
const confine = (port) => {
  const { connect } = Socket.prototype
  const strays = []
  const spy = vi.spyOn(Socket.prototype, "connect").mockImplementation(function (...parameters) {
    const options = parameters.flat()[0]
    // Our own dialler gives this name, and supplies the addresses itself.
    if (Number(options.port) === port && ["127.0.0.1", "addresses.invalid"].includes(options.host)) {
      return connect.apply(this, parameters)
    }
    strays.push(`${options.host}:${options.port}`)
    throw new Error("not the stand-in")
  })
  return () => {
    spy.mockRestore()
    expect(strays).toEqual([])
  }
}

export const openBot = async (platform, start, moreConfig = "", { env, directory = "/nowhere" } = {}) => {
  const server = await start()
  const bot = server.bot()
  const release = confine(Number(new URL(server.url).port))
  const scope = Effect.runSync(Scope.make())
  const close = () => run(Scope.close(scope, Exit.void))
  onTestFinished(async () => {
    await close()
    await server.stop()
    release()
  })
  const spec = Either.getOrThrow(specFrom(platform, { config: bot.config + moreConfig, env: env?.(server) }))
  expect(
    JSON.stringify(spec)
      .match(/\w+:\/\/[^/"]+/g)
      .filter((origin) => origin.replace(/\w+:\w+@/, "") !== server.url)
  ).toEqual([])
  const notices = []
  const open = () =>
    adapters
      .get(platform)
      .open(spec, { profile: { name: "default", directory }, prefix: "", installs: "off" })
      .pipe(
        Effect.provideService(Launch, { host: { root: "/nowhere" } }),
        Effect.provideService(Notices, { inform: (text) => Effect.sync(() => notices.push(text)) }),
        Scope.extend(scope),
        run
      )
  const connection = await open()

  /** `hasRoom` is the gateway's answer to each item. */
  const listen = (hasRoom = () => true, on = connection) => {
    const [received, refused, names] = [[], [], []]
    const receive = (item) =>
      Effect.sync(() => {
        const isTaken = hasRoom(item)
        ;(isTaken ? received : refused).push(asStored(item, on))
        return isTaken
      })
    const connected = (name) => Effect.sync(() => void names.push(name))
    const warn = (text) => Effect.sync(() => void notices.push(text))
    const fiber = Effect.runSync(Effect.forkIn(on.listen({ receive, connected, warn }), scope))
    return {
      received,
      refused,
      names,
      failure: () => failureOf(Fiber.join(fiber)),
      stop: () => run(Fiber.interrupt(fiber)),
      /** Waits for this many items. */
      first: (count) => eventually(() => received.length >= count).then(() => received)
    }
  }
  const listening = async (...parameters) => {
    const listener = listen(...parameters)
    await eventually(() => listener.names.length > 0)
    return listener
  }
  return { server, bot, connection, notices, open, listen, listening, close }
}
