/** The gateway's life: it claims its homes, follows their files, and drains when it is told to stop. */

import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type { WriteFailed } from "../../domain/config/errors.js"
import { GatewayRefused } from "../../domain/gateway/GatewayRefused.js"
import type { GatewayStatus } from "../../domain/gateway/GatewayStatus.js"
import type { Profile, ProfileNotFound } from "../../domain/host/Profile.js"
import { GatewayHomes } from "../../services/gateway/GatewayHomes.js"
import { GatewayHooks } from "../../services/gateway/GatewayHooks.js"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import type { Listeners } from "../../services/gateway/Listeners.js"
import type { Platforms } from "../../services/gateway/Platforms.js"
import { ReplyQueue } from "../../services/gateway/ReplyQueue.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { refuseIfMultiplexed, resolutionOf } from "../profile/servedProfiles.js"
import { runScheduler } from "../scheduler/runScheduler.js"
import { makeBots } from "./Bots.js"
import { makeConnections } from "./Connections.js"
import type { Remark } from "./dispatch.js"
import { sendRemark } from "./dispatch.js"
import { describeHolder, makeHeldProfiles } from "./HeldProfiles.js"
import { inProfile } from "./inProfile.js"
import { makeLiveSessions } from "./LiveSessions.js"
import { makeQuestions } from "./Questions.js"
import { makeQueues } from "./Queues.js"
import { makeRecovery } from "./Recovery.js"
import { makeReplies } from "./Replies.js"
import type { GatewayServices } from "./RoutedMessage.js"
import { makeServedApi } from "./ServedApi.js"
import type { QueuedTurn } from "./takeTurn.js"
import { reportCut, takeTurn } from "./takeTurn.js"
import { makeAccessWatch } from "./warnOfAccess.js"

export interface GatewayControls {
  readonly stop: Effect.Effect<void>
  /** Each time that this ends, the files are read at once, and bots that failed start again. */
  readonly reload: Effect.Effect<void>
  /** A warning for the operator. It is logged, and told once in the launch profile's first chat. */
  readonly banner?: string | undefined
}

export type GatewayNeeds = GatewayServices | GatewayHomes | Platforms | Listeners

const lookSeconds = 2

const claimHome = Effect.fnUntraced(function* (
  profile: Profile
): Effect.fn.Return<void, GatewayRefused | WriteFailed, GatewayNeeds | Scope.Scope> {
  const { name } = profile
  yield* refuseIfMultiplexed(name)
  const holder = yield* (yield* GatewayHomes).claim(profile)
  if (holder === undefined) return
  const reason = `${describeHolder(name, holder)} Stop it first, with \`hermes -p ${holder.launchProfile} gateway stop\`.`
  return yield* new GatewayRefused({ reason, isLasting: false })
})

/** The result is what `hermes gateway stop` or `restart` asked for. */
export const runGateway = ({
  stop,
  reload,
  banner
}: GatewayControls): Effect.Effect<"stop" | "restart", GatewayRefused | WriteFailed | ProfileNotFound, GatewayNeeds> =>
  Effect.gen(function* () {
    const { launchProfile, find } = yield* Profiles
    const [log, hooks, homes] = [yield* GatewayLog, yield* GatewayHooks, yield* GatewayHomes]
    const home = yield* find(launchProfile)
    const stopping = yield* Effect.forkScoped(stop)
    yield* claimHome(home)
    const heldProfiles = yield* makeHeldProfiles(launchProfile)
    const [questions, connections] = [makeQuestions(), makeConnections()]
    const replies = yield* makeReplies(connections, heldProfiles.has)
    const context = { questions, connections, replies, sessions: makeLiveSessions() }
    const turns = yield* makeQueues((turn: QueuedTurn) => takeTurn(context, turn))
    const remarks = yield* makeQueues((remark: Remark) => sendRemark(connections, remark))
    const banners = new Map(banner === undefined ? [] : [[launchProfile, banner]])
    const dispatcher = { ...context, turns, remarks, banners, serves: heldProfiles.has }
    const recovery = makeRecovery(dispatcher)
    const bots = yield* makeBots(dispatcher, recovery)
    const api = yield* makeServedApi(launchProfile)
    const watchAccess = makeAccessWatch()
    const inform = (text: string): Effect.Effect<void, never, GatewayServices> =>
      inProfile(launchProfile, log.inform(text))

    let published = ""
    const publish = (state: GatewayStatus["state"]): Effect.Effect<void, never, GatewayServices> =>
      Effect.suspend(() => {
        const status = {
          state,
          profiles: heldProfiles.names(),
          bots: [...bots.statuses(), ...api.statuses()],
          activeTurns: turns.busyCount()
        }
        if (JSON.stringify(status) === published) return Effect.void
        published = JSON.stringify(status)
        return inProfile(launchProfile, homes.publish(home, status))
      })

    const sync = (retries: boolean, starting: ReadonlyArray<string> = []): Effect.Effect<void, never, GatewayNeeds> =>
      Effect.gen(function* () {
        const added = [...starting, ...(yield* heldProfiles.sync(recovery.load))]
        yield* bots.sync(heldProfiles.names(), retries)
        yield* api.sync(retries)
        yield* watchAccess(heldProfiles.names(), bots.statuses())
        for (const name of added) {
          const platforms = bots.statuses().flatMap(({ profile, platform }) => (profile === name ? [platform] : []))
          yield* inProfile(name, log.inform(`Serving ${[...platforms, "cron jobs"].join(", ")}.`))
          yield* inProfile(name, hooks.emit("gateway:startup", { platforms }))
        }
        yield* publish("running")
      })

    if (banner !== undefined) yield* inProfile(launchProfile, log.warn(banner))
    yield* recovery.load(launchProfile)
    yield* sync(false, [launchProfile])
    const jobs = yield* runScheduler(Effect.sync(heldProfiles.names), Fiber.join(stopping)).pipe(
      Effect.provideService(ReplyQueue, { sendTo: (target, parts) => Effect.flatten(replies.post({ target }, parts)) }),
      Effect.forkScoped
    )
    const asked = yield* Effect.makeLatch()
    yield* Effect.forkScoped(Effect.forever(Effect.zipRight(reload, asked.open)))
    const follow = Effect.timeoutOption(Effect.zipRight(asked.await, asked.close), Duration.seconds(lookSeconds)).pipe(
      Effect.flatMap((wasAsked) => Effect.uninterruptible(sync(Option.isSome(wasAsked)))),
      Effect.forever
    )
    yield* Effect.raceFirst(follow, Fiber.join(stopping))

    const seconds = yield* Effect.match(resolutionOf(launchProfile), {
      onSuccess: ({ settings }) => settings["agent.restart_drain_timeout"],
      onFailure: () => 0
    })
    yield* inform(`Stopping. What is running gets ${seconds} s to finish.`)
    yield* Effect.all([bots.deafen, questions.close, publish("draining")])
    const drained = Effect.all([api.drain, Fiber.await(jobs), turns.allDone, remarks.allDone, replies.allTried])
    if (Option.isNone(yield* Effect.timeoutOption(drained, Duration.seconds(seconds)))) {
      // What has not started stays in the inbox, for the next gateway.
      const told = Effect.forEach(yield* turns.abandonAll, (turn) => reportCut(context, turn), {
        concurrency: "unbounded"
      })
      yield* Effect.timeoutOption(Effect.all([told, turns.allDone, replies.allTried]), Duration.seconds(10))
    }
    yield* inform("Stopped.")
    return (yield* homes.isRestarting(home)) ? "restart" : "stop"
  }).pipe(Effect.scoped)
