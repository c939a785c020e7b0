import { spawn } from "node:child_process"
import { constants } from "node:os"
import * as Effect from "effect/Effect"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { LocalSpec } from "../../../domain/sandbox/local/LocalSpec.js"
import type { Backend, Sandbox, SandboxProcess } from "../../../services/sandbox/Backends.js"
import { fromStreams } from "../streams.js"

/** `env` is the process's whole environment. */
export const startOnHost = (
  [program = "", ...args]: ReadonlyArray<string>,
  env: Readonly<Record<string, string>>,
  wanted: AbortSignal
): Promise<SandboxProcess> =>
  new Promise((resolve, reject) => {
    // `detached` gives it a session of its own: no terminal to prompt on, and no Ctrl-C but ours.
    const child = spawn(program, args, { cwd: "/", env, detached: true })
    child.once("error", reject).once("spawn", () =>
      resolve(
        fromStreams({
          wanted,
          stdin: child.stdin,
          stdout: child.stdout,
          stderr: child.stderr,
          status: new Promise((exited) =>
            child.once("exit", (code, signal) =>
              exited(signal === null ? (code ?? undefined) : 128 + constants.signals[signal])
            )
          ),
          abandon: () => {
            for (const stream of child.stdio) stream?.destroy()
            child.unref()
          }
        })
      )
    )
  })

/** Relative entries are left out, so that a project cannot supply our shell. */
const pathFor = ({ path }: LocalSpec): string =>
  [...path.split(":").filter((entry) => entry.startsWith("/")), "/usr/bin", "/bin"].join(":")

export const openLocal = (spec: LocalSpec): Effect.Effect<Sandbox> =>
  Effect.succeed({
    spawn: (argv) =>
      Effect.tryPromise({
        try: (signal) => startOnHost(argv, { PATH: pathFor(spec) }, signal),
        catch: (error) => new BackendFailed({ backend: "local", reason: `cannot start a shell (${String(error)}).` })
      })
  })

export const backend: Backend<LocalSpec> = { open: openLocal }
