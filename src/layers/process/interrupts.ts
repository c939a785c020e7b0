import * as Effect from "effect/Effect"

type Waiting = Set<() => void>

const [interrupts, stops, hangUps]: readonly [Waiting, Waiting, Waiting] = [new Set(), new Set(), new Set()]

const nextIn = (waiting: Waiting): Effect.Effect<void> =>
  Effect.async((resume) => {
    const listener = (): void => resume(Effect.void)
    waiting.add(listener)
    return Effect.sync(() => void waiting.delete(listener))
  })

/** Ends at the next Ctrl-C, which then does not end the process. */
export const nextInterrupt: Effect.Effect<void> = nextIn(interrupts)

/** Ends at the next SIGTERM or SIGINT, and leaves it to the caller to finish. One more signal interrupts the program. */
export const nextStop: Effect.Effect<void> = nextIn(stops)

/** Ends at the next SIGHUP, which then does not end the process. */
export const nextHangUp: Effect.Effect<void> = nextIn(hangUps)

const wake = (waiting: Waiting): boolean => {
  const listeners = [...waiting]
  waiting.clear()
  for (const listener of listeners) listener()
  return listeners.length > 0
}

/** False when nothing was waiting for it. */
export const deliverSignal = (signal: NodeJS.Signals): boolean =>
  signal === "SIGHUP" ? wake(hangUps) : (signal === "SIGINT" && wake(interrupts)) || wake(stops)
