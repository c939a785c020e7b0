/** The objects that make up a sandbox. No variable goes in them: variables travel in the channel. */
import { createHash } from "node:crypto"
import type * as Sdk from "@kubernetes/client-node"
import * as Redacted from "effect/Redacted"
import { isolationProbe } from "../../../domain/sandbox/kubernetes/isolationProbe.js"
import type { KubernetesSpec } from "../../../domain/sandbox/kubernetes/KubernetesSpec.js"
import { podHome, podWorkspace } from "../../../domain/sandbox/kubernetes/KubernetesSpec.js"
import type { Ownership } from "../../../domain/sandbox/SandboxRecord.js"
import { keepAlive } from "../keepAlive.js"

export const label = {
  installation: "hermes.installation",
  digest: "hermes.digest",
  lifetime: "hermes.lifetime",
  /** The name of the claim that the pod mounts. */
  volume: "hermes.volume",
  /** `isolated` or `open`. */
  network: "hermes.network"
} as const

/** A label's value could not hold these. */
export const annotation = { owner: "hermes.owner", image: "hermes.image" } as const

export const mainContainer = "sandbox"

/** The first container's status when the pod can still reach the cluster. */
export const notIsolated = 78

export const podName = ({ digest }: Pick<Ownership, "digest">): string => `hermes-${digest}`

/** One for each profile, so that its files outlast a change of image, limits or network mode. */
export const volumeName = ({ installation, owner }: Ownership): string =>
  `hermes-files-${createHash("sha256")
    .update(JSON.stringify([installation, owner]))
    .digest("hex")
    .slice(0, 24)}`

const metadataOf = (spec: KubernetesSpec, { installation, digest, owner }: Ownership): Sdk.V1ObjectMeta => ({
  labels: {
    "app.kubernetes.io/name": "hermes-sandbox",
    [label.installation]: installation,
    [label.digest]: digest,
    [label.lifetime]: spec.lifetime
  },
  annotations: { [annotation.owner]: owner, [annotation.image]: spec.image }
})

export const volumeManifest = (spec: KubernetesSpec, ownership: Ownership): Sdk.V1PersistentVolumeClaim => ({
  metadata: { ...metadataOf(spec, ownership), name: volumeName(ownership) },
  spec: {
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: `${Math.ceil(spec.volume.bytes / 2 ** 20)}Mi` } },
    ...(spec.volume.storageClass !== undefined && { storageClassName: spec.volume.storageClass })
  }
})

/** It allows nothing, in either direction. Exec does not use the pod's network. */
export const policyManifest: Sdk.V1NetworkPolicy = {
  metadata: { name: "hermes-sandbox-isolated" },
  spec: { podSelector: { matchLabels: { [label.network]: "isolated" } }, policyTypes: ["Ingress", "Egress"] }
}

/** With no request of its own, a pod would reserve its whole limit. */
const resourcesOf = ({ cpus, memoryMb, diskMb, requestShare }: KubernetesSpec): Sdk.V1ResourceRequirements => {
  const amounts = (share: number, diskShare: number): Record<string, string> => ({
    ...(cpus > 0 && { cpu: `${Math.ceil(cpus * 1000 * share)}m` }),
    ...(memoryMb > 0 && { memory: `${Math.ceil(memoryMb * share)}Mi` }),
    ...(diskMb > 0 && { "ephemeral-storage": `${Math.ceil(diskMb * diskShare)}Mi` })
  })
  return { limits: amounts(1, 1), requests: amounts(requestShare, 0) }
}

/**
 * A network plugin may apply a policy some seconds after the pod starts, so this waits up to `$1` seconds. It takes two
 * blocked tries in a row, since one lost packet proves nothing.
 */
const awaitIsolation = `${isolationProbe}
for ((blocked = 0; blocked < 2; )); do
  is_blocked
  case $? in
    0) blocked=$((blocked + 1)) ;;
    1) blocked=0; ((SECONDS < $1)) || { echo "$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT"; exit ${notIsolated}; } ;;
    *) echo "the network policy cannot be checked: $said"; exit 1 ;;
  esac
  sleep 0.1
done`

/** The kubelet would make the two folders as root, and git refuses a repository that belongs to another user. */
const makeFolders = "[[ -d /files/workspace && -d /files/home ]] || mkdir -p /files/workspace /files/home"

const prepareArgv = ({ network, startSeconds }: KubernetesSpec): Array<string> => [
  ...["/bin/sh", "-c", 'command -v bash >/dev/null || { echo "the image has no bash"; exit 127; }; exec bash -c "$@"'],
  ...["sh", network ? makeFolders : `${awaitIsolation}\n${makeFolders}`],
  ...["prepare", String(Math.ceil(Redacted.value(startSeconds) / 10))]
]

/** The kubelet expands `$(NAME)` in a command, and turns `$$` into `$`. */
const literally = (argv: ReadonlyArray<string>): Array<string> => argv.map((word) => word.split("$").join("$$"))

/** The relay answers names on port 53, and takes connections on ports such as 443. */
const namesFromRelay: Partial<Sdk.V1PodSpec> = { dnsPolicy: "None", dnsConfig: { nameservers: ["127.0.0.1"] } }
const lowPorts: Sdk.V1Sysctl = { name: "net.ipv4.ip_unprivileged_port_start", value: "0" }

/** A volume can be on one node at a time, and a pod of the profile's earlier settings may still have it. */
const besideItsVolume = (volume: string): Sdk.V1Affinity => ({
  podAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [
      { labelSelector: { matchLabels: { [label.volume]: volume } }, topologyKey: "kubernetes.io/hostname" }
    ]
  }
})

/**
 * The network is checked in an init container. So no command can run before the check or alter it, and a pod that is
 * running has passed it.
 */
export const podManifest = (spec: KubernetesSpec, ownership: Ownership): Sdk.V1Pod => {
  const { labels, annotations } = metadataOf(spec, ownership)
  const volume = spec.lifetime === "persistent" ? volumeName(ownership) : undefined
  const container = (name: string, argv: ReadonlyArray<string>): Sdk.V1Container => ({
    name,
    image: spec.image,
    imagePullPolicy: "IfNotPresent",
    command: literally(argv),
    resources: resourcesOf(spec),
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } }
  })
  return {
    metadata: {
      name: podName(ownership),
      labels: {
        ...labels,
        [label.network]: spec.network ? "open" : "isolated",
        ...(volume && { [label.volume]: volume }),
        // A mesh's proxy would bring an identity, and a way out.
        "sidecar.istio.io/inject": "false",
        "istio.io/dataplane-mode": "none"
      },
      annotations: { ...annotations, "linkerd.io/inject": "disabled" }
    },
    spec: {
      restartPolicy: "Never",
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 2,
      ...(spec.runtimeClass !== undefined && { runtimeClassName: spec.runtimeClass }),
      ...(!spec.network && namesFromRelay),
      ...(volume && { affinity: besideItsVolume(volume) }),
      securityContext: {
        runAsNonRoot: true,
        runAsUser: spec.user,
        runAsGroup: spec.user,
        fsGroup: spec.user,
        fsGroupChangePolicy: "OnRootMismatch",
        seccompProfile: { type: "RuntimeDefault" },
        ...(spec.proxied && { sysctls: [lowPorts] })
      },
      volumes: [
        { name: "files", ...(volume ? { persistentVolumeClaim: { claimName: volume } } : { emptyDir: {} }) },
        { name: "tmp", emptyDir: {} }
      ],
      initContainers: [
        { ...container("prepare", prepareArgv(spec)), volumeMounts: [{ name: "files", mountPath: "/files" }] }
      ],
      containers: [
        {
          ...container(mainContainer, ["/bin/sh", "-c", ...keepAlive(spec.idleSeconds)]),
          workingDir: podWorkspace,
          env: [{ name: "HOME", value: podHome }],
          volumeMounts: [
            { name: "files", mountPath: podWorkspace, subPath: "workspace" },
            { name: "files", mountPath: podHome, subPath: "home" },
            { name: "tmp", mountPath: "/tmp" }
          ]
        }
      ]
    }
  }
}
