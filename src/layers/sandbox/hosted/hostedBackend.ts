/** A backend on a service that keeps named sandboxes and runs commands in them, with text for input and output. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Firewalled } from "../../../domain/sandbox/firewall.js"
import type { Lifecycle } from "../../../domain/sandbox/Lifecycle.js"
import type { SandboxRecord } from "../../../domain/sandbox/SandboxRecord.js"
import { Notices } from "../../../services/Notices.js"
import type { Backend, Claim, Inventory, Sandbox, SandboxProcess } from "../../../services/sandbox/Backends.js"
import { pause, within } from "../../os/within.js"
import type { RelayOptions } from "../relay/RelayedProcess.js"
import { RelayedProcess } from "../relay/RelayedProcess.js"
import { relayNeeds } from "../relay/script.js"
import type { Machine, Service } from "./Account.js"
import { ask, explain, failed, quoted } from "./failures.js"
import { fileCalls } from "./fileCalls.js"
import { installationLabel, recordOf } from "./labels.js"
import { SandboxLease } from "./SandboxLease.js"

const renewMillis = 60_000
const patienceSeconds = 60
const farewellMillis = 3000

const letGo = (processes: ReadonlyArray<RelayedProcess>): Effect.Effect<void> =>
  Effect.gen(function* () {
    const disposed = Promise.all(processes.map((process) => process.disposed))
    for (const process of processes) process.abandon()
    if (Option.isSome(yield* within(disposed, farewellMillis))) return
    for (const process of processes) process.drop()
    yield* within(disposed, farewellMillis)
  })

const open = (
  service: Service,
  { lifetime, firewall }: Lifecycle & Firewalled,
  claim: Claim
): Effect.Effect<Sandbox, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const notices = yield* Notices
    const lease = new SandboxLease(service, claim, lifetime === "persistent", notices)
    const processes = new Set<RelayedProcess>()
    yield* Effect.addFinalizer(() => Effect.andThen(letGo([...processes]), lease.release()))
    let machine = yield* lease.ensure()
    yield* Effect.andThen(pause(renewMillis), lease.renew()).pipe(
      Effect.forever,
      Effect.interruptible,
      Effect.forkScoped
    )

    const options: RelayOptions = {
      patienceSeconds,
      onOutage: (error) =>
        Effect.runFork(notices.warn(`A shell in the sandbox is lost: ${explain(service, "reach it", error)}`))
    }
    const launch = (argv: ReadonlyArray<string>): Effect.Effect<SandboxProcess, BackendFailed> =>
      Effect.gen(function* () {
        const process = yield* ask(service, "start a process", () => RelayedProcess.open(machine.run, argv, options))
        processes.add(process)
        void process.disposed.then(() => processes.delete(process))
        const ready = yield* Effect.onInterrupt(
          Effect.promise(() => process.ready),
          () => Effect.sync(() => process.drop())
        )
        if (ready !== true) {
          const said = quoted(service, ready) || "no answer"
          return yield* failed(service, `no process starts in ${service.image} (${said}). It needs ${relayNeeds}.`)
        }
        process.begin()
        return process
      })
    const reopen = Effect.map(lease.ensure(), (running) => {
      machine = running
    })
    // The sandbox may have stopped or gone since. A process starts only with `begin`, so a second try is safe.
    return {
      spawn: (argv) =>
        // Another policy may have changed the firewall since, so with one each process looks first.
        firewall === undefined
          ? Effect.orElse(launch(argv), () => Effect.andThen(reopen, launch(argv)))
          : Effect.andThen(reopen, launch(argv)),
      keepsOutput: true,
      files: fileCalls(service, () => machine)
    }
  })

const inventory = (service: Service, installation: string): Inventory => {
  const { account, backend } = service
  const isOurs = ({ labels }: Pick<Machine, "labels">): boolean => labels[installationLabel] === installation
  const change =
    (action: string, apply: (machine: Machine) => Promise<void> | undefined) =>
    ({ id }: SandboxRecord): Effect.Effect<void, BackendFailed> =>
      ask(service, `${action} the sandbox ${id}`, async () => {
        const found = await account.find(id)
        if (found !== undefined && isOurs(found)) await apply(found)
      })
  return {
    list: ask(service, "list the sandboxes", async () =>
      (await account.list(installation)).filter(isOurs).map((found) => recordOf(backend, found))
    ),
    stop: change("stop", (found) => (recordOf(backend, found).state === "running" ? found.stop() : undefined)),
    remove: change("remove", (found) => found.remove())
  }
}

export const hostedBackend = <Spec extends Lifecycle & Firewalled>(
  connect: (spec: Spec) => Effect.Effect<Service, BackendFailed>
): Backend<Spec> => ({
  open: (spec, claim) => Effect.flatMap(connect(spec), (service) => open(service, spec, claim)),
  inventory: (spec, installation) => Effect.map(connect(spec), (service) => inventory(service, installation))
})
