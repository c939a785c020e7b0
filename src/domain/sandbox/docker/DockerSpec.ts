import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import type { DockerFlag, Gpus, Ulimit } from "../../config/dockerFlags.js"
import { valuesOf } from "../../config/dockerFlags.js"
import { describeProblem } from "../../config/files/Problem.js"
import { isPinned } from "../../config/resolve.js"
import type { SettingKey } from "../../config/settings.js"
import type { Volume } from "../../config/Volume.js"
import { isHostPath, isMountedWithin, mountPoint, parseVolume } from "../../config/Volume.js"
import type { Built, PolicyInput } from "../../terminal/PolicyInput.js"
import { defaultProject, hostCwd, hostPath, problemWith } from "../../terminal/PolicyInput.js"
import { parseSize } from "../../text/size.js"
import type { BackendKind, Mount } from "../BackendKind.js"
import type { Lifecycle } from "../Lifecycle.js"
import type { NetworkAccess, NetworkMeans } from "../networkMode.js"
import { networkAccess } from "../networkMode.js"
import { openImage, openKey, openNetwork, openSecrets } from "../OpenKey.js"
import type { ProjectSpec } from "../project/ProjectSpec.js"
import { projectSpec } from "../project/ProjectSpec.js"
import type { SharedPath } from "../SharedPath.js"
import { dockerClient } from "./dockerClient.js"
import { dockerRun } from "./dockerRun.js"
import { extraArgs, extraArgsKey, forwardedByFlags } from "./extraArgs.js"
import { isContained } from "./isContained.js"

export interface DockerSpec extends Lifecycle, NetworkAccess {
  readonly backend: "docker"
  readonly client: DockerClient
  readonly image: string
  /** In a shared container one profile could use another's proxy, so only those with the same rules share one. */
  readonly sharedRules?: ReadonlyArray<unknown>
  /** 0 means no limit. */
  readonly cpus: number
  readonly memoryMb: number
  readonly diskMb: number
  /** 0 means the engine's default. */
  readonly shmBytes: number
  /** `user[:group]`, by name or id. Absent means the image's user. */
  readonly user: string | undefined
  readonly snapCompat: boolean
  readonly volumes: ReadonlyArray<Volume>
  /** Set where the one of `volumes` at /workspace is the working directory. */
  readonly project?: ProjectSpec
  /** Mounts in memory: the options for each path. */
  readonly tmpfs: Readonly<Record<string, string>>
  readonly tuning: DockerTuning
  /** The host directory behind /workspace and /root. Absent means that both are in memory. */
  readonly storage: string | undefined
  /** The source of the one of `volumes` that holds the credential files. */
  readonly credentialStage?: string
  /** Whether opening it also removes abandoned containers. That does not shape it, and redacted stays out of its key. */
  readonly reapsOrphans: Redacted.Redacted<boolean>
}

/** What only `terminal.docker_extra_args` can say. Absent or empty means our default, or else the engine's. */
export interface DockerTuning {
  readonly networkName: string | undefined
  readonly hostname: string | undefined
  /** `name:address`. */
  readonly hosts: ReadonlyArray<string>
  readonly dns: ReadonlyArray<string>
  readonly labels: Readonly<Record<string, string>>
  readonly readOnly: boolean
  readonly ulimits: ReadonlyArray<Ulimit>
  readonly pids: number | undefined
  readonly gpus: ReadonlyArray<Gpus>
  readonly platform: string | undefined
  readonly droppedCapabilities: ReadonlyArray<string>
}

/** How to find the engine, and the user's registry logins. */
export interface DockerClient {
  /** `DOCKER_HOST`. Absent means a context, or else one of the sockets. */
  readonly address: string | undefined
  /** `DOCKER_CERT_PATH`, when TLS is on. */
  readonly certificates: string | undefined
  /** `DOCKER_CONTEXT`. Absent means the current one of the Docker config. */
  readonly context: string | undefined
  /** Holds `config.json` and `contexts/`. */
  readonly configDirectory: string
  /** Where an engine may listen, in order of preference. */
  readonly sockets: ReadonlyArray<string>
  /** What a credential helper runs with. It does not shape the container, and redacted it stays out of its key. */
  readonly helperEnvironment: Redacted.Redacted<Readonly<Record<string, string>>>
}

/** Whether the user put something at a path, which then gets no mount of ours. */
export const mountsAt = ({ volumes, tmpfs }: Pick<DockerSpec, "volumes" | "tmpfs">, path: string): boolean =>
  Object.hasOwn(tmpfs, path) || volumes.some(({ target }) => mountPoint(target) === path)

/** The host directories behind a persistent workspace, in Hermes Agent's layout. */
export const storageVolumes = (spec: DockerSpec): Array<Volume> =>
  spec.storage === undefined
    ? []
    : [
        { source: `${spec.storage}/home`, target: "/root", options: "" },
        { source: `${spec.storage}/workspace`, target: "/workspace", options: "" }
      ].filter(({ target }) => !mountsAt(spec, target))

const sharedKey = ({ resolution: { settings } }: PolicyInput): string =>
  settings["terminal.docker_shared_container_key"]?.trim() ?? ""

const ownerOf = (input: PolicyInput): string => (sharedKey(input) === "" ? input.profile.directory : input.host.root)

const storageOf = (input: PolicyInput): string => {
  const configured = input.resolution.settings["terminal.sandbox_dir"]
  const key = sharedKey(input)
  const base = configured ? hostPath(input, "terminal.sandbox_dir", configured) : `${ownerOf(input)}/sandboxes`
  const folder = key.replace(/[^\w.-]/gu, (character) => `%${character.codePointAt(0)?.toString(16)}%`)
  if (key !== "") return `${base}/docker/shared_${folder}`
  // Profiles that name the same sandbox_dir (a pinned one, say) still get a workspace each.
  return `${base}/docker/${configured && input.profile.directory !== input.host.root ? `profile_${input.profile.name}` : "default"}`
}

const inWorkspace = (path: string): boolean => /^\/workspace(\/|$)/.test(path)

/** The volumes and in-memory mounts that the settings and the flags ask for. */
const mountsOf = (input: PolicyInput): Pick<DockerSpec, "volumes" | "tmpfs"> => {
  const { resolution } = input
  const { flags } = extraArgs(resolution)
  const onHost =
    (key: SettingKey) =>
    (volume: Volume): Volume =>
      isHostPath(volume.source) ? { ...volume, source: hostPath(input, key, volume.source) } : volume
  const flagged = valuesOf(flags, "--volume").map(onHost(extraArgsKey))
  const tmpfs = Object.fromEntries(valuesOf(flags, "--tmpfs").map(({ name, value }) => [mountPoint(name), value ?? ""]))
  const taken = [...flagged.map(({ target }) => target), ...Object.keys(tmpfs)]
  // A flag replaces a volume at its path. Under pinned flags, the user's volumes may not cover a part of it either.
  const guardsBelow = isPinned(resolution, extraArgsKey) && !isPinned(resolution, "terminal.docker_volumes")
  const pinsWorkspace =
    resolution.settings["terminal.docker_mount_cwd_to_workspace"] &&
    isPinned(resolution, "terminal.docker_mount_cwd_to_workspace") &&
    !isPinned(resolution, "terminal.docker_volumes")
  const isReplaced = ({ target }: Volume): boolean =>
    (pinsWorkspace && mountPoint(target) === "/workspace") ||
    taken.some((path) => (guardsBelow ? isMountedWithin(target, path) : mountPoint(target) === mountPoint(path)))
  const listed = resolution.settings["terminal.docker_volumes"]
    .flatMap((text) => parseVolume(text) ?? [])
    .filter((volume) => !isReplaced(volume))
    .map(onHost("terminal.docker_volumes"))
  return { volumes: [...listed, ...flagged], tmpfs }
}

/** With the cwd mount, `terminal.cwd` names the host side, unless it already points into /workspace. */
const mountsCwd = (input: PolicyInput): boolean =>
  input.resolution.settings["terminal.docker_mount_cwd_to_workspace"] && !mountsAt(mountsOf(input), "/workspace")

const tuningOf = (flags: ReadonlyArray<DockerFlag>): DockerTuning => ({
  networkName: valuesOf(flags, "--network").at(-1),
  hostname: valuesOf(flags, "--hostname").at(-1),
  hosts: valuesOf(flags, "--add-host"),
  dns: valuesOf(flags, "--dns"),
  labels: Object.fromEntries(valuesOf(flags, "--label").map(({ name, value }) => [name, value ?? ""])),
  readOnly: valuesOf(flags, "--read-only").at(-1) ?? false,
  ulimits: [...new Map(valuesOf(flags, "--ulimit").map((limit) => [limit.name, limit])).values()],
  pids: valuesOf(flags, "--pids-limit").at(-1),
  gpus: valuesOf(flags, "--gpus"),
  platform: valuesOf(flags, "--platform").at(-1),
  droppedCapabilities: valuesOf(flags, "--cap-drop")
})

/** A network that the user has named is there to be reached. */
const namesNetwork = ({ resolution }: PolicyInput): boolean =>
  valuesOf(extraArgs(resolution).flags, "--network").length > 0

const networkMeans: NetworkMeans = {
  networkKey: "terminal.docker_network",
  networkControl: { by: "proxy", isOpenByDefault: namesNetwork }
}

const accessOf = (input: PolicyInput): Pick<DockerSpec, keyof NetworkAccess | "sharedRules"> => {
  const access = networkAccess(input, networkMeans)
  if (!access.proxied || sharedKey(input) === "") return access
  const rules = Object.entries(input.resolution.settings).filter(([key]) =>
    /^(network|proxy|security\.website_\w+)\./.test(key)
  )
  return { ...access, sharedRules: rules }
}

const networkWarnings = (input: PolicyInput, { proxied, tuning }: DockerSpec): Array<string> =>
  proxied && (namesNetwork(input) || tuning.dns.length + tuning.hosts.length > 0)
    ? [
        `--network, --dns and --add-host in ${extraArgsKey} have no effect behind the proxy. To use them, set network.mode to open.`
      ]
    : []

const dockerSpec = (input: PolicyInput): Built<DockerSpec> => {
  const { settings } = input.resolution
  const { flags, problem } = extraArgs(input.resolution)
  if (problem !== undefined) return Either.left(problem)
  const { volumes, tmpfs } = mountsOf(input)
  const isUnfilled = ({ source, target }: Volume): boolean => `${source}:${target}`.includes("${")
  if (volumes.some(isUnfilled)) {
    const key = valuesOf(flags, "--volume").some(isUnfilled) ? extraArgsKey : "terminal.docker_volumes"
    return problemWith(input, key, `${key} refers to a variable that is not set. Set it.`)
  }
  const project = inWorkspace(settings["terminal.cwd"]) ? defaultProject(input) : hostCwd(input)
  const persistent = settings["terminal.container_persistent"]
  return Either.right({
    backend: "docker",
    client: dockerClient(input),
    image: settings["terminal.docker_image"],
    ...accessOf(input),
    cpus: settings["terminal.container_cpu"],
    memoryMb: settings["terminal.container_memory"],
    diskMb: settings["terminal.container_disk"],
    shmBytes: parseSize(settings["terminal.docker_shm_size"]) ?? 0,
    user: settings["terminal.docker_run_as_host_user"]
      ? `${input.host.uid}:${input.host.gid}`
      : valuesOf(flags, "--user").at(-1),
    snapCompat: settings["terminal.docker_snap_compat"],
    volumes: mountsCwd(input) ? [{ source: project, target: "/workspace", options: "" }, ...volumes] : volumes,
    ...(mountsCwd(input) && { project: projectSpec(input, project, ownerOf(input)) }),
    tmpfs,
    tuning: tuningOf(flags),
    storage: persistent ? storageOf(input) : undefined,
    reapsOrphans: Redacted.make(settings["terminal.docker_orphan_reaper"]),
    lifetime: !persistent ? "session" : settings["terminal.docker_persist_across_processes"] ? "persistent" : "process",
    idleSeconds: settings["terminal.lifetime_seconds"]
  })
}

const allMounts = (spec: DockerSpec): Array<Mount> => {
  // A remote engine mounts its own machine's paths.
  if (!(spec.client.address ?? "unix:").startsWith("unix:")) return []
  const inMemory = ["/tmp", "/var/tmp", "/run", "/dev", "/proc", ...Object.keys(spec.tmpfs)]
  return [
    ...spec.volumes.map(({ source, target }) => ({ source, target: mountPoint(target), isWorkspace: false })),
    ...storageVolumes(spec).map(({ source, target }) => ({ source, target, isWorkspace: true })),
    ...inMemory.map((target) => ({ source: "", target, isWorkspace: false }))
  ]
}

const sharedPaths = (spec: DockerSpec): Array<SharedPath> => {
  const shared = (
    kind: SharedPath["kind"],
    key: SharedPath["key"],
    { source, target, options }: Volume
  ): SharedPath => ({
    ...{ path: source, at: mountPoint(target), kind, key },
    isWritable: !options.split(",").includes("ro")
  })
  const isProject = ({ target }: Volume): boolean => spec.project !== undefined && mountPoint(target) === "/workspace"
  return [
    ...spec.volumes
      .filter(({ source }) => source !== spec.credentialStage)
      .map((volume) =>
        isProject(volume)
          ? shared("project", "terminal.docker_mount_cwd_to_workspace", volume)
          : shared("other", "terminal.docker_volumes", volume)
      ),
    ...storageVolumes(spec).map((volume) => shared("workspace", "terminal.container_persistent", volume))
  ]
}

export const docker: BackendKind<DockerSpec> = {
  spec: dockerSpec,
  describe: ({ image }) => `a Docker container of ${image}`,
  runsOn: "own files",
  contains: isContained,
  // The host side of the mount says nothing about where in the container to start.
  directory: (input) => (mountsCwd(input) && !inWorkspace(input.resolution.settings["terminal.cwd"]) ? "." : undefined),
  variables: ({ resolution }) => ({
    fixed: resolution.settings["terminal.docker_env"],
    forwarded: [...resolution.settings["terminal.docker_forward_env"], ...forwardedByFlags(resolution)],
    // A grant beats a `docker_env` entry, as in Hermes Agent, unless that entry is pinned.
    isFirm: (name) => isPinned(resolution, `terminal.docker_env.${name}`)
  }),
  mounts: allMounts,
  sharedPaths,
  projectAt: "/workspace",
  mountCredentials: (spec, mount) => ({
    ...spec,
    credentialStage: mount.source,
    volumes: [...spec.volumes, { ...mount, options: "ro" }]
  }),
  // An engine cannot put a second mount at ours, or make a mount point in it.
  mountInTheWay: ({ volumes, tmpfs }, ours) =>
    [...volumes.map(({ target }) => target), ...Object.keys(tmpfs)].find((target) => isMountedWithin(target, ours)),
  ...networkMeans,
  keepsFiles: "on the host",
  fixesIdleTime: true,
  sharedKey,
  warnings: (input, spec) => [
    ...extraArgs(input.resolution).warnings.map(describeProblem),
    ...networkWarnings(input, spec)
  ],
  run: dockerRun,
  headline: ["terminal.docker_image", "terminal.container_persistent"],
  openKeys: [
    openKey("terminal.docker_mount_cwd_to_workspace", false, "mounts the project"),
    openNetwork("terminal.docker_network"),
    openSecrets,
    openKey("terminal.docker_forward_env", [], "passes the host's variables"),
    openKey("terminal.docker_env", undefined, "sets variables, also from the profile's secrets"),
    openKey("terminal.docker_shared_container_key", "", "joins another profile's container"),
    openKey("terminal.docker_run_as_host_user", false, "runs as the host's user"),
    openImage("terminal.docker_image")
  ]
}
