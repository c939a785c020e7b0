/** A flag in `terminal.docker_extra_args` that means a setting becomes a leaf of it, so it is shown and pinned like one. */

import * as Either from "effect/Either"
import { backendConfig } from "./backendNames.js"
import type { Leaf } from "./ConfigLayer.js"
import type { DockerFlag } from "./dockerFlags.js"
import { parseDockerFlags } from "./dockerFlags.js"
import type { Value } from "./files/ConfigNode.js"

export const settingOf = (flag: DockerFlag): { readonly key: string; readonly value: Value } | undefined => {
  switch (flag.name) {
    case "--cpus":
      return { key: "terminal.container_cpu", value: flag.value }
    case "--memory":
      return { key: "terminal.container_memory", value: flag.value / 2 ** 20 }
    case "--shm-size":
      return { key: "terminal.docker_shm_size", value: flag.value }
    case "--network":
      return { key: "terminal.docker_network", value: flag.value !== "none" }
    case "--user":
      return { key: "terminal.docker_run_as_host_user", value: false }
    case "--env":
      return flag.value.value === undefined
        ? undefined
        : { key: `terminal.docker_env.${flag.value.name}`, value: flag.value.value }
    default:
      return undefined
  }
}

/** Whether a leaf's `via` is one of the flags above. */
export const isDockerFlag = (via: string | undefined): boolean =>
  /^--(cpus|memory|shm-size|network|user|env)$/.test(via ?? "")

/** The leaves that the strongest list of flags stands for. A list with a fault gives none: nothing runs on it. */
export const dockerFlagLeaves = (leaves: ReadonlyArray<Leaf>): Array<Leaf> => {
  const list = leaves.findLast(({ key }) => key === "terminal.docker_extra_args")
  if (list === undefined || !Array.isArray(list.value)) return []
  const { source, file, line, references = [] } = list
  return Either.getOrElse(parseDockerFlags(list.value), () => []).flatMap((flag) => {
    const setting = settingOf(flag)
    const origin = { source, file, line, via: flag.name, references: flag.name === "--env" ? references : [] }
    return setting === undefined ? [] : [{ ...origin, ...setting }]
  })
}

/** Weakest first. As on Docker's command line a flag comes last, so it beats every setting but a pinned one. */
export const withDockerFlags = (leaves: ReadonlyArray<Leaf>): ReadonlyArray<Leaf> =>
  backendConfig(leaves.findLast(({ key }) => key === "terminal.backend")?.value).takesDockerFlags
    ? [
        ...leaves.filter(({ source }) => source !== "managed"),
        ...dockerFlagLeaves(leaves),
        ...leaves.filter(({ source }) => source === "managed")
      ]
    : leaves
