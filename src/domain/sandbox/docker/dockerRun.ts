import { isFixed, isPinned } from "../../config/resolve.js"
import type { SettingKey } from "../../config/settings.js"
import { isHostPath } from "../../config/Volume.js"
import type { PolicyInput } from "../../terminal/PolicyInput.js"
import type { RunSupport } from "../RunSupport.js"
import type { DockerSpec } from "./DockerSpec.js"
import { dockerClient } from "./dockerClient.js"

/** No registry can supply an image of this name. */
const agentsImage = "localhost/hermes-agents"

const isSet = ({ resolution }: PolicyInput, key: SettingKey): boolean =>
  isFixed(resolution, key) || (resolution.leaves.get(key)?.winner.source ?? "default") !== "default"

const imageFor = (input: PolicyInput): string => {
  const { settings } = input.resolution
  const key = "terminal.docker_image"
  if (isFixed(input.resolution, key) && !isPinned(input.resolution, "run.docker_image")) return settings[key]
  return settings["run.docker_image"] ?? (isSet(input, key) ? settings[key] : agentsImage)
}

/** There the container's root is the host's user, and no other user could write the project. */
const isRootless = (input: PolicyInput): boolean => {
  const { address, sockets } = dockerClient(input)
  return /\/run\/user\/|\/podman\/machine\//.test(address ?? sockets.find((path) => input.exists?.(path)) ?? "")
}

export const dockerRun: RunSupport<DockerSpec> = {
  isInstalled: () => true,
  settings: (input) => ({
    "terminal.docker_mount_cwd_to_workspace": true,
    "terminal.container_persistent": false,
    "terminal.docker_image": imageFor(input),
    ...(!isSet(input, "terminal.docker_run_as_host_user") && { "terminal.docker_run_as_host_user": !isRootless(input) })
  }),
  home: "/root",
  withMounts: (spec, mounts) => ({
    ...spec,
    volumes: [
      ...spec.volumes,
      ...mounts.map(({ source, target, isWritable }) => ({ source, target, options: isWritable ? "" : "ro" }))
    ]
  }),
  alsoWritable: ({ volumes, project }) =>
    volumes
      .filter(({ source, options }) => source !== project?.directory && !options.split(",").includes("ro"))
      .map(({ source }) => (isHostPath(source) ? source : "/")),
  whenMissing: "Add it to the image, or set run.docker_image to one that has it.",
  adviceOn: ({ image }, reason) =>
    image === agentsImage && reason.includes(image)
      ? `Build it with \`hermes run --dockerfile | docker build -t ${image} -\`.`
      : undefined
}
