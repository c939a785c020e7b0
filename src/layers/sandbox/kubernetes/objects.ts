/** The calls on pods, claims and events. With those in `isolation.ts` and `startProcess.ts`, they are all that the role allows. */
import type * as Sdk from "@kubernetes/client-node"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Cluster } from "./Cluster.js"
import { label } from "./manifests.js"
import { inWords } from "./podState.js"

type Found<A> = Effect.Effect<A | undefined, BackendFailed>
type Done = Effect.Effect<void, BackendFailed>

const selectorOf = (labels: Readonly<Record<string, string>>): string =>
  Object.entries(labels)
    .map((pair) => pair.join("="))
    .join()

/** Another process may have put a new object under the name by now. Then the server answers 409. */
const thisOne = ({ metadata }: Sdk.KubernetesObject): { name: string; body: Sdk.V1DeleteOptions } => ({
  name: metadata?.name ?? "",
  body: { preconditions: { uid: metadata?.uid ?? "" } }
})

export const isStaying = ({ metadata }: Sdk.KubernetesObject): boolean => metadata?.deletionTimestamp === undefined

export const findPod = (cluster: Cluster, name: string): Found<Sdk.V1Pod> =>
  cluster.call("look up the pod", ({ core, namespace }) => core.readNamespacedPod({ namespace, name }), 404)

/** The name is the lock between processes. Absent means that another has won. */
export const createPod = (cluster: Cluster, body: Sdk.V1Pod): Found<Sdk.V1Pod> =>
  cluster.call("create the pod", ({ core, namespace }) => core.createNamespacedPod({ namespace, body }), 409)

/** Never by force: a pod on a node that does not answer may still be running. */
export const deletePod = (cluster: Cluster, pod: Sdk.V1Pod): Done =>
  cluster.call(
    "delete the pod",
    ({ core, namespace }) => core.deleteNamespacedPod({ namespace, ...thisOne(pod) }),
    ...[404, 409]
  )

export const listPods = (
  cluster: Cluster,
  labels: Readonly<Record<string, string>>
): Effect.Effect<Array<Sdk.V1Pod>, BackendFailed> =>
  cluster
    .call("list the pods", ({ core, namespace }) =>
      core.listNamespacedPod({ namespace, labelSelector: selectorOf(labels) })
    )
    .pipe(Effect.map((list) => list?.items ?? []))

export const findVolume = (cluster: Cluster, name: string): Found<Sdk.V1PersistentVolumeClaim> =>
  cluster.call(
    "look up the volume claim",
    ({ core, namespace }) => core.readNamespacedPersistentVolumeClaim({ namespace, name }),
    404
  )

export const createVolume = (cluster: Cluster, body: Sdk.V1PersistentVolumeClaim): Done =>
  cluster.call(
    "create the volume claim",
    ({ core, namespace }) => core.createNamespacedPersistentVolumeClaim({ namespace, body }),
    409
  )

const deleteVolume = (cluster: Cluster, volume: Sdk.V1PersistentVolumeClaim): Done =>
  cluster.call(
    "delete the volume claim",
    ({ core, namespace }) => core.deleteNamespacedPersistentVolumeClaim({ namespace, ...thisOne(volume) }),
    ...[404, 409]
  )

/** Whoever deletes a pod first and then calls this finds, if it was the last, that no other is left. */
export const deleteUnusedVolume = (cluster: Cluster, volume: Sdk.V1PersistentVolumeClaim): Done =>
  Effect.flatMap(listPods(cluster, { [label.volume]: volume.metadata?.name ?? "" }), (pods) =>
    pods.some(isStaying) ? Effect.void : deleteVolume(cluster, volume)
  )

export const listVolumes = (
  cluster: Cluster,
  labels: Readonly<Record<string, string>>
): Effect.Effect<Array<Sdk.V1PersistentVolumeClaim>, BackendFailed> =>
  cluster
    .call("list the volume claims", ({ core, namespace }) =>
      core.listNamespacedPersistentVolumeClaim({ namespace, labelSelector: selectorOf(labels) })
    )
    .pipe(Effect.map((list) => list?.items ?? []))

const timeOf = ({ lastTimestamp, eventTime, metadata }: Sdk.CoreV1Event): number =>
  new Date(lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? 0).getTime()

/** A volume that cannot be made or mounted, and a runtime that a node lacks, show only in events. */
export const latestWarning = (
  cluster: Cluster,
  { metadata }: Sdk.KubernetesObject
): Effect.Effect<string | undefined> =>
  cluster
    .call("list the events", ({ core, namespace }) =>
      core.listNamespacedEvent({
        namespace,
        fieldSelector: selectorOf({ "involvedObject.uid": metadata?.uid ?? "", type: "Warning" })
      })
    )
    .pipe(
      Effect.map((list) => inWords(list?.items.sort((left, right) => timeOf(left) - timeOf(right)).at(-1))),
      Effect.orElseSucceed(() => undefined)
    )
