import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { isPinned } from "../../config/resolve.js"
import { variableText } from "../../config/secrets/variables.js"
import type { PolicyInput } from "../../terminal/PolicyInput.js"
import { hostPath } from "../../terminal/PolicyInput.js"
import type { BackendKind, HostMount } from "../BackendKind.js"
import type { Lifecycle } from "../Lifecycle.js"
import type { NetworkAccess, NetworkMeans } from "../networkMode.js"
import { describeAccess, networkAccess } from "../networkMode.js"
import { openImage, openNetwork } from "../OpenKey.js"

export interface SingularitySpec extends Lifecycle, NetworkAccess {
  readonly backend: "singularity"
  /** Where to look for the program. Every entry is absolute. */
  readonly path: ReadonlyArray<string>
  /** A registry address, or the absolute path of a SIF file or a sandbox directory. */
  readonly image: string
  /** 0 means no limit. Apptainer has none on disk, so that one can only be reported. */
  readonly cpus: number
  readonly memoryMb: number
  readonly diskMb: number
  /** Holds the converted images and the directory of each running sandbox. */
  readonly directory: string
  /** Holds `workspace` and `home`. Absent means that they end with the sandbox. */
  readonly storage: string | undefined
  /** Host paths that commands may read. */
  readonly readOnly: ReadonlyArray<HostMount>
  /** The source of the one of those that holds the credential files. */
  readonly credentialStage?: string
  /** Directories that an image must not contain, since commands can read all of it. */
  readonly hidden: ReadonlyArray<string>
  /** Where the user's systemd listens. Only it can set limits for an unprivileged user. */
  readonly sessionBus: Redacted.Redacted<Readonly<Record<string, string>>>
  /** Proxies, certificates and the registry login. Only a download gets these, never a sandbox. */
  readonly pullEnvironment: Redacted.Redacted<Readonly<Record<string, string>>>
}

export const isRegistryAddress = (image: string): boolean => /^(docker|oras|library|shub):\/\//.test(image)

const forSessionBus = /^(XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS)$/

const forPulls =
  /^(HOME|(HTTPS?|NO)_PROXY|(https?|no)_proxy|SSL_CERT_(FILE|DIR)|(APPTAINER|SINGULARITY)_DOCKER_(USERNAME|PASSWORD))$/

const variablesLike = ({ resolution }: PolicyInput, names: RegExp): Redacted.Redacted<Record<string, string>> =>
  Redacted.make(
    Object.fromEntries(
      Array.from(resolution.variables)
        .filter(([name, { source }]) => names.test(name) && source !== "project")
        .map(([name, { value }]) => [name, Redacted.value(value)])
    )
  )

/** Under a pinned backend, a user's own `apptainer` could run commands anywhere. */
const searchPath = ({ resolution }: PolicyInput): string => {
  const { pinned, handedBack } = resolution.managed.closed
  const isOpen = !isPinned(resolution, "terminal.backend") || pinned.has("PATH") || handedBack.includes("PATH")
  return isOpen ? (variableText(resolution.variables, "PATH") ?? "") : "/usr/local/bin:/usr/bin:/bin"
}

const networkMeans: NetworkMeans = {
  networkKey: "terminal.singularity_network",
  networkControl: { by: "proxy", publishesPorts: true }
}

const singularitySpec = (input: PolicyInput): SingularitySpec => {
  const { resolution, profile, host } = input
  const { settings } = resolution
  const image = settings["terminal.singularity_image"]
  const configured = settings["terminal.sandbox_dir"]
  const base = configured ? hostPath(input, "terminal.sandbox_dir", configured) : `${profile.directory}/sandboxes`
  // Profiles that name the same sandbox_dir (a pinned one, say) still get a workspace each.
  const workspace = configured && profile.directory !== host.root ? `profile_${profile.name}` : "default"
  const persistent = settings["terminal.container_persistent"]
  return {
    backend: "singularity",
    // A relative entry would let a project supply the program.
    path: searchPath(input)
      .split(":")
      .filter((entry) => entry.startsWith("/")),
    image: isRegistryAddress(image) ? image : hostPath(input, "terminal.singularity_image", image),
    ...networkAccess(input, networkMeans),
    cpus: settings["terminal.container_cpu"],
    memoryMb: settings["terminal.container_memory"],
    diskMb: settings["terminal.container_disk"],
    directory: `${base}/singularity`,
    storage: persistent ? `${base}/singularity/${workspace}` : undefined,
    readOnly: [],
    hidden: [host.home, host.accountHome, host.root, profile.directory],
    sessionBus: variablesLike(input, forSessionBus),
    pullEnvironment: variablesLike(input, forPulls),
    // The files persist. The instance ends with this process, so that nothing runs unwatched on a shared machine.
    lifetime: persistent ? "process" : "session",
    idleSeconds: settings["terminal.lifetime_seconds"]
  }
}

export const singularity: BackendKind<SingularitySpec> = {
  spec: (input) => Either.right(singularitySpec(input)),
  describe: (spec) => `an Apptainer container of ${spec.image}${describeAccess(spec)}`,
  runsOn: "own files",
  contains: () => true,
  sharedPaths: ({ storage }) =>
    storage === undefined
      ? []
      : [
          { path: storage, at: "/workspace", isWritable: true, kind: "workspace", key: "terminal.container_persistent" }
        ],
  mountCredentials: (spec, mount) => ({ ...spec, credentialStage: mount.source, readOnly: [...spec.readOnly, mount] }),
  ...networkMeans,
  keepsFiles: "on the host",
  headline: ["terminal.singularity_image", "terminal.container_persistent"],
  openKeys: [openImage("terminal.singularity_image"), openNetwork("terminal.singularity_network")]
}
