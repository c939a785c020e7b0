/** Whether one profile's commands get checkpoints, and how their paths lead to the host's disk. */
import * as Either from "effect/Either"
import { mountedAt } from "../files/mounts.js"
import { backendKind, sandboxSpec } from "../sandbox/kinds.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { isInside, resolvePath } from "../text/paths.js"

/** Sizes are bytes, and times milliseconds. Infinity means no limit. */
export interface Limits {
  readonly total: number
  readonly file: number
  /** The same for a run, which saves every file unless someone has set a limit. */
  readonly runFile: number
  readonly count: number
  readonly age: number
  /** Between automatic prunings. */
  readonly interval: number
}

/** Where no project or temp file can be. */
export interface Surroundings {
  readonly homes: ReadonlyArray<string>
  /** The root of the profiles, and the managed directory. */
  readonly hidden: ReadonlyArray<string>
  readonly workspace: string
}

export interface View {
  /** In a sandbox, temp folders are its own, and git has other settings. */
  readonly isSandboxed: boolean
  /** Whether a link's text means the same on the host. */
  readonly followsLinks: boolean
  /** The host's path for one of a command's, if all below it is the host's. */
  readonly toHost: (path: string) => string | undefined
  /** The same for a directory that may have other mounts below it. */
  readonly directoryOf: (path: string) => string | undefined
  /** What the sandbox is told to hide. A relative path starts at the project. */
  readonly concealed: ReadonlyArray<string>
}

export interface CheckpointPolicy {
  readonly isEnabled: boolean
  readonly limits: Limits
  readonly surroundings: Surroundings
  /** That of the profile's sandbox. */
  readonly view: () => View
}

export const hostView: View = {
  isSandboxed: false,
  followsLinks: true,
  toHost: (path) => path,
  directoryOf: (path) => path,
  concealed: []
}

const viewOf = (input: PolicyInput): View => {
  const kind = backendKind(input.resolution.settings["terminal.backend"])
  if (kind.runsOn === "host") return hostView
  const spec = Either.getOrUndefined(sandboxSpec(input))
  const concealed = (spec && kind.conceals?.(spec)) ?? []
  if (kind.runsOn === "host files") return { ...hostView, isSandboxed: true, concealed }
  const toHost = (path: string): string | undefined => {
    const normal = resolvePath(path, { cwd: "/", home: "/" })
    const mount = spec && mountedAt(spec, normal)
    if (spec === undefined || mount === undefined || mount.isWorkspace || !isInside(path, mount.target))
      return undefined
    const fixed = normal.replace(/\/[^/]*[\ufdd7-\ufdd9].*/s, "")
    const isCovered = kind.mounts?.(spec).some(({ target }) => target !== mount.target && isInside(target, fixed))
    return isCovered ? undefined : mount.source + path.slice(mount.target.length)
  }
  const directoryOf = (path: string): string | undefined => {
    const mount = spec && mountedAt(spec, path)
    return mount?.isWorkspace === false ? mount.hostPath : undefined
  }
  return { isSandboxed: true, followsLinks: false, toHost, directoryOf, concealed }
}

export const hour = 3_600_000

export const day: number = 24 * hour

export const megabyte: number = 1024 * 1024

export const orNoLimit = (amount: number): number => amount || Number.POSITIVE_INFINITY

export const checkpointPolicy = (input: PolicyInput): CheckpointPolicy => {
  const { resolution, host, profile } = input
  const { settings } = resolution
  const file = orNoLimit(settings["checkpoints.max_file_size_mb"] * megabyte)
  const isFileLimitSet =
    (resolution.leaves.get("checkpoints.max_file_size_mb")?.winner.source ?? "default") !== "default"
  let view: View | undefined
  return {
    isEnabled: settings["checkpoints.enabled"],
    limits: {
      total: orNoLimit(settings["checkpoints.max_total_size_mb"] * megabyte),
      file,
      runFile: isFileLimitSet ? file : Number.POSITIVE_INFINITY,
      count: orNoLimit(settings["checkpoints.max_snapshots"]),
      age: orNoLimit(settings["checkpoints.retention_days"] * day),
      interval: settings["checkpoints.auto_prune"]
        ? settings["checkpoints.min_interval_hours"] * hour
        : Number.POSITIVE_INFINITY
    },
    surroundings: {
      homes: [host.home, host.accountHome],
      hidden: [host.root, resolution.managed.directory],
      workspace: `${profile.directory}/workspace`
    },
    view: () => (view ??= viewOf(input))
  }
}
