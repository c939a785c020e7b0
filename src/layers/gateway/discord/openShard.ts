/**
 * One connection to Discord's gateway. The library's own client is not used: it takes no proxy, acknowledges events
 * that are not stored yet, and cannot be stopped while it connects.
 */
import type { GatewayReceivePayload } from "discord.js"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import type * as Scope from "effect/Scope"
import type { Sockets } from "../bot/openSockets.js"
import type { GatewaySession } from "./GatewaySession.js"
import type { DiscordJs } from "./openRest.js"

export interface ShardOptions {
  readonly token: string
  /** Where a new session starts. */
  readonly url: string
  readonly sockets: Sockets
  readonly session: GatewaySession
  /** `settle` says that the event needs no second delivery. */
  readonly onDispatch: (type: string, data: unknown, settle: () => void) => void
}

export interface Shard {
  /** False if it ended first. */
  readonly ready: Effect.Effect<boolean>
  /** With a close code, an error, or `expired`. */
  readonly ended: Effect.Effect<unknown>
}

export const expired = "the session has expired"

const helloSeconds = 30

/** Closing its socket without a close frame leaves the session open to a Resume. */
export const openShard = (discord: DiscordJs, options: ShardOptions): Effect.Effect<Shard, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { token, sockets, session, onDispatch } = options
    const {
      GatewayOpcodes: Op,
      GatewayCloseCodes: Close,
      GatewayDispatchEvents: Event,
      GatewayIntentBits: Intent
    } = discord
    const [ready, ended] = [yield* Deferred.make<boolean>(), yield* Deferred.make<unknown>()]
    yield* Effect.addFinalizer(() => session.save)
    const fork = yield* FiberSet.makeRuntime<never, unknown, never>()
    let [isOver, isGreeted, isAcknowledged] = [false, false, true]

    const end = (cause: unknown): void => {
      if (isOver) return
      isOver = true
      const isLost = [expired, Close.NotAuthenticated, Close.InvalidSeq, Close.SessionTimedOut].some(
        (each) => each === cause
      )
      if (isLost) session.current = undefined
      else if (!isGreeted && session.current !== undefined) session.current.url = options.url
      Deferred.unsafeDone(ended, Effect.succeed(cause))
      Deferred.unsafeDone(ready, Effect.succeed(false))
    }
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        isOver = true
      })
    )

    const connect = (): void => {
      const address = Object.assign(new URL(session.current?.url ?? options.url), { search: "v=10&encoding=json" })
      const socket = sockets.open(address)
      const send = (op: number, d: unknown): void => socket.send(JSON.stringify({ op, d }))
      const beat = Effect.map(session.save, (sequence) => send(Op.Heartbeat, sequence))

      const keepAlive = (millis: number): Effect.Effect<void> =>
        Effect.gen(function* () {
          for (let wait = millis * Math.random(); !isOver; wait = millis) {
            yield* Effect.sleep(wait)
            if (!isAcknowledged) return end("no answer to a heartbeat")
            isAcknowledged = false
            yield* beat
          }
        })

      const greet = (millis: number): void => {
        if (isGreeted || !(millis > 0)) throw new Error("a malformed greeting")
        isGreeted = true
        fork(keepAlive(millis))
        const { current } = session
        const intents = Intent.Guilds | Intent.GuildMessages | Intent.DirectMessages | Intent.MessageContent
        const properties = { os: process.platform, browser: "hermes", device: "hermes" }
        if (current === undefined) send(Op.Identify, { token, intents, properties, shard: [0, 1] })
        else send(Op.Resume, { token, session_id: current.id, seq: current.received })
      }

      const take = (payload: GatewayReceivePayload): void => {
        if (payload.op === Op.Hello) greet(payload.d.heartbeat_interval)
        else if (payload.op === Op.HeartbeatAck) isAcknowledged = true
        else if (payload.op === Op.Heartbeat) fork(beat)
        else if (payload.op === Op.Reconnect) end("Discord asked for a new connection")
        else if (payload.op === Op.InvalidSession) end(payload.d ? "Discord asked for a new connection" : expired)
        else if (payload.op === Op.Dispatch) {
          const { t: type, s: sequence } = payload
          if (payload.t === Event.Ready) {
            const { session_id: id, resume_gateway_url: url } = payload.d
            session.current = { id, url, received: sequence, unstored: new Set() }
            fork(session.save)
          }
          if (type === Event.Ready || type === Event.Resumed) Deferred.unsafeDone(ready, Effect.succeed(true))
          const { current } = session
          if (current === undefined) return
          current.received = Math.max(current.received, sequence)
          current.unstored.add(sequence)
          onDispatch(type, payload.d, () => current.unstored.delete(sequence))
        }
      }

      socket.addEventListener("message", ({ data }) => {
        try {
          if (!isOver) take(JSON.parse(data))
        } catch {
          end("a malformed event")
        }
      })
      socket.addEventListener("close", ({ code }) => end(sockets.fault() ?? code))
    }

    yield* Effect.catchAll(Effect.try({ try: connect, catch: (error) => error }), (error) =>
      Effect.sync(() => end(error))
    )
    fork(
      Effect.delay(
        Effect.sync(() => isGreeted || end(`no answer in ${helloSeconds} s`)),
        helloSeconds * 1000
      )
    )
    return { ready: Deferred.await(ready), ended: Deferred.await(ended) }
  })
