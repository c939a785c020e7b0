/** Makes sure that the namespace's NetworkPolicies leave a pod no way in or out. The pod itself checks that they are enforced. */
import type * as Sdk from "@kubernetes/client-node"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Cluster } from "./Cluster.js"
import { failed } from "./failed.js"
import { policyManifest } from "./manifests.js"

type Labels = Readonly<Record<string, string>>

const meets = (labels: Labels, { key, operator, values = [] }: Sdk.V1LabelSelectorRequirement): boolean => {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined
  const isAmong = value !== undefined && values.includes(value)
  return (
    { In: isAmong, NotIn: !isAmong, Exists: value !== undefined, DoesNotExist: value === undefined }[operator] ?? true
  )
}

const selects = ({ spec }: Sdk.V1NetworkPolicy, labels: Labels): boolean =>
  Object.entries(spec?.podSelector?.matchLabels ?? {}).every(([key, value]) => labels[key] === value) &&
  (spec?.podSelector?.matchExpressions ?? []).every((requirement) => meets(labels, requirement))

const directions = [
  { type: "Ingress", rules: "ingress" },
  { type: "Egress", rules: "egress" }
] as const

const governs = ({ spec }: Sdk.V1NetworkPolicy, type: string): boolean => spec?.policyTypes?.includes(type) === true

const allowsSomething = (policy: Sdk.V1NetworkPolicy): boolean =>
  directions.some(({ type, rules }) => governs(policy, type) && (policy.spec?.[rules]?.length ?? 0) > 0)

/** Policies add up, so any other that allows such a pod something would open it. The result is whether ours had to be made. */
export const ensureIsolation = (cluster: Cluster, labels: Labels): Effect.Effect<boolean, BackendFailed> =>
  Effect.gen(function* () {
    const selecting = Effect.map(
      cluster.call("list the network policies", ({ networking, namespace }) =>
        networking.listNamespacedNetworkPolicy({ namespace })
      ),
      (list) => (list?.items ?? []).filter((policy) => selects(policy, labels))
    )
    for (const isMade of [false, true]) {
      const policies = yield* selecting
      const opening = policies.find(allowsSomething)
      if (opening !== undefined)
        return yield* failed(
          `network.mode cannot be enforced: the NetworkPolicy ${opening.metadata?.name} in ${cluster.namespace} lets sandboxes past the proxy. Use a namespace of their own in terminal.kubernetes_namespace, or set network.mode to open.`
        )
      if (directions.every(({ type }) => policies.some((policy) => governs(policy, type)))) return isMade
      if (!isMade)
        yield* cluster.call(
          "create the network policy",
          ({ networking, namespace }) => networking.createNamespacedNetworkPolicy({ namespace, body: policyManifest }),
          409
        )
    }
    return yield* failed(
      `network.mode cannot be enforced: the NetworkPolicy ${policyManifest.metadata?.name} in ${cluster.namespace} was changed. Delete it, and the next command makes it anew.`
    )
  })
