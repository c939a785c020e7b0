/** The arguments that make a sandbox and enter it. They hold paths, and no variable's value. */

import { existsSync } from "node:fs"
import type { HostMount } from "../../../domain/sandbox/BackendKind.js"
import type { SingularitySpec } from "../../../domain/sandbox/singularity/SingularitySpec.js"
import type { Place } from "./place.js"

/** What a start asks for that a machine may be unable to give. */
export interface Capabilities {
  readonly limits: boolean
  /** Otherwise a SIF file is unpacked. */
  readonly mountsImage: boolean
}

/** Root needs no capability to change the kernel's settings through these. */
const kernelSettings = "sys sysrq-trigger irq bus fs acpi scsi asound mtrr"

const kernelCovers = (): Array<HostMount> =>
  (process.geteuid?.() === 0 ? kernelSettings.split(" ") : [])
    .map((name) => ({ source: `/proc/${name}`, target: `/proc/${name}` }))
    .filter(({ source }) => existsSync(source))

/** `--mount` and `--security` take a line of CSV. */
const field = (text: string): string => `"${text.replaceAll('"', '""')}"`

const bind = ({ source, target }: HostMount, ...options: Array<string>): Array<string> => [
  "--mount",
  ["type=bind", field(`source=${source}`), field(`destination=${target}`), ...options].join(",")
]

/** A process that joins an instance does not inherit these. */
const confinement = ({ directory }: Place): Array<string> => [
  ...["--cleanenv", "--no-eval", "--no-privs"],
  ...["--security", field(`seccomp:${directory}/seccomp.json`)]
]

/**
 * Process 1 is Apptainer's own program, so its entry in /proc leads to files of the host. The kernel shuts that entry
 * to a process that lacks one of its capabilities. So it keeps a harmless one, which every command drops.
 */
const shieldForInit: ReadonlyArray<string> = ["--add-caps", "CAP_WAKE_ALARM"]

const limitArguments = ({ cpus, memoryMb }: SingularitySpec): Array<string> => [
  ...(cpus > 0 ? ["--cpus", String(cpus)] : []),
  ...(memoryMb > 0 ? ["--memory", String(Math.round(memoryMb * 1024 * 1024))] : [])
]

export const startArguments = (spec: SingularitySpec, place: Place, means: Capabilities): Array<string> => {
  const { id, directory, storage } = place
  const names = (spec.proxied ? ["hosts", "resolv.conf"] : ["hosts"]).map(
    (name): HostMount => ({ source: `${directory}/${name}`, target: `/etc/${name}` })
  )
  return [
    ...["instance", "start", "--containall", "--no-mount", "bind-paths,hostfs,cwd,sys", ...confinement(place)],
    ...shieldForInit,
    ...["--writable-tmpfs", "--workdir", `${directory}/scratch`, "--home", `${storage}/home:/root`],
    ...bind({ source: `${storage}/workspace`, target: "/workspace" }),
    ...[...names, ...kernelCovers(), ...spec.readOnly].flatMap((mount) => bind(mount, "ro")),
    ...(spec.network ? [] : ["--net", "--network", "none"]),
    ...(means.limits ? limitArguments(spec) : []),
    ...(means.mountsImage ? [] : ["--unsquash"]),
    ...["--pid-file", `${directory}/pid`, `${directory}/image`, id]
  ]
}

/** The channel finds a session's processes by their Unix session, whose leader must be inside. */
const enter: string = [
  "command -v bash >/dev/null || { echo 'the image has no bash: set terminal.singularity_image to one that has' >&2; exit 127; }",
  'command -v setsid >/dev/null && exec setsid "$@"',
  'exec "$@"'
].join("; ")

/** Goes before an argv. Once the instance has gone, it runs nothing. */
export const execArguments = (place: Place): Array<string> => [
  ...["--silent", "exec", ...confinement(place), "--drop-caps", "all", "--pwd", "/workspace", `instance://${place.id}`],
  ...["/bin/sh", "-c", enter, "sh"]
]
