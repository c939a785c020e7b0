/** Joins a program in a sandbox to this process's keys, input and signals. */
import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import type * as Scope from "effect/Scope"
import type { Stdio } from "../../services/Stdio.js"
import type { SandboxProcess } from "../../services/sandbox/Backends.js"
import { pause } from "../os/within.js"
import { nextHangUp, nextInterrupt, nextStop } from "../process/interrupts.js"
import type { Bridge } from "./Bridge.js"
import { orders } from "./scripts.js"

/** How long a program may take to end once its terminal has gone. */
const hangUpMillis = 5000

const listening = (
  emitter: NodeJS.EventEmitter,
  event: string,
  listener: () => void
): Effect.Effect<void, never, Scope.Scope> =>
  Effect.asVoid(
    Effect.acquireRelease(
      Effect.sync(() => emitter.on(event, listener)),
      () => Effect.sync(() => emitter.off(event, listener))
    )
  )

const copyInput = async (input: AsyncIterable<Uint8Array>, program: SandboxProcess): Promise<void> => {
  for await (const chunk of input) await program.write(chunk)
}

/** A second SIGTERM kills the program, so that the run can always be ended. */
export const forwardSignals = (bridge: Bridge, kill: () => void): Effect.Effect<void, never, Scope.Scope> =>
  Effect.gen(function* () {
    const signal = (name: string): Effect.Effect<void> => Effect.sync(() => bridge.sendOnceStarted(orders.signal(name)))
    const killing = Effect.sync(kill)
    yield* Effect.forkScoped(Effect.forever(Effect.andThen(nextInterrupt, signal("INT"))))
    yield* Effect.forkScoped(Effect.all([nextStop, signal("TERM"), nextStop, killing]))
    yield* Effect.forkScoped(
      Effect.all([nextHangUp, signal("HUP"), Effect.race(pause(hangUpMillis), nextHangUp), killing])
    )
    for (const name of ["QUIT", "USR1", "USR2"])
      yield* listening(process, `SIG${name}`, () => bridge.sendOnceStarted(orders.signal(name)))
  })

/** When the program stops, so does this process, and the caller's shell gets its terminal back until `fg`. */
export const attach = (
  { screen, input }: Stdio["Type"],
  bridge: Bridge,
  program: SandboxProcess,
  hasTerminal: boolean
): Effect.Effect<void, never, Scope.Scope> =>
  Effect.gen(function* () {
    const resize = (): void => {
      if (program.resize === undefined) bridge.sendOnceStarted(orders.resize(screen.size()))
      else void program.resize(screen.size())
    }
    const stops = yield* Queue.dropping<void>(1)
    bridge.onStopped = () => void Queue.unsafeOffer(stops, undefined)
    let isReading = false
    const untilStopped = Effect.gen(function* () {
      yield* listening(process, "SIGTSTP", () => bridge.sendOnceStarted(orders.signal("TSTP")))
      if (hasTerminal) {
        const keys = yield* screen.rawKeys
        if (!isReading) void copyInput(keys, program).catch(() => {})
        isReading = true
      }
      yield* Queue.take(stops)
    }).pipe(Effect.scoped)
    const suspend = Effect.sync(() => {
      // It returns at SIGCONT, or at once where no shell could send that.
      process.kill(process.pid, "SIGTSTP")
      if (hasTerminal) {
        // Node reads the size anew on this event. A stopped program is told of no resize, so it is signalled.
        process.emit("SIGWINCH", "SIGWINCH")
        bridge.send(`${orders.resize(screen.size())}; ${orders.signal("WINCH")}`)
      }
      bridge.send(orders.resume)
    })
    yield* Effect.forkScoped(Effect.forever(Effect.andThen(untilStopped, suspend)))
    if (hasTerminal) return yield* listening(process.stdout, "resize", resize)
    const given = yield* input
    void Promise.resolve(given && copyInput(given, program))
      .catch(() => {})
      .then(program.closeInput)
  })
