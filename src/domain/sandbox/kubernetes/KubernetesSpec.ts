import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import type { Built, PolicyInput } from "../../terminal/PolicyInput.js"
import { problemWith } from "../../terminal/PolicyInput.js"
import { parseSize } from "../../text/size.js"
import type { BackendKind } from "../BackendKind.js"
import type { Lifecycle } from "../Lifecycle.js"
import { lifecycleOf } from "../Lifecycle.js"
import type { NetworkAccess, NetworkMeans } from "../networkMode.js"
import { describeAccess, networkAccess } from "../networkMode.js"
import { openImage, openKey } from "../OpenKey.js"
import { isolationProbe } from "./isolationProbe.js"
import type { KubernetesClient } from "./kubernetesClient.js"
import { kubernetesClient } from "./kubernetesClient.js"

export interface KubernetesSpec extends Lifecycle, NetworkAccess {
  readonly backend: "kubernetes"
  readonly client: KubernetesClient
  /** Absent means the context's, then `default`. */
  readonly namespace: string | undefined
  readonly image: string
  /** The id of both the user and the group. */
  readonly user: number
  readonly runtimeClass: string | undefined
  /** 0 means no limit. */
  readonly cpus: number
  readonly memoryMb: number
  readonly diskMb: number
  /** The share of the CPU and memory limits that the pod requests. */
  readonly requestShare: number
  /** Of a persistent sandbox's claim. An absent class means the cluster's default. */
  readonly volume: { readonly bytes: number; readonly storageClass: string | undefined }
  /** It does not shape the pod, and redacted it stays out of its key. */
  readonly startSeconds: Redacted.Redacted<number>
}

export const podHome = "/home/hermes"
export const podWorkspace = "/workspace"

const networkMeans: NetworkMeans = {
  networkKey: undefined,
  networkControl: {
    by: "proxy",
    isolation: { claim: "cannot dial the cluster's API server", test: `${isolationProbe}; is_blocked` }
  }
}

/** RFC 1123, as the API server has it. */
const label = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/
const subdomain = /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/

export const isNamespaceName = (name: string): boolean => label.test(name)

const names = [
  ["terminal.kubernetes_namespace", label],
  ["terminal.kubernetes_runtime_class", subdomain],
  ["terminal.kubernetes_storage_class", subdomain]
] as const

const kubernetesSpec = (input: PolicyInput): Built<KubernetesSpec> => {
  const { settings } = input.resolution
  const [misnamed] = names.find(([key, shape]) => !shape.test(settings[key] ?? "unset")) ?? []
  if (misnamed !== undefined)
    return problemWith(input, misnamed, `${misnamed} must be a name of lower-case letters, digits and hyphens.`)
  const user = settings["terminal.kubernetes_user"]
  if (!Number.isInteger(user))
    return problemWith(input, "terminal.kubernetes_user", "terminal.kubernetes_user must be a user id, such as 1000.")
  const bytes = parseSize(settings["terminal.kubernetes_volume_size"]) ?? 0
  if (bytes < 2 ** 20) {
    const message = "terminal.kubernetes_volume_size must be 1m or more, such as 10g."
    return problemWith(input, "terminal.kubernetes_volume_size", message)
  }
  return Either.right({
    backend: "kubernetes",
    ...lifecycleOf(input),
    ...networkAccess(input, networkMeans),
    client: kubernetesClient(input),
    namespace: settings["terminal.kubernetes_namespace"],
    image: settings["terminal.kubernetes_image"],
    user,
    runtimeClass: settings["terminal.kubernetes_runtime_class"],
    cpus: settings["terminal.container_cpu"],
    memoryMb: settings["terminal.container_memory"],
    diskMb: settings["terminal.container_disk"],
    requestShare: settings["terminal.kubernetes_request_share"],
    volume: { bytes, storageClass: settings["terminal.kubernetes_storage_class"] },
    startSeconds: Redacted.make(settings["terminal.kubernetes_start_timeout"])
  })
}

export const kubernetes: BackendKind<KubernetesSpec> = {
  spec: kubernetesSpec,
  describe: (spec) =>
    `a Kubernetes pod of ${spec.image}${spec.namespace === undefined ? "" : ` in ${spec.namespace}`}${describeAccess(spec)}`,
  runsOn: "own files",
  contains: () => true,
  layout: () => ({ home: podHome, start: podWorkspace }),
  ...networkMeans,
  keepsFiles: "in the sandbox",
  fixesIdleTime: true,
  // All of a profile's pods there have the same volume.
  account: ({ client, namespace }) => [client.files, client.context, namespace],
  headline: ["terminal.kubernetes_image", "terminal.container_persistent"],
  openKeys: [
    openImage("terminal.kubernetes_image"),
    openKey("terminal.kubernetes_user", undefined, "chooses the user, which cannot be root"),
    openKey("terminal.kubernetes_volume_size", undefined, "chooses the size of the volume")
  ]
}
