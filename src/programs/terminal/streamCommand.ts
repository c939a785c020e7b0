import * as Effect from "effect/Effect"
import * as Mailbox from "effect/Mailbox"
import * as Stream from "effect/Stream"
import type { CommandOutcome } from "../../domain/terminal/Command.js"
import type { CommandError, CommandServices, RunOptions } from "./runCommand.js"
import { inputOf, pipeCommand } from "./runCommand.js"

export type CommandEvent =
  { readonly _tag: "Stdout" | "Stderr"; readonly bytes: Uint8Array } | ({ readonly _tag: "Exit" } & CommandOutcome)

/**
 * Runs shell text as `runCommand` does, and gives its output as it comes, then its exit. A slow reader slows the
 * command, and one that stops early ends it.
 */
export const streamCommand = (
  command: string,
  { stdin, timeoutSeconds, directory }: Omit<RunOptions, "maxOutputBytes"> = {}
): Stream.Stream<CommandEvent, CommandError, CommandServices> =>
  Stream.unwrapScoped(
    Effect.gen(function* () {
      const events = yield* Mailbox.make<CommandEvent, CommandError>(4)
      const as =
        (_tag: "Stdout" | "Stderr") =>
        (bytes: Uint8Array): Effect.Effect<void> =>
          Effect.asVoid(events.offer({ _tag, bytes }))
      const streams = { stdin: inputOf(stdin), stdout: as("Stdout"), stderr: as("Stderr") }
      yield* pipeCommand(command, { ...streams, timeoutSeconds, directory }).pipe(
        Effect.flatMap((outcome) => events.offer({ _tag: "Exit", ...outcome })),
        Mailbox.into(events),
        Effect.forkScoped
      )
      return Mailbox.toStream(events)
    })
  )
