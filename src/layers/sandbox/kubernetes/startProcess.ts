import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { TerminalSize } from "../../../domain/terminal/Job.js"
import { quote } from "../../../domain/text/shellWords.js"
import type { SandboxProcess } from "../../../services/sandbox/Backends.js"
import { pause, within } from "../../os/within.js"
import { admittedByte, awaitAdmission } from "../keepAlive.js"
import { startingWith } from "../streams.js"
import type { Cluster } from "./Cluster.js"
import { requestSeconds } from "./Cluster.js"
import { execInPod } from "./execStreams.js"
import { failed, quoted } from "./failed.js"
import type { PodLease } from "./PodLease.js"

/**
 * An exec's arguments are in its URL, which the API server logs and a proxy may limit to a few kB. So they come on stdin,
 * and `$1` is their length. A terminal would echo them, and its jobs have short ones.
 */
const fromInput = `${awaitAdmission}; read -r -N "$1" __hermes_argv && eval "exec $__hermes_argv"`
const fromArguments = `${awaitAdmission}; exec "$@"`

const inBash = (script: string, words: ReadonlyArray<string>): Array<string> => [
  ...["env", "BASH_ENV=", "bash", "--noprofile", "--norc", "-c", script, "bash"],
  ...words
]

/** Gives the process, or why the pod did not take it. Then nothing of it has run. */
export const tryProcess = (
  cluster: Cluster,
  pod: string,
  argv: ReadonlyArray<string>,
  terminal?: TerminalSize
): Effect.Effect<SandboxProcess | string, BackendFailed> =>
  Effect.suspend(() => {
    const line = argv.map(quote).join(" ")
    const hasTerminal = terminal !== undefined
    const command = hasTerminal ? inBash(fromArguments, argv) : inBash(fromInput, [String(line.length)])
    const wanted = new AbortController()
    return Effect.gen(function* () {
      const process = yield* cluster.call(
        "start a process in the pod",
        (apis) => execInPod(apis, { pod, argv: command, hasTerminal }, wanted.signal),
        ...[400, 404, 500]
      )
      if (process === undefined) return "the API server refused it"
      wanted.signal.addEventListener("abort", process.abandon)
      if (terminal !== undefined) void process.resize?.(terminal)
      const chunks = process.stdout[Symbol.asyncIterator]()
      const first = yield* within(chunks.next(), requestSeconds * 1000)
      if (Option.isNone(first))
        return yield* failed(`a new process in the pod ${pod} gave no answer in ${requestSeconds} s. Check its node.`)
      const bytes = first.value.done ? new Uint8Array() : first.value.value
      if (bytes[0] === admittedByte) {
        if (!hasTerminal) void process.write(Buffer.from(line))
        return { ...process, stdout: startingWith(bytes.subarray(1), chunks) }
      }
      const fault = Option.getOrUndefined(yield* within(process.fault, 1000))
      process.abandon()
      return quoted(Buffer.from(bytes).toString()) || quoted(fault ?? "") || "it ended at once"
    }).pipe(Effect.onError(() => Effect.sync(() => wanted.abort())))
  })

/** A pod's status follows its end by a second or two. */
export const statusLagMillis: ReadonlyArray<number> = [0, 100, 200, 400, 800, 1600, 3200]

/** Replaces the pod first if it has ended or gone. */
export const startProcess = (
  cluster: Cluster,
  lease: PodLease,
  argv: ReadonlyArray<string>,
  terminal?: TerminalSize
): Effect.Effect<SandboxProcess, BackendFailed> =>
  Effect.gen(function* () {
    const attempt = Effect.andThen(lease.recheck(), tryProcess(cluster, lease.name, argv, terminal))
    let started = yield* attempt
    for (const millis of statusLagMillis) {
      if (typeof started !== "string") break
      yield* Effect.andThen(pause(millis), lease.ensure())
      started = yield* attempt
    }
    if (typeof started !== "string") return started
    return yield* failed(
      `no process starts in the pod ${lease.name} (${started}). Check its node, or run \`hermes sandbox stop\`.`
    )
  })
