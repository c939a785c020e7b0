/** Whether a container can write nothing of the host but its own directory. */
import type { DockerFlag } from "../../config/dockerFlags.js"
import type { SettingKey } from "../../config/settings.js"
import type { Volume } from "../../config/Volume.js"
import { isHostPath, parseVolume } from "../../config/Volume.js"
import type { PolicyInput } from "../../terminal/PolicyInput.js"
import { hostPath } from "../../terminal/PolicyInput.js"
import { isInside } from "../../text/paths.js"
import { extraArgs, extraArgsKey } from "./extraArgs.js"

/** Whether a flag other than a volume opens a way to the host's devices or services. */
const reachesHost = (flag: DockerFlag): boolean =>
  flag.name === "--gpus" ||
  flag.name === "--add-host" ||
  (flag.name === "--network" && !["none", "bridge", "default"].includes(flag.value))

/** A socket or a device takes writes even through a read-only mount. */
const mayHoldSockets =
  /^(\/private)?\/((var\/)?run|dev|proc|sys)(\/|$)|^(\/private)?\/(var|tmp|root|(home|Users)(\/[^/]+)?)?$|\.sock(et)?$|\/\.(docker|colima|lima|orbstack|rd|ssh|gnupg)(\/|$)/

export const isContained = (input: PolicyInput): boolean => {
  const { resolution, host } = input
  const { settings } = resolution
  const { flags, problem } = extraArgs(resolution)
  const isReadOnly = (key: SettingKey, volume: Volume | undefined): boolean => {
    const options = volume?.options.split(",") ?? []
    if (volume === undefined || !options.includes("ro") || options.includes("rw")) return false
    if (!isHostPath(volume.source)) return true
    const path = hostPath(input, key, volume.source)
    return !mayHoldSockets.test(path) && ![host.home, host.accountHome].some((home) => isInside(home, path))
  }
  return (
    !settings["terminal.docker_mount_cwd_to_workspace"] &&
    problem === undefined &&
    flags.every((flag) => (flag.name === "--volume" ? isReadOnly(extraArgsKey, flag.value) : !reachesHost(flag))) &&
    settings["terminal.docker_volumes"].every((text) => isReadOnly("terminal.docker_volumes", parseVolume(text)))
  )
}
