import type * as Sdk from "@kubernetes/client-node"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { KubernetesSpec } from "../../../domain/sandbox/kubernetes/KubernetesSpec.js"
import type { Notices } from "../../../services/Notices.js"
import type { Claim } from "../../../services/sandbox/Backends.js"
import { pause } from "../../os/within.js"
import type { Cluster } from "./Cluster.js"
import { failed } from "./failed.js"
import { ensureIsolation } from "./isolation.js"
import { label, podManifest, podName, volumeManifest, volumeName } from "./manifests.js"
import {
  createPod,
  createVolume,
  deletePod,
  deleteUnusedVolume,
  findPod,
  findVolume,
  latestWarning
} from "./objects.js"
import type { PodState } from "./podState.js"
import { stateOf } from "./podState.js"

/** More than a few mean that someone else keeps deleting them. */
const mostCreations = 3

const uidOf = (pod: Sdk.V1Pod | undefined): string | undefined => pod?.metadata?.uid

/** This process's use of one named pod: it finds, creates or replaces it, and lets it go. */
export class PodLease {
  readonly name: string
  private readonly manifest: Sdk.V1Pod
  private readonly lock: Effect.Semaphore = Effect.unsafeMakeSemaphore(1)
  /** The pod as it was when it was last seen running. */
  private running: Sdk.V1Pod | undefined
  /** Whether a pod of ours may exist. Until then there is nothing to release. */
  private isInvolved = false

  constructor(
    private readonly cluster: Cluster,
    private readonly spec: KubernetesSpec,
    private readonly claim: Claim,
    private readonly notices: Notices["Type"]
  ) {
    this.name = podName(claim)
    this.manifest = podManifest(spec, claim)
  }

  /** Afterwards the pod is running, under the policies that its spec needs. */
  ensure(): Effect.Effect<void, BackendFailed> {
    return Effect.flatMap(this.isolate(this.manifest), (mustReplace) => this.start(mustReplace))
  }

  /** The policies may have changed since the pod started, and an admission webhook may have given it other labels. */
  recheck(): Effect.Effect<void, BackendFailed> {
    return Effect.gen(this, function* () {
      if (this.running === undefined) yield* this.ensure()
      if (yield* this.isolate(this.running ?? this.manifest)) yield* this.start(true)
    })
  }

  /** The cluster's reason, if the pod that was running is not any more. */
  whyGone(): Effect.Effect<string | undefined, BackendFailed> {
    return Effect.map(this.find(), (pod) => {
      const state: PodState =
        pod === undefined || uidOf(pod) !== uidOf(this.running) ? { is: "leaving", why: undefined } : stateOf(pod)
      if (state.is === "running") return undefined
      return state.is === "idle" ? "its main process ended" : (state.why ?? "it was deleted")
    })
  }

  /** A persistent pod stays for the next process, and ends by itself when it is idle. */
  release(): Effect.Effect<void> {
    return Effect.gen(this, function* () {
      if (!this.isInvolved || (this.spec.lifetime === "persistent" && this.running !== undefined)) return
      if (yield* this.claim.isHeldElsewhere) return
      const pod = yield* this.find()
      if (pod !== undefined && (this.spec.lifetime !== "persistent" || stateOf(pod).is !== "running"))
        yield* deletePod(this.cluster, pod)
    }).pipe(
      Effect.catchAll(({ reason }) =>
        this.notices.warn(`The pod ${this.name} is left for \`hermes sandbox prune\`: ${reason}`)
      )
    )
  }

  /** True if a pod may have run with no policy, and so cannot be trusted to have one yet. */
  private isolate({ metadata }: Sdk.V1Pod): Effect.Effect<boolean, BackendFailed> {
    return this.spec.network ? Effect.succeed(false) : ensureIsolation(this.cluster, metadata?.labels ?? {})
  }

  private start(mustReplace: boolean): Effect.Effect<void, BackendFailed> {
    return this.awaitRunning(mustReplace).pipe(Effect.ensuring(this.notices.progress("")), this.lock.withPermits(1))
  }

  private find(): Effect.Effect<Sdk.V1Pod | undefined, BackendFailed> {
    return Effect.tap(findPod(this.cluster, this.name), (pod) =>
      pod === undefined || pod.metadata?.labels?.[label.digest] === this.claim.digest
        ? Effect.void
        : failed(`the pod ${this.name} in ${this.cluster.namespace} is not ours. Delete it.`)
    )
  }

  private awaitRunning(mustReplace: boolean): Effect.Effect<void, BackendFailed> {
    return Effect.gen(this, function* () {
      const { cluster, name, notices } = this
      const deadline = performance.now() + Redacted.value(this.spec.startSeconds) * 1000
      const earlier = uidOf(this.running)
      this.running = undefined
      /** The pods that we saw before they ran. The failure of one of these is this command's. */
      const awaited = new Set<string | undefined>()
      for (let polls = 0, creations = 0; ; polls++) {
        let pod = yield* this.find()
        if (polls === 0 && earlier !== undefined && pod === undefined) yield* this.tellOfEnd("it was deleted")
        if (pod === undefined && creations === mostCreations)
          return yield* failed(`the pod ${name} is deleted each time that it is made. Look at the namespace's events.`)
        if (pod === undefined && (yield* this.hasVolume(earlier !== undefined))) {
          creations++
          this.isInvolved = true
          // Once asked for, the pod must exist before anyone tries to remove it.
          pod = yield* Effect.uninterruptible(createPod(cluster, this.manifest))
        }
        const state = pod === undefined ? undefined : stateOf(pod)
        if (pod !== undefined && state !== undefined) {
          this.isInvolved = true
          const isUntrusted = mustReplace && polls === 0 && state.is === "running"
          if (state.is === "running" && !isUntrusted) {
            this.running = pod
            return
          }
          if (state.is === "starting") awaited.add(uidOf(pod))
          if (state.is === "failed" && awaited.has(uidOf(pod)))
            return yield* this.giveUp(pod, `the pod ${name} did not start: ${state.why}. ${state.fix}`)
          if (polls === 0 && (state.is === "failed" || state.is === "leaving") && state.why)
            yield* this.tellOfEnd(state.why)
          if (isUntrusted || state.is === "failed" || state.is === "idle") yield* deletePod(cluster, pod)
        }
        const why = state && "why" in state ? state.why : undefined
        if (performance.now() > deadline) return yield* this.timeOut(pod, state?.is === "leaving", why)
        yield* notices.progress(`Starting a pod of ${this.spec.image}${why === undefined ? "" : ` (${why})`}`)
        yield* pause(Math.min(50 + 10 * polls, 1000))
      }
    })
  }

  private tellOfEnd(why: string): Effect.Effect<void> {
    const files = this.spec.lifetime === "persistent" ? "on the same volume claim" : "without its files"
    return this.notices.warn(`The pod ${this.name} had ended (${why}). A new one replaces it, ${files}.`)
  }

  /** False while an earlier claim of that name is being deleted. */
  private hasVolume(hadOne: boolean): Effect.Effect<boolean, BackendFailed> {
    return Effect.gen(this, function* () {
      if (this.spec.lifetime !== "persistent") return true
      const name = volumeName(this.claim)
      const found = yield* findVolume(this.cluster, name)
      if (found === undefined && hadOne)
        yield* this.notices.warn(`The volume claim ${name} was deleted, with its files. An empty one replaces it.`)
      if (found === undefined) yield* createVolume(this.cluster, volumeManifest(this.spec, this.claim))
      else if (found.metadata?.labels?.[label.installation] !== this.claim.installation)
        return yield* failed(`the volume claim ${name} in ${this.cluster.namespace} is not ours. Rename or delete it.`)
      return found?.metadata?.deletionTimestamp === undefined
    })
  }

  /** The claim, if it has never had a volume. */
  private unboundVolume(): Effect.Effect<Sdk.V1PersistentVolumeClaim | undefined, BackendFailed> {
    if (this.spec.lifetime !== "persistent") return Effect.succeed(undefined)
    return Effect.map(findVolume(this.cluster, volumeName(this.claim)), (found) =>
      found?.spec?.volumeName ? undefined : found
    )
  }

  private timeOut(pod: Sdk.V1Pod | undefined, isLeaving: boolean, why?: string): Effect.Effect<never, BackendFailed> {
    return Effect.gen(this, function* () {
      const { cluster, name } = this
      const after = `after ${Redacted.value(this.spec.startSeconds)} s`
      if (pod === undefined)
        return yield* failed(`the volume claim ${volumeName(this.claim)} is still being deleted ${after}. Retry later.`)
      if (isLeaving)
        return yield* failed(`the earlier pod ${name} is still terminating ${after}. Check its node, and retry.`)
      const volume = yield* this.unboundVolume()
      const warnings = yield* Effect.forEach(volume === undefined ? [pod] : [pod, volume], (each) =>
        latestWarning(cluster, each)
      )
      // The scheduler says the same in a condition and in an event.
      const reasons = [why, ...warnings.filter((each) => !each?.startsWith("FailedScheduling"))].filter(Boolean)
      const settings = volume === undefined ? "the terminal.container_* limits" : "terminal.kubernetes_storage_class"
      return yield* this.giveUp(
        pod,
        `the pod ${name} is still pending ${after} (${reasons.join("; ") || "no reason given"}). Check ${settings}, or raise terminal.kubernetes_start_timeout.`
      )
    })
  }

  /** A claim cannot be changed, so one that holds nothing goes too, and the next try follows the settings. */
  private giveUp(pod: Sdk.V1Pod, reason: string): Effect.Effect<never, BackendFailed> {
    return Effect.gen(this, function* () {
      if (yield* this.claim.isHeldElsewhere) return
      yield* deletePod(this.cluster, pod)
      const volume = yield* this.unboundVolume()
      // A pod of other settings may be about to get the volume, and write to it.
      if (volume !== undefined) yield* deleteUnusedVolume(this.cluster, volume)
    }).pipe(Effect.ignore, Effect.andThen(failed(reason)))
  }
}
