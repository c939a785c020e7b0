import * as Prompt from "@effect/cli/Prompt"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as NodeTerminal from "@effect/platform-node/NodeTerminal"
import * as Effect from "effect/Effect"

/** One line from the terminal. Ctrl-C and Ctrl-D give none. */
export const prompt = (message: string): Effect.Effect<string | undefined> =>
  Prompt.run(Prompt.text({ message })).pipe(
    Effect.catchTag("QuitException", () => Effect.succeed(undefined)),
    Effect.provide([NodeFileSystem.layer, NodePath.layer, NodeTerminal.layer])
  )
