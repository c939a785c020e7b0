import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { asInlineCode, codeCommand } from "../../domain/terminal/codeCommand.js"
import { collectedBytes } from "../../domain/terminal/forModel.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import { runGated } from "../terminal/runCommand.js"
import { sessionPolicy } from "../terminal/sessionPolicy.js"
import type { Tool } from "./Tool.js"
import { defineTool, forModel, optional } from "./Tool.js"

export const executeCode: Tool = defineTool({
  name: "execute_code",
  title: "Run code",
  effect: "runs",
  description:
    "Runs a Python or JavaScript program in the sandbox, in the session's working directory, and gives what it prints. It gets no input, and few environment variables.",
  parameters: Schema.Struct({
    code: Schema.String.annotations({ description: "The whole program." }),
    language: optional(Schema.Literal("python", "javascript"), "Default: `python`.")
  }),
  run: ({ code, language = "python" }) =>
    Effect.gen(function* () {
      const { granted, timeoutSeconds } = yield* Effect.flatten(sessionPolicy)
      const window = new OutputWindow(collectedBytes)
      const { status, exitCode } = yield* runGated(asInlineCode(code, language), codeCommand(code, language, granted), {
        stdout: (chunk) => Effect.sync(() => window.add(chunk))
      })
      const result = { output: yield* forModel(window.text()), exit_code: exitCode }
      return status === "timeout" ? { ...result, error: `The program was ended after ${timeoutSeconds} s.` } : result
    })
})
