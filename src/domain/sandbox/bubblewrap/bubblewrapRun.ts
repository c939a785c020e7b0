import { isInside } from "../../text/paths.js"
import type { RunSupport } from "../RunSupport.js"
import type { BubblewrapSpec } from "./BubblewrapSpec.js"

/** Its programs run outside the sandbox, so PATH, where a command may write, has no say in finding them. */
export const systemDirectories: ReadonlyArray<string> = [
  "/usr/bin",
  "/bin",
  "/usr/local/bin",
  "/run/current-system/sw/bin"
]

export const bubblewrapRun: RunSupport<BubblewrapSpec> = {
  isInstalled: ({ exists }) => systemDirectories.some((directory) => exists?.(`${directory}/bwrap`) ?? true),
  settings: () => ({}),
  withMounts: (spec, mounts) => ({
    ...spec,
    runMounts: mounts.filter(({ source }) => !spec.hidden.some((path) => isInside(source, path)))
  }),
  alsoWritable: ({ writable }) => writable,
  whenMissing: "Check its name. The sandbox has this machine's programs, except those in /tmp and in hidden folders."
}
