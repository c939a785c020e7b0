/** One installation's sandboxes in one namespace. A claim that no pod mounts is a stopped sandbox. */
import type * as Sdk from "@kubernetes/client-node"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { SandboxRecord } from "../../../domain/sandbox/SandboxRecord.js"
import type { Claim, Inventory } from "../../../services/sandbox/Backends.js"
import type { Cluster } from "./Cluster.js"
import { annotation, label, podName, volumeName } from "./manifests.js"
import { deletePod, deleteUnusedVolume, findVolume, isStaying, listPods, listVolumes } from "./objects.js"
import { stateOf } from "./podState.js"

const recordOf = ({ metadata = {} }: Sdk.KubernetesObject, state: SandboxRecord["state"]): SandboxRecord => {
  const { name = "", labels = {}, annotations = {}, creationTimestamp } = metadata
  return {
    backend: "kubernetes",
    id: name,
    digest: labels[label.digest] ?? "",
    owner: annotations[annotation.owner] ?? "",
    state,
    persistent: labels[label.lifetime] === "persistent",
    image: annotations[annotation.image],
    createdAt: creationTimestamp?.getTime()
  }
}

const podRecord = (pod: Sdk.V1Pod): SandboxRecord =>
  recordOf(pod, ["running", "starting"].includes(stateOf(pod).is) ? "running" : "stopped")

/** A copy that `kubectl debug` made may have our labels, but not the name that goes with them. */
const isOurs = (pod: Sdk.V1Pod): boolean => isStaying(pod) && pod.metadata?.name === podName(podRecord(pod))

const volumeOf = ({ metadata }: Sdk.V1Pod): string | undefined => metadata?.labels?.[label.volume]

export const inventory = (cluster: Cluster, installation: string): Inventory => {
  const ours = { [label.installation]: installation }
  const pods = (labels: Readonly<Record<string, string>>): Effect.Effect<Array<Sdk.V1Pod>, BackendFailed> =>
    Effect.map(listPods(cluster, { ...ours, ...labels }), (found) => found.filter(isOurs))
  const stop = ({ digest }: SandboxRecord): Effect.Effect<void, BackendFailed> =>
    Effect.gen(function* () {
      for (const pod of yield* pods({ [label.digest]: digest })) yield* deletePod(cluster, pod)
    })
  return {
    list: Effect.map(Effect.all([pods({}), listVolumes(cluster, ours)]), ([found, volumes]) => {
      const mounted = new Set(found.map(volumeOf))
      const alone = volumes.filter((volume) => isStaying(volume) && !mounted.has(volume.metadata?.name))
      return [...found.map(podRecord), ...alone.map((volume) => recordOf(volume, "stopped"))]
    }),
    stop,
    remove: (record) =>
      Effect.gen(function* () {
        yield* stop(record)
        const volume = record.persistent
          ? yield* findVolume(cluster, volumeName({ ...record, installation }))
          : undefined
        if (volume?.metadata?.labels?.[label.installation] === installation) yield* deleteUnusedVolume(cluster, volume)
      })
  }
}

const reapEveryMillis = 60_000

/** By installation and namespace. A gateway may open a sandbox for every message. */
const lastReaped = new Map<string, number>()

/** Deletes the throwaway pods of processes that were killed. It reports nothing: the next opening tries again. */
export const reapOrphans = (cluster: Cluster, claim: Claim): Effect.Effect<void> =>
  Effect.gen(function* () {
    const place = `${claim.installation}/${cluster.namespace}`
    if (performance.now() - (lastReaped.get(place) ?? Number.NEGATIVE_INFINITY) < reapEveryMillis) return
    lastReaped.set(place, performance.now())
    const found = yield* listPods(cluster, { [label.installation]: claim.installation, [label.lifetime]: "session" })
    // A hold is written before its pod is made, so any pod in the list has had its hold by now.
    for (const pod of found.filter(isOurs))
      if (yield* claim.isUnheld(podRecord(pod).digest)) yield* deletePod(cluster, pod)
  }).pipe(Effect.ignore)
