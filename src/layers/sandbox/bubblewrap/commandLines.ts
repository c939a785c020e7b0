/** The command lines that make a sandbox and enter it. They hold paths, and no variable's value. */
import type { Mount } from "../../../domain/sandbox/bubblewrap/mounts.js"
import type { SystemCallFilter } from "../../../domain/sandbox/bubblewrap/systemCallFilter.js"
import { systemCallFilter } from "../../../domain/sandbox/bubblewrap/systemCallFilter.js"
import { isRoot } from "./idMaps.js"
import { filtered, limited, limitIds } from "./limits.js"
import type { Programs } from "./programs.js"

/** bwrap's descriptors: it reports the holder's id, waits for the id maps, reads the filter, and then each blank file. */
export const descriptors = { info: 3, mapped: 4, filter: 5, firstBlank: 6 } as const

/** As process 1 it reaps orphans, no command can kill it, and every process in the sandbox ends when its input does. */
const hold = "trap '' {1..16} {24..31}; echo; exec >/dev/null 2>&1; while read -r; do :; done"

const mountArguments = (mounts: ReadonlyArray<Mount>): Array<string> => {
  let blank: number = descriptors.firstBlank
  const argumentsFor = (mount: Mount): Array<string> => {
    const { path } = mount
    switch (mount.kind) {
      case "scratch":
        return ["--tmpfs", path]
      case "anchor":
        return ["--ro-bind", path, path]
      case "readable":
        return ["--ro-bind", mount.source ?? path, path]
      case "writable":
        return ["--bind", mount.source ?? path, path]
      case "link":
        return ["--symlink", mount.target, path]
      case "blank":
        return ["--ro-bind-data", String(blank++), path]
      case "sealed":
        return ["--tmpfs", path]
      case "masked":
        return ["--ro-bind", "/dev/null", path]
      case "overlay":
        return [
          ...mount.layers.flatMap((layer) => ["--overlay-src", layer]),
          "--overlay",
          mount.upper,
          mount.work,
          path
        ]
    }
  }
  // Sealed last, since a mount point may have to be made in one.
  const seals = mounts.flatMap(({ kind, path }) => (kind === "sealed" ? ["--remount-ro", path] : []))
  return [...mounts.flatMap(argumentsFor), ...seals]
}

export interface Shape {
  /** What it has of the host beneath the mounts. Absent means all, read-only. */
  readonly system?: ReadonlyArray<Mount>
  readonly mounts: ReadonlyArray<Mount>
  readonly network: boolean
  /** 0 means no limit. */
  readonly pidsLimit: number
  /** A directory of ours that the sandbox cannot write. */
  readonly folder: string
}

export const filter: SystemCallFilter | undefined = systemCallFilter(process.arch)

export const bwrapArguments = (programs: Programs, { system, mounts, network }: Shape): Array<string> => [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", ...(network ? [] : ["--unshare-net"])],
  ...["--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1", "--chdir", "/"],
  ...["--info-fd", String(descriptors.info), "--userns-block-fd", String(descriptors.mapped)],
  ...(filter === undefined ? [] : ["--seccomp", String(descriptors.filter)]),
  ...mountArguments(system ?? [{ kind: "readable", path: "/" }]),
  // Root needs no capability to change the kernel's settings through a writable /proc.
  ...["--dev", "/dev", "--proc", "/proc", "--remount-ro", "/proc"],
  ...mountArguments(mounts),
  ...["--", programs.bash, "--noprofile", "--norc", "-c", hold]
]

const asMember = (entry: string): Array<string> => ["--preserve-credentials", `--user=${entry}/ns/user`]

/** In a user namespace of its own, root could mount the kernel's file systems, whose files it owns. */
export const forbidNestingArguments = (programs: Programs, entry: string): Array<string> => [
  ...asMember(entry),
  ...["--", programs.bash, "--noprofile", "--norc", "-c", "echo 0 >/proc/sys/user/max_user_namespaces"]
]

export const limitIdsArguments = (programs: Programs, entry: string, pidsLimit: number): Array<string> => [
  ...[...asMember(entry), `--pid=${entry}/ns/pid`, "--"],
  ...limitIds(programs, pidsLimit)
]

/**
 * Goes before an argv. Entering gives every capability in the sandbox: the next `exec` takes them from any user but
 * root, who drops them. The channel finds a session's processes by their Unix session, whose leader must be inside.
 */
export const entrance = (programs: Programs, entry: string, { network, pidsLimit, folder }: Shape): Array<string> => [
  ...filtered(programs, filter, folder),
  ...[programs.nsenter, ...asMember(entry)],
  ...[`--mount=${entry}/ns/mnt`, `--pid=${entry}/ns/pid`, `--ipc=${entry}/ns/ipc`],
  ...(network ? [] : [`--net=${entry}/ns/net`]),
  "--",
  ...(isRoot() ? [programs.setpriv, "--bounding-set=-all", "--inh-caps=-all", "--"] : []),
  ...limited(programs, pidsLimit),
  programs.setsid
]
