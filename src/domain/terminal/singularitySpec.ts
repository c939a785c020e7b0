import * as Redacted from "effect/Redacted"
import { isPinned } from "../config/resolve.js"
import { variableText } from "../config/secrets/variables.js"
import type { SingularitySpec } from "../sandbox/SingularitySpec.js"
import { isRegistryAddress } from "../sandbox/SingularitySpec.js"
import type { PolicyInput } from "./PolicyInput.js"
import { hostPath } from "./PolicyInput.js"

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

export const singularitySpec = (input: PolicyInput): SingularitySpec => {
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
    network: settings["terminal.singularity_network"],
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
