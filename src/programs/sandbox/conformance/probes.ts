/** What the checks are written with. Their commands are fixed and harmless, so they meet no gate. */
import * as Effect from "effect/Effect"
import type { FileFailed } from "../../../domain/files/errors.js"
import { ConformanceFailed } from "../../../domain/sandbox/ConformanceFailed.js"
import type { CommandOutcome } from "../../../domain/terminal/Command.js"
import type { JobFailed } from "../../../domain/terminal/Job.js"
import { fromLatin1, toLatin1 } from "../../../domain/text/bytes.js"
import type { Grants } from "../../../services/approvals/Grants.js"
import type { CommandError, PoolServices } from "../../terminal/runCommand.js"
import { runAdmitted, unjudged } from "../../terminal/runCommand.js"

export type Probe<A = void> = Effect.Effect<
  A,
  ConformanceFailed | CommandError | JobFailed | FileFailed,
  PoolServices | Grants
>

/** Each runs in a session of its own, in an empty directory that `$SCRATCH` names. */
export interface ConformanceCheck {
  readonly name: string
  readonly run: Probe
}

export interface Ran extends CommandOutcome {
  /** One character per byte. */
  readonly stdout: string
  readonly stderr: string
}

export async function* inChunks(latin1: string, size: number): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < latin1.length; at += size) yield fromLatin1(latin1.slice(at, at + size))
}

export const sh = (
  command: string,
  more: { readonly stdin?: AsyncIterable<Uint8Array>; readonly timeoutSeconds?: number } = {}
): Probe<Ran> =>
  Effect.gen(function* () {
    const got = { stdout: "", stderr: "" }
    const into = (stream: keyof typeof got) => (chunk: Uint8Array) =>
      Effect.sync(() => {
        got[stream] += toLatin1(chunk)
      })
    const outcome = yield* runAdmitted(command, { ...more, stdout: into("stdout"), stderr: into("stderr") }, unjudged)
    return { ...outcome, ...got }
  })

export const output = (command: string): Probe<string> => Effect.map(sh(command), ({ stdout }) => stdout)

export const same = (what: string, actual: unknown, expected: unknown): Probe => {
  const [got = "nothing", wanted = "nothing"] = [actual, expected].map((value) => JSON.stringify(value))
  if (got === wanted) return Effect.void
  const from = Math.max(0, Array.from(wanted).findIndex((character, at) => character !== got[at]) - 40)
  const excerpt = (text: string): string => `${from > 0 ? "…" : ""}${text.slice(from, from + 160)}`
  return new ConformanceFailed({ what, expected: excerpt(wanted), actual: excerpt(got) })
}

export const prints = (command: string, expected: string): Probe =>
  Effect.flatMap(output(command), (actual) => same(`The output of \`${command.slice(0, 80)}\``, actual, expected))

/** The tag of the error that a probe fails with. */
export const failureOf = (probe: Probe<unknown>): Probe<string> =>
  Effect.match(probe, { onFailure: ({ _tag }) => _tag, onSuccess: () => "no error" })

/** Shell text for a process that lives long, and adds its id to the file `pids`. */
export const sleeper = `bash -c 'echo $$ >>"$0"/pids; exec sleep 300' "$SCRATCH"`

/** Shell text that ends when that many sleepers have started. */
export const awaitSleepers = (count: number): string =>
  `until [ "$(cat "$SCRATCH/pids" 2>/dev/null | wc -l)" -ge ${count} ]; do sleep 0.05; done`

/** Shell text that prints how many sleepers started, and how many of them live. */
export const countSleepers = `n=0 live=0; while read -r pid; do n=$((n + 1))
  kill -0 $pid 2>/dev/null && ! grep -qs ') Z' /proc/$pid/stat && live=$((live + 1)); done <"$SCRATCH/pids"; echo $n $live`

/** Every byte value, in an order that does not repeat soon. */
export const noise = (length: number): string =>
  toLatin1(Uint8Array.from({ length }, (_, at) => Math.imul(at ^ (at >>> 7), 2_654_435_761) >>> 24))
