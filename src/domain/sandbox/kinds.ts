/** The table of backends. Other code asks a row, and never compares a backend's name. */
import type { BackendName } from "../config/backendNames.js"
import { builtInBackends, isBuiltInBackend } from "../config/backendNames.js"
import type { Built, PolicyInput } from "../terminal/PolicyInput.js"
import type { BackendKind } from "./BackendKind.js"
import { bubblewrap } from "./bubblewrap/BubblewrapSpec.js"
import { daytona } from "./daytona/DaytonaSpec.js"
import { docker } from "./docker/DockerSpec.js"
import { kubernetes } from "./kubernetes/KubernetesSpec.js"
import { local } from "./local/LocalSpec.js"
import { modal } from "./modal/ModalSpec.js"
import { plugin } from "./plugin/PluginSpec.js"
import type { SandboxSpec } from "./SandboxSpec.js"
import { singularity } from "./singularity/SingularitySpec.js"
import { ssh } from "./ssh/SshSpec.js"
import { vercel } from "./vercel/VercelSpec.js"

export const backendKinds = {
  local,
  docker,
  ssh,
  bubblewrap,
  singularity,
  kubernetes,
  modal,
  daytona,
  vercel_sandbox: vercel,
  plugin
} satisfies { readonly [Name in BackendName]: BackendKind<{ readonly backend: Name }> }

/** By the name in `terminal.backend`, or in a spec. */
export const backendKind = (name: string): BackendKind<SandboxSpec> =>
  backendKinds[isBuiltInBackend(name) ? name : "plugin"]

export const chosenBackend = ({ resolution }: PolicyInput): BackendKind<SandboxSpec> =>
  backendKind(resolution.settings["terminal.backend"])

export const sandboxSpec = (input: PolicyInput): Built<SandboxSpec> => chosenBackend(input).spec(input)

/** Where a session starts. It may be relative to, and `~` means the home in, the sandbox. */
export const startDirectory = (input: PolicyInput): string =>
  chosenBackend(input).directory?.(input) ?? input.resolution.settings["terminal.cwd"].replace(/^(auto|cwd)$/, ".")

export const runsOnHost = (name: string): boolean => backendKind(name).runsOn === "host"

/** Whether a command's path means the same to this process. */
export const seesHostFiles = (name: string): boolean => backendKind(name).runsOn !== "own files"

/** The backends whose sandboxes can outlive the process, and be listed. */
export const inventoried: ReadonlyArray<string> = builtInBackends.filter((name) => backendKind(name).keepsFiles)

/** The one that is no sandbox. */
export const hostBackend: BackendName = "local"

/** For someone who asks for a sandbox and has chosen none. */
export const defaultSandbox: BackendName = "docker"
