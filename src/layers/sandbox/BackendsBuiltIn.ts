import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import type { Host } from "../../domain/host/Host.js"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { SandboxSpec } from "../../domain/sandbox/SandboxSpec.js"
import type { SdkInstalls } from "../../domain/sandbox/SdkInstalls.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import type { Backend, Inventory } from "../../services/sandbox/Backends.js"
import { Backends } from "../../services/sandbox/Backends.js"
import type { OwnClaim } from "./claims.js"
import { runtimeOf } from "./kinds.js"

const backendOf = (spec: SandboxSpec): Effect.Effect<Backend<SandboxSpec>> =>
  Effect.promise(async () => (await runtimeOf(spec).load()).backend)

const claims = Effect.promise(() => import("./claims.js"))

/** Makes the directory that the spec mounts. A deleted one stays in its container, which must not be found again. */
const withStage = (host: Host, spec: SandboxSpec): Effect.Effect<SandboxSpec, BackendFailed, Scope.Scope> =>
  Effect.gen(function* () {
    if (!("credentialStage" in spec) || spec.credentialStage === undefined) return spec
    const { openStage } = yield* Effect.promise(() => import("./credentials/stage.js"))
    const credentialStage = yield* openStage(spec.backend, spec.credentialStage)
    yield* (yield* claims).holdStage(host, spec.credentialStage)
    return { ...spec, credentialStage }
  })

const withSdk =
  (spec: SandboxSpec, launch: Launch["Type"], notices: Notices["Type"], installs: SdkInstalls = "not now") =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    runtimeOf(spec).sdk !== undefined
      ? Effect.flatMap(
          Effect.promise(() => import("./loadSdk.js")),
          ({ OnDemand }) => Effect.provideService(effect, OnDemand, { launch, notices, installs })
        )
      : effect

/** For a backend that creates nothing, and so has nothing to name or hold. */
const noClaim: OwnClaim = {
  digest: "",
  installation: "",
  owner: "",
  isHeldElsewhere: Effect.succeed(false),
  isUnheld: () => Effect.succeed(false),
  beginLeaving: Effect.void
}

const noInventory: Inventory = { list: Effect.succeed([]), stop: () => Effect.void, remove: () => Effect.void }

export const make = (launch: Launch["Type"], notices: Notices["Type"]): Backends["Type"] => ({
  open: (spec, key, installs) =>
    Effect.gen(function* () {
      const identity = yield* withStage(launch.host, spec)
      const claim = "lifetime" in spec ? yield* (yield* claims).claimFor(launch.host, identity, key) : noClaim
      return yield* (yield* backendOf(spec)).open(spec, claim).pipe(
        withSdk(spec, launch, notices, installs),
        Effect.provideService(Notices, notices),
        // Finalizers run last first.
        Effect.ensuring(Effect.addFinalizer(() => claim.beginLeaving))
      )
    }),
  inventory: (spec) =>
    Effect.gen(function* () {
      const { inventory } = yield* backendOf(spec)
      return inventory === undefined ? noInventory : yield* inventory(spec, (yield* claims).installationOf(launch.host))
    }).pipe(withSdk(spec, launch, notices)),
  isHeld: ({ digest }) => Effect.map(claims, ({ holdsOn }) => holdsOn(launch.host, digest).length > 0)
})

export const layer: Layer.Layer<Backends, never, Launch | Notices> = Layer.effect(
  Backends,
  Effect.zipWith(Launch, Notices, make)
)
