/**
 * Each profile's handlers run on a thread of their own. So their `process.env` is that profile's, and one that throws
 * late, exits or loops takes no other profile down. It is no sandbox: the thread has all of the gateway's rights.
 */
import { pathToFileURL } from "node:url"
import { Worker } from "node:worker_threads"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import { mapTexts } from "../../domain/agent/Message.js"
import type { Resolution } from "../../domain/config/resolve.js"
import type { GatewayHook } from "../../domain/gateway/GatewayHook.js"
import { wants } from "../../domain/gateway/GatewayHook.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { GatewayHooks } from "../../services/gateway/GatewayHooks.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import { messageOf } from "../os/systemError.js"
import { pause } from "../os/within.js"
import { findHooks, hooksSignature } from "./findHooks.js"

const handlerSeconds = 30
const mostWaiting = 1000

/** Answers each call with its fault, or with `null`. */
const threadScript = `
const { parentPort } = require("node:worker_threads")
let last = Promise.resolve()
parentPort.on("message", ({ url, event, context }) => {
  last = last.then(async () => {
    let timer
    const late = new Promise((_, fail) => { timer = setTimeout(fail, ${handlerSeconds * 1000}, new Error("it took over ${handlerSeconds} s")) })
    const call = async () => {
      const loaded = await import(url)
      const handle = loaded.handle ?? loaded.default?.handle ?? loaded.default
      if (typeof handle !== "function") throw new Error("it exports no function named handle")
      await handle(event, context)
    }
    const fault = await Promise.race([call(), late]).then(() => null, (error) => url + " failed on " + event + ": " + (error?.message ?? error))
    clearTimeout(timer)
    parentPort.postMessage(fault)
  })
})`

interface Thread {
  readonly worker: Worker
  waiting: number
}

interface Loaded {
  readonly signature: string
  readonly resolution: Resolution
  readonly hooks: ReadonlyArray<GatewayHook>
  thread?: Thread | undefined
}

const environmentOf = ({ variables }: Resolution, directory: string): Record<string, string> => ({
  ...Object.fromEntries(Array.from(variables, ([name, { value }]) => [name, Redacted.value(value)])),
  HERMES_HOME: directory
})

/** Its handlers get two seconds for what still waits. */
const retire = (thread: Thread | undefined): Effect.Effect<void> =>
  Effect.gen(function* () {
    if (thread === undefined) return
    for (let tries = 0; tries < 100 && thread.waiting > 0; tries++) yield* pause(20)
    void thread.worker.removeAllListeners("exit").terminate()
  })

export const layer: Layer.Layer<GatewayHooks, never, GatewayLog> = Layer.scoped(
  GatewayHooks,
  Effect.gen(function* () {
    const log = yield* GatewayLog
    const fork = yield* FiberSet.makeRuntime()
    const profiles = new Map<string, Loaded>()
    yield* Effect.addFinalizer(() =>
      Effect.forEach(profiles.values(), ({ thread }) => retire(thread), { concurrency: "unbounded" })
    )

    const load = (config: ProfileConfig["Type"]): Effect.Effect<Loaded | undefined, never, ProfileConfig> =>
      Effect.gen(function* () {
        const { directory } = config.profile
        const resolution = yield* config.resolution
        const before = profiles.get(directory)
        const signature = hooksSignature(directory)
        if (signature === "" && before === undefined) return undefined
        if (before?.signature === signature && before.resolution === resolution) return before
        const { hooks, faults } = findHooks(directory)
        // A handler has the gateway's rights, so none runs while the policy cannot be read.
        const loaded = { signature, resolution, hooks: resolution.problems.length === 0 ? hooks : [] }
        profiles.set(directory, loaded)
        fork(Effect.uninterruptible(retire(before?.thread)))
        if (before?.signature !== signature) yield* Effect.forEach(faults, log.warn)
        return loaded
      })

    const start = (config: ProfileConfig["Type"], loaded: Loaded): Thread => {
      const warn = (text: string): void => void fork(Effect.provideService(log.warn(text), ProfileConfig, config))
      const env = environmentOf(loaded.resolution, config.profile.directory)
      const thread = { worker: new Worker(threadScript, { eval: true, env, execArgv: [] }), waiting: 0 }
      thread.worker
        .on("message", (fault: string | null) => {
          thread.waiting--
          if (fault !== null) warn(`The gateway hook ${fault}`)
        })
        .on("error", (error) => warn(`A gateway hook crashed: ${messageOf(error)}`))
        .on("exit", () => {
          loaded.thread = undefined
        })
      return thread
    }

    return {
      emit: (event, context) =>
        Effect.gen(function* () {
          const config = yield* ProfileConfig
          const loaded = yield* load(config)
          if (loaded === undefined) return
          for (const { module } of loaded.hooks.filter((hook) => wants(hook, event))) {
            loaded.thread ??= start(config, loaded)
            if (loaded.thread.waiting >= mostWaiting)
              return yield* log.warn(`The hooks are stuck, so ${event} was dropped.`)
            loaded.thread.waiting++
            const told = mapTexts({ ...context, profile: config.profile.name }, loaded.resolution.redact)
            loaded.thread.worker.postMessage({ url: pathToFileURL(module).href, event, context: told })
          }
        }).pipe(Effect.catchAllDefect((defect) => log.warn(`The gateway hooks cannot run: ${messageOf(defect)}`)))
    }
  })
)
