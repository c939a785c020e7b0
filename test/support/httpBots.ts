import { createHmac } from "node:crypto"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import { onTestFinished } from "vitest"
import { adapters } from "../../src/layers/gateway/adapters.js"
import * as ListenersNode from "../../src/layers/gateway/ListenersNode.js"
import { latch } from "../../src/layers/os/latch.js"
import { ProfileConfig } from "../../src/services/config/ProfileConfig.js"
import { Listeners } from "../../src/services/gateway/Listeners.js"
import { Notices } from "../../src/services/Notices.js"
import { asStored } from "./bots.js"

export const hmacHex = (secret, text) => createHmac("sha256", secret).update(text).digest("hex")

/** Starts the bots of a world that listen on HTTP, on shared servers. `room.isFree` is what each `receive` answers. */
export const httpBots = (world) => {
  const { run, runtime } = world.library()
  const listeners = Effect.runSync(Effect.provide(Listeners, ListenersNode.layer))
  return async (platform, name = "default") => {
    const [received, notices, room, url] = [[], [], { isFree: true }, latch()]
    const say = (text) => Effect.sync(() => void notices.push(text))
    const { profile, resolution } = await run(ProfileConfig, { profile: name })
    const adapter = adapters.get(platform)
    const spec = Either.getOrThrowWith(adapter.specOf(await run(resolution)), (text) => new Error(text))
    const site = { profile, prefix: name === "default" ? "" : `/p/${name}`, installs: "off" }
    const scope = Effect.runSync(Scope.make())
    onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
    const connection = await runtime.runPromise(
      Effect.provideService(Scope.extend(adapter.open(JSON.parse(JSON.stringify(spec)), site), scope), Notices, {
        warn: say,
        inform: say
      })
    )
    const receiver = {
      receive: (inbound) => Effect.sync(() => room.isFree && received.push(asStored(inbound, connection)) > 0),
      connected: (as) => Effect.sync(() => url.open(as))
    }
    const fiber = runtime.runFork(Effect.provideService(connection.listen(receiver), Listeners, listeners))
    onTestFinished(async () => void (await Effect.runPromise(Fiber.interrupt(fiber))))
    const failure = Effect.runPromise(Effect.flip(Fiber.join(fiber))).then((error) => Promise.reject(error))
    return { url: await Promise.race([url.promise, failure]), connection, received, notices, room }
  }
}
