import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Sandbox as Machine } from "modal"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { ModalSpec } from "../../../domain/sandbox/modal/ModalSpec.js"
import { Notices } from "../../../services/Notices.js"
import type { Backend, Claim, Sandbox, SandboxProcess } from "../../../services/sandbox/Backends.js"
import { randomHex } from "../../os/random.js"
import type { Account } from "./account.js"
import { connect } from "./account.js"
import { inventory } from "./inventory.js"
import { beat, begin, keeperArgv, leasedArgv, leaseOf } from "./lease.js"
import type { Subject } from "./ledger.js"
import { ensureMachine, findMachine, idleSecondsOf, terminate } from "./machine.js"
import { remoteProcess } from "./remoteProcess.js"
import { join, leave } from "./snapshots.js"

/** The first start also waits for Modal to place the sandbox and fetch its image. */
const startSeconds = 300

const exec = (account: Account, machine: Machine, argv: Array<string>): Effect.Effect<SandboxProcess, BackendFailed> =>
  Effect.suspend(() => {
    const unwanted = new AbortController()
    return account
      .call(
        "start a process in the sandbox",
        async () => remoteProcess(await machine.exec(argv, { mode: "binary" }), unwanted.signal),
        { seconds: startSeconds, fix: "Check that terminal.modal_image has sh, bash and sleep." }
      )
      .pipe(Effect.onError(() => Effect.sync(() => unwanted.abort())))
  })

/** Arranges what happens to the sandbox when the scope closes, whether or not it ever starts. */
const hold = (subject: Subject, claim: Claim): Effect.Effect<void, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const { account } = subject
    const { warn } = yield* Notices
    const deadline = `Modal ends it after ${idleSecondsOf(account.spec)} idle seconds`
    if (account.spec.lifetime === "persistent") {
      yield* Effect.acquireRelease(join(subject), (user) =>
        Effect.catchAll(leave(subject, user, claim.isHeldElsewhere), ({ reason }) =>
          warn(`The Modal sandbox was not saved and stopped: ${reason} ${deadline}, unless a command comes first.`)
        )
      )
      return
    }
    yield* Effect.addFinalizer(() =>
      findMachine(subject).pipe(
        Effect.flatMap((machine) => (machine === undefined ? Effect.void : terminate(account, machine, false))),
        Effect.catchAll(({ reason }) => warn(`The Modal sandbox was not removed: ${reason} ${deadline}.`))
      )
    )
  })

/** Our connection to a running sandbox. It is good for as long as the lease's keeper runs there. */
interface Link {
  readonly machine: Machine
  readonly lease: string
  readonly keeper: SandboxProcess
  isLive: boolean
}

const open = (spec: ModalSpec, claim: Claim): Effect.Effect<Sandbox, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const notices = yield* Notices
    const account = yield* connect(spec)
    const subject: Subject = { account, digest: claim.digest, installation: claim.installation, owner: claim.owner }
    const holder = randomHex(32)
    const lock = yield* Effect.makeSemaphore(1)
    const processes = new Set<SandboxProcess>()
    let link: Link | undefined
    let keepers = 0

    if (spec.asksForDisk) yield* notices.warn("terminal.container_disk has no effect: Modal sizes a sandbox's disk.")
    yield* hold(subject, claim)
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        for (const process of processes) process.abandon()
        link?.machine.detach()
      })
    )

    const start = (machine: Machine, argv: Array<string>): Effect.Effect<SandboxProcess, BackendFailed> =>
      Effect.tap(exec(account, machine, argv), (process) => {
        processes.add(process)
        void process.status.then(() => processes.delete(process))
      })

    const relink: Effect.Effect<Link, BackendFailed> = Effect.gen(function* () {
      const found = yield* ensureMachine(subject, notices)
      // Processes that still run there keep their connection.
      const machine = link?.machine.sandboxId === found.sandboxId ? link.machine : found
      if (machine === link?.machine && link.isLive) return link
      const lease = leaseOf(holder, ++keepers)
      const keeper = yield* start(machine, keeperArgv(lease)).pipe(
        Effect.onError(() => Effect.sync(() => found.detach()))
      )
      if (machine !== link?.machine) link?.machine.detach()
      link?.keeper.abandon()
      const fresh: Link = { machine, lease, keeper, isLive: true }
      link = fresh
      beat(keeper)
      void keeper.status.then(() => {
        fresh.isLive = false
      })
      return fresh
    })

    const linked = lock.withPermits(1)(Effect.suspend(() => (link?.isLive ? Effect.succeed(link) : relink)))
    yield* linked
    return {
      spawn: (argv) =>
        Effect.flatMap(linked, ({ machine, lease }) =>
          start(machine, leasedArgv(lease, argv)).pipe(
            // The sandbox may have died a moment ago. Nothing has run yet, so a second try is safe.
            Effect.catchAll((error) =>
              Effect.flatMap(lock.withPermits(1)(relink), (next) =>
                next.machine === machine ? error : start(next.machine, leasedArgv(next.lease, argv))
              )
            ),
            Effect.tap(begin)
          )
        )
    }
  })

export const backend: Backend<ModalSpec> = { open, inventory }
