/** The process that keeps one sandbox's namespaces alive, so that every shell in it shares them. */
import type { ChildProcess } from "node:child_process"
import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { closeSync, existsSync, openSync } from "node:fs"
import type { Duplex } from "node:stream"
import { promisify } from "node:util"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { messageOf } from "../../os/systemError.js"
import { within } from "../../os/within.js"
import type { Shape } from "./commandLines.js"
import {
  bwrapArguments,
  descriptors,
  entrance,
  filter,
  forbidNestingArguments,
  limitIdsArguments
} from "./commandLines.js"
import { didNotStart } from "./failed.js"
import { isRoot, mapIds } from "./idMaps.js"
import type { Programs } from "./programs.js"

export interface Holder {
  /** The words before an argv that run it in the sandbox. Once the holder has gone, they run nothing. */
  readonly entrance: ReadonlyArray<string>
  /** Its directory in /proc. */
  readonly entry: string
  /** Leads to the sandbox's root, for as long as it lives. */
  readonly root: string
  readonly isAlive: () => boolean
}

interface Bwrap {
  readonly child: ChildProcess
  /** What it wrote to stderr, once it has ended. */
  readonly ended: Promise<string>
}

const startSeconds = 30
const stopMillis = 2000

const launch = (programs: Programs, shape: Shape): Bwrap => {
  const empty = openSync("/dev/null", "r")
  try {
    const blanks = shape.mounts.filter(({ kind }) => kind === "blank").map(() => empty)
    const child = spawn(programs.bwrap, bwrapArguments(programs, shape), {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["pipe", "pipe", "pipe", "pipe", "pipe", "pipe", ...blanks]
    })
    let said = ""
    for (const stream of child.stdio) stream?.on("error", () => {})
    child.stderr?.on("data", (chunk: Buffer) => {
      said = (said + chunk.toString()).slice(0, 2000)
    })
    return { child, ended: once(child, "close").then(() => said, messageOf) }
  } finally {
    closeSync(empty)
  }
}

/** bwrap exits after the last process in the sandbox has. */
const stop = ({ child, ended }: Bwrap): Effect.Effect<void> =>
  Effect.gen(function* () {
    for (const stream of child.stdio) stream?.destroy()
    if (Option.isNone(yield* within(ended, stopMillis))) child.kill("SIGKILL")
  })

const reportedPid = (info: Duplex): Promise<string> =>
  new Promise((resolve) => {
    let text = ""
    info.on("data", (chunk: Buffer) => {
      text += chunk.toString()
      const pid = /"child-pid": *(\d+)\D/.exec(text)?.[1]
      if (pid !== undefined) resolve(pid)
    })
  })

const attempt = <A>(action: () => A): Effect.Effect<A, BackendFailed> =>
  Effect.try({ try: action, catch: (error) => didNotStart(messageOf(error)) })

/** The step's result, unless bwrap ends or hangs first. */
const awaitStep = <A>({ ended }: Bwrap, step: Promise<A>): Effect.Effect<A, BackendFailed> =>
  within(
    Promise.race([step.then(Effect.succeed, (error) => didNotStart(messageOf(error))), ended.then(didNotStart)]),
    startSeconds * 1000
  ).pipe(Effect.flatMap(Option.getOrElse(() => didNotStart(`no answer in ${startSeconds} s`))))

export const startHolder = (programs: Programs, shape: Shape): Effect.Effect<Holder, BackendFailed, Scope.Scope> =>
  Effect.gen(function* () {
    const bwrap = yield* Effect.acquireRelease(
      attempt(() => launch(programs, shape)),
      stop
    )
    const pipe = (descriptor: number): Duplex => bwrap.child.stdio[descriptor] as Duplex
    const ready = new Promise((resolve) => pipe(1).once("data", resolve))
    pipe(descriptors.filter)
      .end(filter?.program ?? "")
      .resume()
    const pid = yield* awaitStep(bwrap, reportedPid(pipe(descriptors.info)))
    // An id can pass to a process on the host. An open directory never leads to another process.
    const directory = yield* Effect.acquireRelease(
      attempt(() => openSync(`/proc/${pid}`, "r")),
      (descriptor) => Effect.sync(() => closeSync(descriptor))
    )
    const entry = `/proc/${process.pid}/fd/${directory}`
    yield* attempt(() => mapIds(entry))
    pipe(descriptors.mapped).end("\n").resume()
    yield* awaitStep(bwrap, ready)
    if (isRoot()) {
      const run = (args: ReadonlyArray<string>): Promise<unknown> =>
        promisify(execFile)(programs.nsenter, args, { cwd: "/", env: {} })
      const limit = shape.pidsLimit > 0 && run(limitIdsArguments(programs, entry, shape.pidsLimit)).catch(() => {})
      yield* awaitStep(bwrap, Promise.all([run(forbidNestingArguments(programs, entry)), limit]))
    }
    const words = yield* attempt(() => entrance(programs, entry, shape))
    // The holder leaves its namespaces before its shells die, and bwrap is known to have ended only later.
    return { entrance: words, entry, root: `${entry}/root`, isAlive: () => existsSync(`${entry}/ns/mnt`) }
  })
