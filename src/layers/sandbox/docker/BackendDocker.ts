import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DockerSpec } from "../../../domain/sandbox/docker/DockerSpec.js"
import { Notices } from "../../../services/Notices.js"
import type { Backend, Claim, Sandbox } from "../../../services/sandbox/Backends.js"
import { renewing } from "../project/renewing.js"
import type { ContainerPlan } from "./container.js"
import { ensureContainer, isStopped, nameContainer, removeContainer } from "./container.js"
import type { Engine } from "./engine.js"
import { connectEngine, failed } from "./engine.js"
import { findEngine } from "./findEngine.js"
import { inventory } from "./inventory.js"
import { mountProject } from "./projectMount.js"
import { reapOrphans } from "./reapOrphans.js"
import { refusesProcesses, startProcess } from "./startProcess.js"

const engineOf = ({ client }: DockerSpec): Effect.Effect<Engine, BackendFailed> =>
  Effect.flatMap(findEngine(client), connectEngine)

/** The engine looks for a mount's source on its own machine. */
const isOnThisMachine = (address: string): boolean =>
  /^unix:|^(\w+:\/\/)?(localhost|127\.[\d.]+|\[::1\])(:|\/|$)/.test(address)

const sandboxOf = (
  living: Effect.Effect<{ readonly plan: ContainerPlan; readonly prefix: ReadonlyArray<string> }, BackendFailed>,
  latest: () => ContainerPlan
): Sandbox => ({
  ...(latest().spec.proxied && { proxied: {} }),
  spawn: (argv) => Effect.flatMap(living, ({ plan, prefix }) => startProcess(plan, [...prefix, ...argv])),
  spawnTerminal: (argv, size) =>
    Effect.flatMap(living, ({ plan, prefix }) => startProcess(plan, [...prefix, ...argv], size)),
  isStopped: Effect.flatMap(Effect.sync(latest), (plan) =>
    Effect.flatMap(isStopped(plan), (known) => (known ? Effect.succeed(true) : refusesProcesses(plan)))
  )
})

const open = (spec: DockerSpec, claim: Claim): Effect.Effect<Sandbox, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const notices = yield* Notices
    const address = yield* findEngine(spec.client)
    const engine = yield* connectEngine(address)
    const start = (plan: ContainerPlan): Effect.Effect<void, BackendFailed, Scope.Scope> =>
      Effect.gen(function* () {
        if (spec.lifetime !== "persistent") yield* Effect.addFinalizer(() => removeContainer(plan))
        if (Redacted.value(spec.reapsOrphans))
          yield* Effect.forkScoped(Effect.interruptible(reapOrphans(engine, claim)))
        yield* ensureContainer(plan)
      })
    if (spec.project === undefined) {
      const plan: ContainerPlan = { engine, spec, notices, ...(yield* nameContainer(spec, claim)) }
      yield* start(plan)
      return sandboxOf(Effect.succeed({ plan, prefix: [] }), () => plan)
    }
    if (!isOnThisMachine(address.address))
      return yield* failed(
        `the engine at ${address.address} would mount its own machine's ${spec.project.directory}, which cannot be protected from here. Turn terminal.docker_mount_cwd_to_workspace off, and name that directory in terminal.docker_volumes.`
      )
    const { living, latest, hooks } = yield* renewing(
      Effect.tap(mountProject({ engine, spec, notices }, spec.project, { address, claim }), ({ plan }) => start(plan))
    )
    return {
      ...sandboxOf(living, () => latest().plan),
      project: hooks
    }
  })

export const backend: Backend<DockerSpec> = {
  open,
  inventory: (spec, installation) => Effect.map(engineOf(spec), (engine) => inventory(engine, spec, installation))
}
