/** Which flags of `terminal.docker_extra_args` count, once the pins have had their say. */
import * as Either from "effect/Either"
import { placeOf } from "../../config/ConfigLayer.js"
import { settingOf } from "../../config/dockerFlagLeaves.js"
import type { DockerFlag } from "../../config/dockerFlags.js"
import { parseDockerFlags, valuesOf } from "../../config/dockerFlags.js"
import type { Problem } from "../../config/files/Problem.js"
import type { Resolution } from "../../config/resolve.js"
import { isFixed, isPinned } from "../../config/resolve.js"
import { isMountedWithin, parseVolume } from "../../config/Volume.js"

export const extraArgsKey = "terminal.docker_extra_args"

export interface ExtraArgs {
  /** Those in effect. */
  readonly flags: ReadonlyArray<DockerFlag>
  /** Why the list cannot be used. There are no flags then. */
  readonly problem: Problem | undefined
  /** One for each flag that lost to a pin. */
  readonly warnings: ReadonlyArray<Problem>
}

/** The settings that decide what is at a path in the container. */
const settingsAt = (target: string, { settings }: Resolution): Array<string> => {
  const overlaps = (path: string): boolean => isMountedWithin(target, path) || isMountedWithin(path, target)
  const volumes = settings["terminal.docker_volumes"].flatMap((text) => parseVolume(text) ?? [])
  return [
    ...(volumes.some((volume) => overlaps(volume.target)) ? ["terminal.docker_volumes"] : []),
    ...(overlaps("/dev/shm") ? ["terminal.docker_shm_size"] : []),
    ...(overlaps("/workspace") ? ["terminal.docker_mount_cwd_to_workspace"] : []),
    ...(overlaps("/workspace") || overlaps("/root") ? ["terminal.container_persistent", "terminal.sandbox_dir"] : [])
  ]
}

/** The settings whose effect a flag would change. */
const settingsTouchedBy = (flag: DockerFlag, resolution: Resolution): Array<string> => {
  const setting = settingOf(flag)
  if (setting !== undefined) return [setting.key]
  switch (flag.name) {
    case "--env":
      return ["terminal.docker_forward_env", `terminal.docker_env.${flag.value.name}`]
    case "--platform":
      return ["terminal.docker_image"]
    case "--tmpfs":
      return settingsAt(flag.value.name, resolution)
    case "--volume":
      return ["terminal.docker_volumes", ...settingsAt(flag.value.target, resolution)]
    default:
      return []
  }
}

/** The pin in a flag's way. An administrator's own flag yields only to a pin that gives its setting another value. */
const pinAgainstFlag = (flag: DockerFlag, resolution: Resolution): string | undefined => {
  const { leaves } = resolution
  const setting = settingOf(flag)
  const agrees = setting !== undefined && leaves.get(setting.key)?.value === setting.value
  if (isPinned(resolution, extraArgsKey)) return agrees ? undefined : setting?.key
  // These two say more than their setting's value does.
  const saysMore = flag.name === "--user" || (flag.name === "--network" && flag.value !== "none")
  return agrees && !saysMore ? undefined : settingsTouchedBy(flag, resolution).find((key) => isFixed(resolution, key))
}

/** Of several flags for one setting, the last counts. */
const lastOfEach = (flags: ReadonlyArray<DockerFlag>): Array<DockerFlag> => {
  const last = new Map(flags.map((flag) => [settingOf(flag)?.key ?? flag, flag]))
  return [...last.values()]
}

export const extraArgs = (resolution: Resolution): ExtraArgs => {
  const { settings, leaves } = resolution
  const place = placeOf(leaves.get(extraArgsKey)?.winner ?? { source: "default" })
  const parsed = parseDockerFlags(settings[extraArgsKey])
  if (Either.isLeft(parsed))
    return { flags: [], problem: { ...place, message: `in ${extraArgsKey}, ${parsed.left}` }, warnings: [] }
  const judged = lastOfEach(parsed.right).map((flag) => ({ flag, pin: pinAgainstFlag(flag, resolution) }))
  return {
    flags: judged.filter(({ pin }) => pin === undefined).map(({ flag }) => flag),
    problem: undefined,
    warnings: judged
      .filter(({ pin }) => pin !== undefined)
      .map(({ flag, pin }) => ({
        ...place,
        message: `${flag.name} in ${extraArgsKey} has no effect: ${pin} is managed by your administrator. Remove the flag.`
      }))
  }
}

/** The names that `-e NAME` grants. */
export const forwardedByFlags = (resolution: Resolution): Array<string> =>
  valuesOf(extraArgs(resolution).flags, "--env").flatMap(({ name, value }) => (value === undefined ? [name] : []))
