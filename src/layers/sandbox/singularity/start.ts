/** Starts a sandbox with as much as this machine can give, and says what it cannot. */
import { existsSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as ExecutionStrategy from "effect/ExecutionStrategy"
import * as Exit from "effect/Exit"
import * as Redacted from "effect/Redacted"
import * as Scope from "effect/Scope"
import { settings } from "../../../domain/config/settings.js"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Ownership } from "../../../domain/sandbox/SandboxRecord.js"
import type { SingularitySpec } from "../../../domain/sandbox/singularity/SingularitySpec.js"
import { Notices } from "../../../services/Notices.js"
import type { Capabilities } from "./commandLines.js"
import { execArguments, startArguments } from "./commandLines.js"
import { causeIn, didNotStart } from "./failed.js"
import { findImage } from "./image.js"
import type { Instance, StartRefused } from "./instance.js"
import { startInstance } from "./instance.js"
import { environmentFor, findLauncher } from "./launcher.js"
import { makePlace } from "./place.js"

export interface Started extends Instance {
  /** Its private directory on the host. */
  readonly folder: string
  /** The words before an argv that run it in the sandbox. */
  readonly entrance: ReadonlyArray<string>
  readonly environment: Readonly<Record<string, string>>
  readonly close: Effect.Effect<void>
}

type Limit = "terminal.container_cpu" | "terminal.container_memory" | "terminal.container_disk"

/** A default that cannot be honoured is not worth a warning at every start. */
const warnIfChosen = (key: Limit, value: number, cause: string): Effect.Effect<void, never, Notices> =>
  value === 0 || value === settings[key].default
    ? Effect.void
    : Effect.flatMap(Notices, (notices) => notices.warn(`${key} has no effect: ${cause}.`))

const mentionOriginalFiles = ({ directory, storage }: SingularitySpec): Effect.Effect<void, never, Notices> => {
  const overlay = `${directory}/hermes-overlays/overlay-default/upper`
  return storage === undefined || existsSync(storage) || !existsSync(overlay)
    ? Effect.void
    : Effect.flatMap(Notices, ({ warn }) =>
        warn(`The files in ${overlay} are not in this sandbox. Copy those that you need to ${storage}/workspace.`)
      )
}

export const start = (
  spec: SingularitySpec,
  ownership: Ownership
): Effect.Effect<Started, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const scope = yield* Effect.scope
    const notices = yield* Notices
    const launcher = yield* findLauncher(spec.path)
    const image = yield* findImage(spec, launcher)
    yield* mentionOriginalFiles(spec)
    yield* warnIfChosen("terminal.container_disk", spec.diskMb, "Apptainer has no disk quotas")

    const attempt = (means: Capabilities): Effect.Effect<Started, BackendFailed | StartRefused> =>
      Effect.flatMap(Scope.fork(scope, ExecutionStrategy.sequential), (own) =>
        Effect.gen(function* () {
          const place = yield* makePlace(spec, ownership, image)
          const environment = { ...Redacted.value(spec.sessionBus), ...environmentFor(launcher, place.directory) }
          const instance = yield* startInstance(launcher, startArguments(spec, place, means), place, environment)
          const entrance = [launcher.program, ...execArguments(place)]
          return { ...instance, folder: place.directory, entrance, environment, close: Scope.close(own, Exit.void) }
        }).pipe(
          Scope.extend(own),
          Effect.onError((cause) => Scope.close(own, Exit.failCause(cause)))
        )
      )

    /** No command has run yet, and nothing that is given up shows more of the host. */
    const settle = (means: Capabilities): Effect.Effect<Started, BackendFailed, Notices> =>
      Effect.catchAll(attempt(means), (error) =>
        Effect.gen(function* () {
          if (!("said" in error)) return yield* error
          const cause = causeIn(error.said)
          if (means.limits && /cgroup|resource limit|d-?bus/i.test(cause)) {
            const reason = `Apptainer cannot set limits here (${cause})`
            yield* warnIfChosen("terminal.container_cpu", spec.cpus, reason)
            yield* warnIfChosen("terminal.container_memory", spec.memoryMb, reason)
            return yield* settle({ ...means, limits: false })
          }
          if (!(means.mountsImage && /squashfuse|\/dev\/fuse|loop device/i.test(cause)))
            return yield* didNotStart(error.said)
          yield* notices.inform("Unpacking the image, which cannot be mounted here. A sandbox directory starts faster…")
          return yield* settle({ ...means, mountsImage: false })
        })
      )
    return yield* settle({ limits: spec.cpus > 0 || spec.memoryMb > 0, mountsImage: true })
  })
