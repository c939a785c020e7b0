import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import manifest from "../../package.json" with { type: "json" }
import * as EditorSystem from "../layers/config/EditorSystem.js"
import * as LaunchProcess from "../layers/LaunchProcess.js"
import { assemble } from "../layers/Node.js"
import { runProcess } from "../layers/process/runProcess.js"
import * as NoticesStderr from "../layers/stdio/NoticesStderr.js"
import * as StdioProcess from "../layers/stdio/StdioProcess.js"
import { exported } from "../layers/telemetry/exported.js"
import { Editor } from "../services/config/Editor.js"
import { Stdio } from "../services/Stdio.js"
import { root } from "./commands.js"
import type { Explained } from "./core/CliCommand.js"
import { renderHelp } from "./core/help.js"
import { complain, painter, print } from "./core/output.js"
import { inputOf, route } from "./route.js"

/** The spellings that other tools have taught people. */
const withAliases = ([first, ...rest]: ReadonlyArray<string>): ReadonlyArray<string> =>
  first === undefined
    ? []
    : first === "help"
      ? [...rest, "--help"]
      : [first === "--completions" ? "completions" : first, ...rest]

const run = (argv: ReadonlyArray<string>): Effect.Effect<number, Explained, Stdio> =>
  Effect.gen(function* () {
    const routed = yield* route(root, withAliases(argv))
    const { command, path, profile, overlay, wants } = routed
    if (wants === "help") return yield* Effect.as(print(renderHelp(command, path, yield* painter)), 0)
    if (wants === "version") return yield* Effect.as(print(manifest.version), 0)
    const input = inputOf(routed)
    const launch = LaunchProcess.capture(
      { profile, cwd: command.directory?.(input) },
      {
        overlay,
        flags: command.overrides?.(input) ?? [],
        startsOften: command.startsOften,
        isService: command.isService ?? command.actsAsService?.(input)
      }
    )
    const notices = NoticesStderr.make(yield* Stdio, command.reportsWarnings)
    return yield* Effect.scopedWith((scope) =>
      Effect.flatMap(Scope.extend(assemble(launch, notices), scope), (services) =>
        Effect.provide(exported(command.run(input)), Context.add(services, Editor, EditorSystem.make(launch)))
      )
    )
  })

const report = (error: Explained): Effect.Effect<number, never, Stdio> => {
  // A reader that has gone, as `head` does, needs no message.
  if ("code" in error && error.code === "EPIPE") return Effect.succeed(141)
  return Effect.as(complain(error.message), error._tag === "UsageError" ? 2 : 1)
}

runProcess((argv) => run(argv).pipe(Effect.catchAll(report), Effect.provideService(Stdio, StdioProcess.make())))
