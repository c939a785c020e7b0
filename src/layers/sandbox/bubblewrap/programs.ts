/** The programs that make and enter a sandbox. They run outside it, so PATH, where a command may write, has no say. */
import { accessSync, constants } from "node:fs"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { failed } from "./failed.js"

export const systemDirectories: ReadonlyArray<string> = [
  "/usr/bin",
  "/bin",
  "/usr/local/bin",
  "/run/current-system/sw/bin"
]

export type Programs = Readonly<Record<"bwrap" | "nsenter" | "setpriv" | "setsid" | "bash", string>>

const isExecutable = (path: string): boolean => {
  try {
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}

const find = (name: string, from: string): Effect.Effect<string, BackendFailed> => {
  const path = systemDirectories.map((directory) => `${directory}/${name}`).find(isExecutable)
  return path === undefined
    ? failed(`${name} is not in ${systemDirectories.join(", ")}. Install the system's ${from} package.`)
    : Effect.succeed(path)
}

export const findPrograms: Effect.Effect<Programs, BackendFailed> = Effect.suspend(() =>
  process.platform === "linux"
    ? Effect.all({
        bwrap: find("bwrap", "bubblewrap"),
        nsenter: find("nsenter", "util-linux"),
        setpriv: find("setpriv", "util-linux"),
        setsid: find("setsid", "util-linux"),
        bash: find("bash", "bash")
      })
    : failed("it needs Linux. On this system, use the docker backend.")
)
