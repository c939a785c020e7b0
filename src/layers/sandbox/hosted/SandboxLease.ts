import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Notices } from "../../../services/Notices.js"
import type { Claim } from "../../../services/sandbox/Backends.js"
import { pause, within } from "../../os/within.js"
import { hasStatus } from "../relay/Link.js"
import type { Machine, Service } from "./Account.js"
import { leaseMinutes, startSeconds } from "./Account.js"
import { ask, explain, failed, quoted } from "./failures.js"
import { digestLabel, labelsOf, nameOf } from "./labels.js"

/** Each is a creation or a start. More than a few mean that someone else keeps undoing them. */
const mostChanges = 4

const attempt = <A>(request: () => Promise<A>): Effect.Effect<Either.Either<A, unknown>> =>
  Effect.either(Effect.tryPromise({ try: request, catch: (error) => error }))

/** This process's use of one named sandbox: it finds, creates or wakes it, keeps it awake, and lets it go. */
export class SandboxLease {
  private readonly name: string
  private readonly lock: Effect.Semaphore = Effect.unsafeMakeSemaphore(1)
  /** Whether a sandbox of ours may exist. Until then there is nothing to release. */
  private isInvolved = false
  private creation: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly service: Service,
    private readonly claim: Claim,
    private readonly persistent: boolean,
    private readonly notices: Notices["Type"]
  ) {
    this.name = nameOf(claim)
  }

  /** The sandbox, running. */
  ensure(): Effect.Effect<Machine, BackendFailed> {
    return Effect.gen(this, function* () {
      const { service, name } = this
      const deadline = performance.now() + startSeconds * 1000
      let created = false
      for (let changes = 0, polls = 0; changes <= mostChanges && performance.now() < deadline; ) {
        const found = yield* this.find()
        if (found?.state === "running") {
          yield* ask(service, "set the sandbox's network rules", found.confine)
          return yield* Effect.as(this.extend(found), found)
        }
        if (found?.state === "changing") {
          yield* pause(Math.min(100 * ++polls, 2000))
          continue
        }
        changes++
        if (found === undefined) {
          created = true
          yield* this.create()
        } else if (found.state === "stopped" && this.persistent) yield* this.wake(found)
        else yield* this.clearAway(found, created)
      }
      return yield* failed(
        service,
        `the sandbox ${name} does not come up. Look at it in ${service.vendor}'s dashboard.`
      )
    }).pipe(this.lock.withPermits(1))
  }

  /** One that has stopped is left for the next command to wake. */
  renew(): Effect.Effect<void> {
    return this.find().pipe(
      Effect.flatMap((found) => (found?.state === "running" ? this.extend(found) : Effect.void)),
      Effect.ignore
    )
  }

  release(): Effect.Effect<void> {
    return Effect.gen(this, function* () {
      const { service, persistent } = this
      if (!this.isInvolved) return
      // A creation that was interrupted may not have reached the service yet.
      const found = (yield* this.find()) ?? (yield* Effect.andThen(within(this.creation, 5000), this.find()))
      if (found === undefined) return
      if (!persistent) yield* ask(service, "remove the sandbox", found.remove)
      else if (found.state === "running" && !(yield* this.claim.isHeldElsewhere))
        yield* ask(service, "stop the sandbox", found.stop)
    }).pipe(
      Effect.catchAll(({ reason }) =>
        this.notices.warn(`The sandbox ${this.name} may run for ${leaseMinutes} more minutes: ${reason}`)
      )
    )
  }

  private find(): Effect.Effect<Machine | undefined, BackendFailed> {
    return Effect.gen(this, function* () {
      const { service, name } = this
      const found = yield* ask(service, "look up the sandbox", () => service.account.find(name))
      if (found !== undefined && found.labels[digestLabel] !== this.claim.digest)
        return yield* failed(service, `the sandbox ${name} is not ours. Remove it in ${service.vendor}'s dashboard.`)
      this.isInvolved ||= found !== undefined
      return found
    })
  }

  private extend(machine: Machine): Effect.Effect<void> {
    return Effect.flatMap(attempt(machine.renew), (renewed) =>
      Either.isLeft(renewed) && hasStatus(renewed.left, 400, 402, 403)
        ? this.notices.warn(
            `The sandbox will stop within ${leaseMinutes} minutes, and the next command starts it again: ${explain(this.service, "keep it running", renewed.left)}`
          )
        : Effect.void
    )
  }

  private create(): Effect.Effect<void, BackendFailed> {
    return Effect.gen(this, function* () {
      const { service, name } = this
      yield* this.notices.progress(`Creating a ${service.vendor} sandbox of ${service.image}`)
      this.isInvolved = true
      const request = service.account.create(name, labelsOf(this.claim, this.persistent, service.image))
      this.creation = request.catch(() => {})
      const made = yield* attempt(() => request)
      if (Either.isRight(made)) return
      if (hasStatus(made.left, 409)) return yield* pause(250)
      // Another process may have won, the answer may have been lost, or the sandbox may itself say what is wrong.
      if ((yield* Effect.orElseSucceed(this.find(), () => undefined)) !== undefined) return
      this.isInvolved = false
      return yield* failed(service, explain(service, `create a sandbox of ${service.image}`, made.left))
    }).pipe(Effect.ensuring(this.notices.progress("")))
  }

  private wake(machine: Machine): Effect.Effect<void, BackendFailed> {
    return Effect.gen(this, function* () {
      const { service } = this
      const woken = yield* attempt(machine.wake)
      if (Either.isLeft(woken)) {
        // Another process may have been starting it too.
        if ((yield* this.find())?.state !== "stopped") return
        return yield* failed(service, explain(service, "start the sandbox", woken.left))
      }
      if (woken.right) return
      yield* this.notices.warn(`${service.vendor} no longer has the files of ${this.name}. A new sandbox replaces it.`)
      yield* ask(service, "remove the sandbox", machine.remove)
    })
  }

  /** Removes a sandbox that cannot run, unless it may hold files that are meant to last. */
  private clearAway(machine: Machine, isNew: boolean): Effect.Effect<void, BackendFailed> {
    return Effect.gen(this, function* () {
      const { service, name } = this
      const { vendor, image, shapeSettings } = service
      const fault = quoted(service, machine.fault ?? "it stopped at once")
      if (machine.state === "broken" && this.persistent && !isNew) {
        const fix = `Repair it in ${vendor}'s dashboard, or delete it there with its files.`
        return yield* failed(service, `the sandbox ${name} is broken (${fault}). ${fix}`)
      }
      yield* ask(service, "remove the sandbox", machine.remove)
      if (isNew)
        return yield* failed(
          service,
          `${vendor} could not create a sandbox of ${image} (${fault}). Check ${shapeSettings}.`
        )
    })
  }
}
