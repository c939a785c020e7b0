/** One Apptainer instance. It is a daemon, so a shell on the host keeps it, and ends it when this process dies. */
import type { ChildProcess } from "node:child_process"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { closeSync, openSync, readFileSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import { messageOf } from "../../os/systemError.js"
import { pause, within } from "../../os/within.js"
import type { Launcher } from "./launcher.js"
import type { Place } from "./place.js"

export interface Instance {
  /** The directory in /proc of its process 1. */
  readonly entry: string
  readonly isAlive: () => boolean
}

/** What Apptainer printed in place of starting one. */
export interface StartRefused {
  readonly said: string
}

interface Keeper {
  readonly child: ChildProcess
  readonly ended: Promise<string>
}

/** Long enough to unpack a large image. */
const startSeconds = 600
const stopMillis = 10_000

/** Shell text. A command may have left directories that their owner cannot enter. */
export const removeDirectory = 'rm -rf -- "$1" 2>/dev/null || { chmod -R u+rwX -- "$1"; rm -rf -- "$1"; }'

/**
 * Takes the directory, the name and the command line. It starts the instance itself, so that no moment leaves one
 * unkept. A line of input says that the instance has ended. One that will not stop keeps its directory, to be found by.
 */
const keep: string = `
trap : PIPE HUP INT TERM
start() { shift 2; "$@"; }
start "$@" </dev/null >"$1/said" 2>&1
echo $?
exec >/dev/null 2>&1
read -r line || "$3" instance stop --force "$2" || case $("$3" instance list "$2") in *"$2"*) exit 1 ;; esac
${removeDirectory}`

const startKeeper = (argv: ReadonlyArray<string>, place: Place, env: Record<string, string>): Keeper => {
  const child = spawn("/bin/sh", ["-c", keep, "hermes-keeper", place.directory, place.id, ...argv], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["pipe", "pipe", "ignore"]
  })
  child.stdin?.on("error", () => {})
  return { child, ended: once(child, "exit").then(() => "the shell that starts it was killed", messageOf) }
}

const read = (path: string): string => {
  try {
    return readFileSync(path, "utf8")
  } catch {
    return ""
  }
}

/** Watches process 1 of the instance. The scope's end kills it, and with it every process inside. */
const holdInit = (pid: number, keeper: Keeper): Effect.Effect<Instance, StartRefused, Scope.Scope> =>
  Effect.gen(function* () {
    // An id can pass to another process. An open directory never leads to one.
    const descriptor = yield* Effect.acquireRelease(
      Effect.try({ try: () => openSync(`/proc/${pid}`, "r"), catch: () => ({ said: "it ended at once" }) }),
      (open) => Effect.sync(() => closeSync(open))
    )
    const entry = `/proc/${process.pid}/fd/${descriptor}`
    // It loses its command line before the others die, and is a zombie or gone only after the last of them.
    const isAlive = (): boolean => read(`${entry}/cmdline`) !== ""
    const hasEnded = (): boolean => !/^State:\s+[^ZX\s]/m.test(read(`${entry}/status`))
    // `instance stop` would do the same, and take over a second.
    yield* Effect.addFinalizer(() =>
      Effect.gen(function* () {
        if (isAlive()) yield* Effect.ignore(Effect.try(() => process.kill(pid, "SIGKILL")))
        for (let waited = 0; waited < stopMillis && !hasEnded(); waited += 10) yield* pause(10)
        if (hasEnded()) keeper.child.stdin?.write("\n")
      })
    )
    return { entry, isAlive }
  })

/** The scope's end removes the place too. */
export const startInstance = (
  { program }: Launcher,
  args: ReadonlyArray<string>,
  place: Place,
  env: Record<string, string>
): Effect.Effect<Instance, StartRefused, Scope.Scope> =>
  Effect.gen(function* () {
    const keeper = yield* Effect.acquireRelease(
      Effect.sync(() => startKeeper([program, ...args], place, env)),
      ({ child, ended }) =>
        Effect.gen(function* () {
          child.stdin?.end()
          child.stdout?.destroy()
          yield* within(ended, stopMillis)
          child.unref()
        })
    )
    const reported = new Promise<string>((resolve) => keeper.child.stdout?.once("data", (data) => resolve(`${data}`)))
    const answer = Option.getOrElse(
      yield* within(Promise.race([reported, keeper.ended]), startSeconds * 1000),
      () => `no answer in ${startSeconds} s`
    )
    const said = read(`${place.directory}/said`)
    if (answer !== "0\n") return yield* Effect.fail({ said: /^\d+\n$/.test(answer) ? said : answer })
    const pid = Number(read(`${place.directory}/pid`))
    if (!(pid > 1)) return yield* Effect.fail({ said })
    const instance = yield* holdInit(pid, keeper)
    // Apptainer only warns, and the workspace would be lost with the instance.
    const unbound = /^.*(user bind control|binds? disabled).*$/im.exec(said)?.[0]
    return unbound === undefined ? instance : yield* Effect.fail({ said: unbound })
  })
