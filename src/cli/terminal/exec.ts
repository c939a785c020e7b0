import * as Effect from "effect/Effect"
import { textNode } from "../../domain/config/files/ConfigNode.js"
import { decode, seconds } from "../../domain/config/kinds.js"
import type { OutputClosed } from "../../domain/terminal/errors.js"
import { commandText } from "../../domain/text/shellWords.js"
import { pipeCommand, runCommand } from "../../programs/terminal/runCommand.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { Stdio } from "../../services/Stdio.js"
import { terminalOverrides } from "../config/overlay.js"
import type { CliCommand, CliServices } from "../core/CliCommand.js"
import { defineCommand, json, restOperand, toggle, valued } from "../core/CliCommand.js"
import { complain, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"
import type { Report } from "./execSession.js"
import { inExecSession, reportFailure } from "./execSession.js"

const brokenPipeStatus = 141

export const placeFlags = {
  backend: valued("backend", "NAME", "Run on this backend, such as local, bubblewrap, docker or ssh."),
  cwd: valued("cwd", "DIR", "Start in this directory.")
}

const reported =
  (json: boolean) =>
  (run: Effect.Effect<Report, OutputClosed, CliServices>): Effect.Effect<number, never, CliServices> =>
    Effect.gen(function* () {
      const report = yield* run
      if (report.reason !== null) yield* complain(report.reason)
      if (json) yield* printJson({ ...report, profile: (yield* Profiles).launchProfile })
      return report.exit_code
    }).pipe(
      Effect.catchTag("OutputClosed", (error) =>
        error.code === "EPIPE" ? Effect.succeed(brokenPipeStatus) : Effect.as(complain(error.message), 125)
      )
    )

/** Runs shell text on our own streams. The result is the exit status. */
export const runOnStdio = (
  text: string,
  options: { readonly json: boolean; readonly yolo: boolean; readonly hasInput: boolean }
): Effect.Effect<number, never, CliServices> =>
  Effect.gen(function* () {
    const { stdout, stderr, ...stdio } = yield* Stdio
    return yield* inExecSession(options.yolo, ({ timeoutSeconds }) =>
      Effect.gen(function* () {
        const stdin = options.hasInput ? yield* stdio.input : undefined
        const result = options.json
          ? yield* runCommand(text, { stdin })
          : {
              stdout: "",
              stderr: "",
              truncated: false,
              ...(yield* pipeCommand(text, {
                stdin,
                stdout: stdout.write,
                stderr: (yield* stdio.isMerged) ? undefined : stderr.write
              }))
            }
        return {
          status: result.status,
          exit_code: result.exitCode,
          stdout: result.stdout,
          stderr: result.stderr,
          backend: result.backend,
          reason:
            result.status === "timeout"
              ? `The command timed out after ${timeoutSeconds} s. Raise --timeout or terminal.timeout.`
              : null,
          ...(result.checkpoint === undefined ? {} : { checkpoint: result.checkpoint }),
          ...(result.truncated ? { truncated: true } : {})
        } satisfies Report
      })
    ).pipe(
      Effect.catchIf(
        (error) => error._tag !== "OutputClosed",
        (error) => Effect.succeed(reportFailure(error))
      )
    )
  }).pipe(reported(options.json))

const preview = (text: string, json: boolean): Effect.Effect<number, never, CliServices> =>
  Effect.promise(() => import("./execPreview.js")).pipe(
    Effect.flatMap(({ previewOnStdio }) => previewOnStdio(text, json)),
    reported(json)
  )

export const exec: CliCommand = defineCommand(
  {
    json,
    ...placeFlags,
    timeout: valued("timeout", "SECONDS", "End the command and its children after this long."),
    yolo: toggle("yolo", "Skip approval prompts. Hard blocks, approvals.deny and a pinned mode still apply."),
    preview: toggle("preview", "Run on a throwaway view of the project, and list the files that would change."),
    command: restOperand("COMMAND")
  },
  {
    name: "exec",
    summary: "Run a command under the profile's policy.",
    details: [
      "One argument is shell text; several are an argv. The streams pass through byte for byte, and the exit status is",
      "the command's. Our own: 124 timed out, 125 policy unavailable or backend failed, 126 refused.",
      "A risky command asks on the terminal. With none, approvals.single_query_mode decides.",
      "A preview asks nothing and changes nothing. It has no network or secrets, and needs bubblewrap 0.11."
    ].join("\n"),
    examples: [
      "hermes exec -- hostname",
      "hermes exec --backend docker --timeout 600 -- 'npm ci && npm test'",
      "hermes exec --preview -- git clean -fdx",
      "tar c src | hermes -p work exec -- tar x"
    ],
    startsOften: true,
    overrides: ({ backend, cwd, timeout }) => terminalOverrides({ backend, cwd, timeout }),
    run: (input) =>
      input.timeout !== undefined && decode(seconds, textNode(input.timeout)) === undefined
        ? new UsageError({ message: `--timeout must be ${seconds.expected}.` })
        : input.preview
          ? preview(commandText(input.command), input.json)
          : runOnStdio(commandText(input.command), { ...input, hasInput: true })
  }
)
