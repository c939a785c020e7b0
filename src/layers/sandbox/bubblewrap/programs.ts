/** The programs that make and enter a sandbox. They run outside it, so PATH, where a command may write, has no say. */

import { spawnSync } from "node:child_process"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { systemDirectories } from "../../../domain/sandbox/bubblewrap/bubblewrapRun.js"
import { isExecutable } from "../../os/attempt.js"
import { failed } from "./failed.js"

export { systemDirectories }

export interface Programs
  extends Readonly<Record<"bwrap" | "nsenter" | "setpriv" | "setsid" | "prlimit" | "bash", string>> {
  /** Absent where `setpriv` can load the system-call filter. */
  readonly perl: string | undefined
}

const find = (name: string, from: string): Effect.Effect<string, BackendFailed> => {
  const path = systemDirectories.map((directory) => `${directory}/${name}`).find(isExecutable)
  return path === undefined
    ? failed(`${name} is not in ${systemDirectories.join(", ")}. Install the system's ${from} package.`)
    : Effect.succeed(path)
}

const findFilterLoader: Effect.Effect<string | undefined, BackendFailed> = Effect.catchAll(
  Effect.suspend(() => find("perl", "perl")),
  (noPerl) =>
    Effect.flatMap(find("setpriv", "util-linux"), (setpriv) =>
      spawnSync(setpriv, ["--help"], { env: {} }).stdout?.includes("--seccomp-filter")
        ? Effect.succeed(undefined)
        : noPerl
    )
)

export const findPrograms: Effect.Effect<Programs, BackendFailed> = Effect.suspend(() =>
  process.platform === "linux"
    ? Effect.all({
        bwrap: find("bwrap", "bubblewrap"),
        nsenter: find("nsenter", "util-linux"),
        setpriv: find("setpriv", "util-linux"),
        setsid: find("setsid", "util-linux"),
        prlimit: find("prlimit", "util-linux"),
        bash: find("bash", "bash"),
        perl: findFilterLoader
      })
    : failed("it needs Linux. On this system, use the docker backend.")
)

export const missing = (): Effect.Effect<Array<string>, BackendFailed> => Effect.as(findPrograms, [])
