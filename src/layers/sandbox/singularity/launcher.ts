/** The `apptainer` or `singularity` program, and all that it is told through its environment. */

import { existsSync, realpathSync, statSync } from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { SingularitySpec } from "../../../domain/sandbox/singularity/SingularitySpec.js"
import { isRegistryAddress } from "../../../domain/sandbox/singularity/SingularitySpec.js"
import { attempt, isExecutable } from "../../os/attempt.js"
import { failed } from "./failed.js"

export interface Launcher {
  readonly program: string
  /** PATH for it and its helpers. */
  readonly path: string
}

const isProgram = (path: string): boolean => isExecutable(path) && attempt(() => statSync(path).isFile()) === true

export const findLauncher = (directories: ReadonlyArray<string>): Effect.Effect<Launcher, BackendFailed> =>
  Effect.suspend(() => {
    if (process.platform !== "linux") return failed("it needs Linux. On this system, use the docker backend.")
    const program = ["apptainer", "singularity"]
      .flatMap((name) => directories.map((directory) => `${directory}/${name}`))
      .find(isProgram)
    if (program === undefined)
      return failed(
        `neither apptainer nor singularity is on PATH (${directories.join(":")}). Install Apptainer (https://apptainer.org), or on a cluster load its module. Where the backend is pinned, only the managed .env sets this PATH.`
      )
    // A conda installation keeps mksquashfs and squashfuse beside the program, which may be reached by a link.
    const path = [...directories, dirname(realpathSync(program)), "/usr/bin", "/bin", "/usr/sbin", "/sbin"]
    return Effect.succeed({ program, path: path.join(":") })
  })

/** Each setting under the prefix of the program that reads it. Apptainer is silent about twins with equal values. */
export const ownVariables = (values: Readonly<Record<string, string>>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => [
      [`APPTAINER_${name}`, value],
      [`SINGULARITY_${name}`, value]
    ])
  )

/**
 * The whole environment for one sandbox's commands, since nearly every flag can also be set by a variable. With its own
 * configuration directory, Apptainer knows of no instance but that one.
 */
export const environmentFor = ({ path }: Launcher, directory: string): Record<string, string> => ({
  PATH: path,
  HOME: directory,
  ...ownVariables({ CONFIGDIR: `${directory}/config`, TMPDIR: directory })
})

export const missing = ({ path, image }: SingularitySpec): Effect.Effect<Array<string>, BackendFailed> =>
  Effect.map(findLauncher(path), () =>
    isRegistryAddress(image) || existsSync(image)
      ? []
      : [`there is no image at ${image}. Correct terminal.singularity_image.`]
  )
