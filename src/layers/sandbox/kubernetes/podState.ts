/** Reads a pod's status: whether it can take a process, and if not, the cluster's own reason. */
import type * as Sdk from "@kubernetes/client-node"
import { quoted } from "./failed.js"
import { mainContainer, notIsolated } from "./manifests.js"

export type PodState =
  | { readonly is: "running" }
  /** These two end by themselves. */
  | { readonly is: "starting" | "leaving"; readonly why: string | undefined }
  /** It ended for want of use. */
  | { readonly is: "idle" }
  /** It has ended, or will never start. `fix` is for a pod that has not run yet. */
  | { readonly is: "failed"; readonly why: string; readonly fix: string }

export const inWords = (
  said: { readonly reason?: string; readonly message?: string } | undefined
): string | undefined => quoted([said?.reason, said?.message].filter(Boolean).join(": ")) || undefined

const imageFix = "Check terminal.kubernetes_image, and the namespace's image pull secrets."

/** The kubelet would keep trying, but a command should not wait for that. */
const hopeless = /Image|^Create(Container|ContainerConfig)Error$|^RunContainerError$|^SignatureValidationFailed$/

const conditionOf = ({ status }: Sdk.V1Pod, type: string, holds: string): Sdk.V1PodCondition | undefined =>
  status?.conditions?.find((condition) => condition.type === type && condition.status === holds)

const exitOf = ({ name, state }: Sdk.V1ContainerStatus): PodState | undefined => {
  const ended = state?.terminated
  if (ended === undefined) return undefined
  if (ended.exitCode === 0) return name === mainContainer ? { is: "idle" } : undefined
  if (name !== mainContainer && ended.exitCode === notIsolated)
    return {
      is: "failed",
      why: `the cluster does not enforce its NetworkPolicy, since it could reach ${quoted(ended.message ?? "the API server")}`,
      fix: "Install a network plugin that does, such as Calico or Cilium. Or set network.mode to open, which lets commands reach all that a pod can."
    }
  const fix =
    ended.reason === "OOMKilled"
      ? "Raise terminal.container_memory."
      : "Set terminal.kubernetes_image to an image with sh, bash and coreutils."
  return { is: "failed", why: `${inWords(ended) ?? "Error"}, status ${ended.exitCode}`, fix }
}

export const stateOf = (pod: Sdk.V1Pod): PodState => {
  const { phase, initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {}
  const disruption = inWords(pod.status) ?? inWords(conditionOf(pod, "DisruptionTarget", "True"))
  if (pod.metadata?.deletionTimestamp !== undefined) return { is: "leaving", why: disruption }
  const isOver = phase === "Failed" || phase === "Succeeded"
  if (isOver && disruption !== undefined) return { is: "failed", why: disruption, fix: "Retry." }
  const containers = [...initContainerStatuses, ...containerStatuses]
  const [exit] = containers.flatMap((container) => exitOf(container) ?? [])
  if (exit !== undefined) return exit
  if (isOver) return { is: "failed", why: phase, fix: "Retry." }
  if (containerStatuses.some(({ name, state }) => name === mainContainer && state?.running)) return { is: "running" }
  const waits = containers.flatMap(({ state }) => state?.waiting ?? [])
  const stuck = waits.find(({ reason = "" }) => hopeless.test(reason))
  if (stuck !== undefined) return { is: "failed", why: inWords(stuck) ?? "", fix: imageFix }
  return { is: "starting", why: inWords(conditionOf(pod, "PodScheduled", "False")) ?? inWords(waits[0]) }
}
