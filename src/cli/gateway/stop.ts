/** Stopping is a SIGTERM, so it works alike in the foreground and under any supervisor. */
import * as Effect from "effect/Effect"
import type { Holder } from "../../domain/gateway/GatewayStatus.js"
import type { Profile } from "../../domain/host/Profile.js"
import * as GatewayHomesFiles from "../../layers/gateway/GatewayHomesFiles.js"
import { describeHolder } from "../../programs/gateway/HeldProfiles.js"
import { resolutionOf } from "../../programs/profile/servedProfiles.js"
import { GatewayHomes } from "../../services/gateway/GatewayHomes.js"
import { Notices } from "../../services/Notices.js"
import { Profiles } from "../../services/profile/Profiles.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { print } from "../core/output.js"

type Run<A> = Effect.Effect<A, Explained, CliServices | GatewayHomes>

const failed = (message: string): Run<never> => Effect.fail({ _tag: "GatewayFailed", message })

const ownProfile: Run<Profile> = Effect.flatMap(Profiles, ({ find, launchProfile }) => find(launchProfile))

const waitFor = (profile: Profile, seconds: number, test: (holder: Holder | undefined) => boolean): Run<boolean> =>
  Effect.gen(function* () {
    const { holder } = yield* GatewayHomes
    for (let waited = 0; waited < seconds; waited += 0.1) {
      if (test(yield* holder(profile))) return true
      yield* Effect.sleep("100 millis")
    }
    return false
  })

/** Gives the gateway that it stopped, if one ran. */
const end = (profile: Profile, then: "stopped" | "running"): Run<Holder | undefined> =>
  Effect.gen(function* () {
    const homes = yield* GatewayHomes
    const holder = yield* homes.holder(profile)
    if (holder === undefined) return undefined
    const { pid, launchProfile } = holder
    if (launchProfile !== profile.name)
      return yield* failed(
        `${describeHolder(profile.name, holder)} Use -p ${launchProfile}, which affects all its profiles.`
      )
    if (pid === undefined)
      return yield* failed(
        "The gateway's process cannot be seen from here. Stop it in its own container, or through its supervisor."
      )
    yield* homes.terminate(profile, pid, then)
    if ((holder.status?.activeTurns ?? 0) > 0)
      yield* (yield* Notices).inform("Waiting for the running turns to finish.")
    const seconds = (yield* resolutionOf(profile.name)).settings["agent.restart_drain_timeout"] + 30
    if (yield* waitFor(profile, seconds, (now) => now === undefined || (now.pid ?? pid) !== pid)) return holder
    return yield* failed(
      `Process ${pid} has not stopped after ${seconds} s. Run this again, which ends it without a drain.`
    )
  })

export const stop: Effect.Effect<number, Explained, CliServices> = Effect.gen(function* () {
  const profile = yield* ownProfile
  const stopped = yield* end(profile, "stopped")
  yield* print(
    stopped === undefined ? `No gateway serves profile '${profile.name}'.` : `Stopped process ${stopped.pid}.`
  )
  return 0
}).pipe(Effect.provide(GatewayHomesFiles.layer))

/** False when no supervisor will start it again, which leaves that to the caller. */
export const restartSupervised: Effect.Effect<boolean, Explained, CliServices> = Effect.gen(function* () {
  const profile = yield* ownProfile
  if ((yield* end(profile, "running"))?.isSupervised !== true) return false
  if (!(yield* waitFor(profile, 30, (now) => now?.status !== undefined)))
    return yield* failed("It stopped, and its supervisor has not started it again. Look at the supervisor's log.")
  yield* print("The gateway is running again.")
  return true
}).pipe(Effect.provide(GatewayHomesFiles.layer))
