import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { pause, within } from "../os/within.js"
import type { Shell } from "./Shell.js"
import type { Signal } from "./sweepScript.js"
import { sweepLine } from "./sweepScript.js"

export interface Ending {
  /** Drops the rest of the command's output. */
  readonly mute: () => void
  /** A shell that is listening. It is the command's own, unless that one's input belongs to the command. */
  readonly guardian: Shell
  /** Shell text for the supervisor's process id, where the guardian can know it. */
  readonly supervisor: string
  readonly tag: string
  readonly finished: Promise<unknown>
  readonly graceSeconds: number
}

const killRounds = 30
const roundMillis = 100

/** SIGTERM, the grace period, then SIGKILL, for a command's whole process tree. False means that it may still run. */
export const endCommand = ({
  mute,
  guardian,
  supervisor,
  tag,
  finished,
  graceSeconds
}: Ending): Effect.Effect<boolean> =>
  Effect.gen(function* () {
    const deadline = performance.now() + graceSeconds * 1000
    const inGrace = (): boolean => performance.now() < deadline
    // While the command's output flows, a reply could land inside one of its frames, so none is asked for.
    const signal = (name: Signal): Effect.Effect<boolean> =>
      Effect.suspend(() => {
        guardian.send(sweepLine(name, tag, supervisor, false))
        return Effect.map(within(finished, roundMillis), Option.isSome)
      })
    const remaining = (name: Signal): Effect.Effect<number | undefined> =>
      Effect.suspend(() =>
        Effect.map(within(guardian.count(sweepLine(name, tag, "", true)), 5000), Option.getOrUndefined)
      )

    let ended = yield* signal("TERM")
    while (!ended && inGrace()) ended = yield* signal("TERM")
    for (let round = 0; !ended && round < killRounds; round++) {
      // By now only a reader that has stopped reading can be holding the end back.
      if (round === 5) mute()
      ended = yield* signal("KILL")
    }
    if (!ended) return false

    while (inGrace() && ((yield* remaining("0")) ?? 0) > 0) yield* pause(25)
    for (let round = 0; round < killRounds; round++) {
      const left = yield* remaining("KILL")
      if (left === undefined || left === 0) return left === 0
    }
    return true
  })
