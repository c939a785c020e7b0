import * as Either from "effect/Either"
import { variableText } from "../config/secrets/variables.js"
import type { DockerSpec } from "../sandbox/DockerSpec.js"
import { parseSize } from "../sandbox/size.js"
import { isHostPath, parseVolume } from "../sandbox/Volume.js"
import type { Built, PolicyInput } from "./PolicyInput.js"
import { hostCwd, hostPath, problemWith, workingDirectory } from "./PolicyInput.js"

export const sharedKey = ({ resolution: { settings } }: PolicyInput): string =>
  settings["terminal.backend"] === "docker" ? (settings["terminal.docker_shared_container_key"]?.trim() ?? "") : ""

const storageOf = (input: PolicyInput): string => {
  const configured = input.resolution.settings["terminal.sandbox_dir"]
  const key = sharedKey(input)
  const owner = key === "" ? input.profile.directory : input.host.root
  const base = configured ? hostPath(input, "terminal.sandbox_dir", configured) : `${owner}/sandboxes`
  const folder = key.replace(/[^\w.-]/gu, (character) => `%${character.codePointAt(0)?.toString(16)}%`)
  if (key !== "") return `${base}/docker/shared_${folder}`
  // Profiles that name the same sandbox_dir (a pinned one, say) still get a workspace each.
  return `${base}/docker/${configured && input.profile.directory !== input.host.root ? `profile_${input.profile.name}` : "default"}`
}

const inWorkspace = (path: string): boolean => /^\/workspace(\/|$)/.test(path)

/** With the cwd mount, `terminal.cwd` names the host side, unless it already points into /workspace. */
const mountsCwd = ({ resolution: { settings } }: PolicyInput): boolean =>
  settings["terminal.docker_mount_cwd_to_workspace"] &&
  !settings["terminal.docker_volumes"].some((volume) => parseVolume(volume)?.target === "/workspace")

export const dockerSpec = (input: PolicyInput): Built<DockerSpec> => {
  const { settings, variables } = input.resolution
  const [extra] = settings["terminal.docker_extra_args"]
  if (extra !== undefined) {
    const message = `terminal.docker_extra_args is not supported (${extra.split(/[=\s]/)[0]}). Use the docker_* settings instead.`
    return problemWith(input, "terminal.docker_extra_args", message)
  }
  const volumes = settings["terminal.docker_volumes"]
    .flatMap((text) => parseVolume(text) ?? [])
    .map((volume) =>
      isHostPath(volume.source)
        ? { ...volume, source: hostPath(input, "terminal.docker_volumes", volume.source) }
        : volume
    )
  if (volumes.some(({ source, target }) => `${source}:${target}`.includes("${"))) {
    return problemWith(
      input,
      "terminal.docker_volumes",
      "terminal.docker_volumes refers to a variable that is not set. Set it."
    )
  }
  const project = inWorkspace(settings["terminal.cwd"]) ? workingDirectory(input) : hostCwd(input)
  const persistent = settings["terminal.container_persistent"]
  const certificates = variableText(variables, "DOCKER_CERT_PATH")
  return Either.right({
    backend: "docker",
    engine: {
      address: variableText(variables, "DOCKER_HOST") || "unix:///var/run/docker.sock",
      certificates:
        certificates || (variableText(variables, "DOCKER_TLS_VERIFY") ? `${input.host.home}/.docker` : undefined)
    },
    image: settings["terminal.docker_image"],
    network: settings["terminal.docker_network"],
    cpus: settings["terminal.container_cpu"],
    memoryMb: settings["terminal.container_memory"],
    diskMb: settings["terminal.container_disk"],
    shmBytes: parseSize(settings["terminal.docker_shm_size"]) ?? 0,
    user: settings["terminal.docker_run_as_host_user"] ? `${input.host.uid}:${input.host.gid}` : undefined,
    snapCompat: settings["terminal.docker_snap_compat"],
    volumes: mountsCwd(input) ? [{ source: project, target: "/workspace", options: "" }, ...volumes] : volumes,
    storage: persistent ? storageOf(input) : undefined,
    lifetime: !persistent ? "session" : settings["terminal.docker_persist_across_processes"] ? "persistent" : "process"
  })
}

/** Whether `terminal.cwd` is the host side of the mount, and so says nothing about where in the container to start. */
export const cwdIsMounted = (input: PolicyInput): boolean =>
  mountsCwd(input) && !inWorkspace(input.resolution.settings["terminal.cwd"])
