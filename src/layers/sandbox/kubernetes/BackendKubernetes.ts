import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { KubernetesSpec } from "../../../domain/sandbox/kubernetes/KubernetesSpec.js"
import { Notices } from "../../../services/Notices.js"
import type { Backend, Claim, Sandbox } from "../../../services/sandbox/Backends.js"
import { pause } from "../../os/within.js"
import type { Cluster } from "./Cluster.js"
import { connectCluster } from "./Cluster.js"
import { inventory, reapOrphans } from "./inventory.js"
import { PodLease } from "./PodLease.js"
import { startProcess, statusLagMillis, tryProcess } from "./startProcess.js"

const takesProcesses = (cluster: Cluster, { name }: PodLease): Effect.Effect<boolean, BackendFailed> =>
  Effect.map(tryProcess(cluster, name, ["true"]), (started) => {
    if (typeof started !== "string") started.abandon()
    return typeof started !== "string"
  })

/** While the status says that it runs, only a pod that takes no process is worth waiting for. */
const whyLost = (cluster: Cluster, lease: PodLease): Effect.Effect<string | undefined, BackendFailed> =>
  Effect.gen(function* () {
    for (const millis of statusLagMillis) {
      const why = yield* Effect.andThen(pause(millis), lease.whyGone())
      if (why !== undefined) return `The pod ${lease.name} ended: ${why}.`
      if (millis === 0 && (yield* takesProcesses(cluster, lease))) break
    }
    return undefined
  })

const open = (spec: KubernetesSpec, claim: Claim): Effect.Effect<Sandbox, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const cluster = yield* connectCluster(spec)
    const lease = new PodLease(cluster, spec, claim, yield* Notices)
    yield* Effect.addFinalizer(() => lease.release())
    yield* Effect.forkScoped(Effect.interruptible(reapOrphans(cluster, claim)))
    yield* lease.ensure()
    return {
      ...(spec.proxied && { proxied: {} }),
      spawn: (argv) => startProcess(cluster, lease, argv),
      spawnTerminal: (argv, size) => startProcess(cluster, lease, argv, size),
      isStopped: Effect.match(takesProcesses(cluster, lease), { onSuccess: (takes) => !takes, onFailure: () => false }),
      whyLost: Effect.orElseSucceed(whyLost(cluster, lease), () => undefined),
      holdsLogin: cluster.holdsLogin,
      mayGoSilent: true
    }
  })

export const backend: Backend<KubernetesSpec> = {
  open,
  inventory: (spec, installation) => Effect.map(connectCluster(spec), (cluster) => inventory(cluster, installation))
}
