import { constants } from "node:os"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { messageOf } from "../os/systemError.js"
import { deliverSignal } from "./interrupts.js"

const internalError = 125

/**
 * Runs a program from its arguments to an exit status. A signal interrupts it, so that its finalizers end what it
 * started, and the process then dies by that signal, as the calling shell expects. A second one does not wait.
 */
export const runProcess = (program: (argv: ReadonlyArray<string>) => Effect.Effect<number>): void => {
  let received: NodeJS.Signals | undefined
  const die = (signal: NodeJS.Signals): void => {
    process.removeAllListeners(signal).kill(process.pid, signal)
    process.exit(128 + constants.signals[signal])
  }
  const crash = (error: unknown): void => {
    process.stderr.write(`hermes: internal error: ${messageOf(error)}. Please report it.\n`)
    process.exit(internalError)
  }
  process.on("uncaughtException", crash)
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      if (deliverSignal(signal)) return
      if (received !== undefined) die(signal)
      received = signal
      fiber.unsafeInterruptAsFork(fiber.id())
    })
  }
  const fiber = Effect.runFork(Effect.suspend(() => program(process.argv.slice(2))))
  fiber.addObserver((exit) => {
    if (received !== undefined) die(received)
    else if (Exit.isSuccess(exit)) process.exit(exit.value)
    else crash(Cause.squash(exit.cause))
  })
}
