import * as Either from "effect/Either"
import { variableText } from "../../config/secrets/variables.js"
import type { PolicyInput } from "../../terminal/PolicyInput.js"
import { hostCwd, hostPath } from "../../terminal/PolicyInput.js"
import { resolvePath } from "../../text/paths.js"
import type { BackendKind } from "../BackendKind.js"
import { kubeconfigsOf } from "../kubernetes/kubernetesClient.js"
import type { NetworkAccess, NetworkMeans } from "../networkMode.js"
import { describeAccess, networkAccess } from "../networkMode.js"
import { openKey, openNetwork, openSecrets } from "../OpenKey.js"
import type { ProjectSpec } from "../project/ProjectSpec.js"
import { projectSpec } from "../project/ProjectSpec.js"
import type { RunMount } from "../RunSupport.js"
import { bubblewrapRun } from "./bubblewrapRun.js"

export interface BubblewrapSpec extends NetworkAccess {
  readonly backend: "bubblewrap"
  /** Commands can change the repository that its directory lies in, or else that directory. */
  readonly project: ProjectSpec
  /** The HOME of commands, and their PATH, which tells whose caches they need. */
  readonly home: string
  readonly path: string
  /** More paths that commands can change, and more that they cannot see. A relative one starts at the project's root. */
  readonly writable: ReadonlyArray<string>
  readonly hidden: ReadonlyArray<string>
  /** 0 means no limit. */
  readonly pidsLimit: number
  /** The host directory that commands see, read-only, as `~/.hermes`. */
  readonly credentialStage?: string
  readonly runMounts?: ReadonlyArray<RunMount>
  /** Where the profile's variables say that an agent or a container engine listens. */
  readonly sockets: ReadonlyArray<string>
  /** The files with another backend's login. */
  readonly logins: ReadonlyArray<string>
}

const networkMeans: NetworkMeans = {
  networkKey: "terminal.bubblewrap_network",
  networkControl: { by: "proxy", publishesPorts: true }
}

const isRelative = (path: string): boolean => !/^(\/|~(\/|$))/.test(path)

export const bubblewrapSpec = (input: PolicyInput): BubblewrapSpec => {
  const { settings, variables } = input.resolution
  const project = projectSpec(input, hostCwd(input))
  const writableKey = "terminal.bubblewrap_writable_paths"
  return {
    backend: "bubblewrap",
    project,
    ...networkAccess(input, networkMeans),
    home: variableText(variables, "HOME") ?? input.host.home,
    path: variableText(variables, "PATH") ?? "",
    writable: settings[writableKey].map((path) => (isRelative(path) ? path : hostPath(input, writableKey, path))),
    // The list holds the entries of all layers, so `~` stands for every home that it may have meant.
    hidden: settings["terminal.bubblewrap_hidden_paths"].flatMap((path) =>
      isRelative(path) ? path : project.homes.map((home) => resolvePath(path, { cwd: "/", home }))
    ),
    pidsLimit: Math.ceil(settings["terminal.bubblewrap_pids_limit"]),
    logins: kubeconfigsOf(input),
    sockets: ["SSH_AUTH_SOCK", "DOCKER_HOST", "CONTAINER_HOST"]
      .map((name) => variableText(variables, name)?.replace(/^unix:\/\//, "") ?? "")
      .filter((path) => path.startsWith("/"))
  }
}

export const bubblewrap: BackendKind<BubblewrapSpec> = {
  spec: (input) => Either.right(bubblewrapSpec(input)),
  describe: ({ project, writable, ...access }) =>
    `a sandbox on this machine that can write only to the project of ${project.directory}, ${writable.map((path) => `${path}, `).join("")}its own caches and /tmp${describeAccess(access)}`,
  runsOn: "host files",
  contains: () => false,
  directory: hostCwd,
  // The host's side would show what the sandbox is told to hide.
  mounts: ({ hidden, project: { directory } }) =>
    hidden.length > 0 ? [] : [{ source: directory, target: directory, isWorkspace: false }],
  sharedPaths: ({ project: { directory }, writable }) => [
    { path: directory, isWritable: true, kind: "project", key: "terminal.cwd" },
    ...writable.map(
      (path) => ({ path, isWritable: true, kind: "other", key: "terminal.bubblewrap_writable_paths" }) as const
    )
  ],
  conceals: ({ hidden }) => hidden,
  mountCredentials: (spec, { source }) => ({ ...spec, credentialStage: source }),
  ...networkMeans,
  run: bubblewrapRun,
  headline: [],
  openKeys: [
    openKey("terminal.cwd", undefined, "chooses the project that commands can write"),
    openNetwork("terminal.bubblewrap_network"),
    openSecrets
  ]
}
