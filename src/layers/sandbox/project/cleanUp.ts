/** Runs in a process of its own, after `hermes` was killed or has left a container running. */
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { withLock } from "../../os/lock.js"
import { pause } from "../../os/within.js"
import { finishWork } from "./finish.js"
import type { Container, Hold } from "./holds.js"
import { dropHold, readHold, sharesContainer } from "./holds.js"

type Request = (container: { kill(): Promise<unknown>; inspect(): Promise<unknown> }) => Promise<unknown>

/** Gives nothing if the container or its engine has gone. */
const ask = ({ engine, name }: Container, request: Request): Effect.Effect<unknown> =>
  Effect.promise(() => import("../docker/engine.js")).pipe(
    Effect.flatMap(({ connectEngine }) => connectEngine(engine)),
    Effect.flatMap(({ call }) => call((docker) => request(docker.getContainer(name)))),
    Effect.orElseSucceed(() => undefined)
  )

const isRunning = (container: Container): Effect.Effect<boolean> =>
  Effect.map(
    ask(container, (each) => each.inspect()),
    (found) => (found as { readonly State?: { readonly Running?: boolean } } | undefined)?.State?.Running === true
  )

const lookMillis = 1000

/** False means that the container still needs the mount points. */
const tryDrop = (hold: Hold): Effect.Effect<boolean> =>
  Effect.gen(function* () {
    const container = hold.container !== undefined && !sharesContainer(hold) ? hold.container : undefined
    if (container !== undefined && hold.work === undefined && (yield* isRunning(container))) return false
    if (container !== undefined) yield* ask(container, (each) => each.kill())
    yield* finishWork(hold)
    dropHold(hold)
    return true
  })

/** `path` is the hold's file. */
export const cleanUp = (path: string): Promise<void> =>
  Effect.gen(function* () {
    for (let hold = readHold(path); hold !== undefined; hold = readHold(path)) {
      const waits = hold.work === undefined && hold.container !== undefined && (yield* isRunning(hold.container))
      if (!waits && (yield* withLock(`${dirname(path)}/all`, tryDrop(hold)))) return
      yield* pause(lookMillis)
    }
  }).pipe(Effect.ignore, Effect.runPromise)
