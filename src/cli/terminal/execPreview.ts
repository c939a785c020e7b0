/** `hermes exec --preview`. */
import * as Effect from "effect/Effect"
import { describeChanges, whyIncomplete } from "../../domain/sandbox/preview/describePreview.js"
import type { OutputClosed } from "../../domain/terminal/errors.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import { previewCommand } from "../../programs/approvals/preview/previewCommand.js"
import { Stdio } from "../../services/Stdio.js"
import type { CliServices } from "../core/CliCommand.js"
import { print } from "../core/output.js"
import type { Report } from "./execSession.js"
import { inExecSession, reportFailure } from "./execSession.js"

const maxOutputBytes: number = 16 * 1024 * 1024
const linesForEachKind = 40
const newline = 10

/** Without `json`, the command's output passes through, and the changes follow it. */
export const previewOnStdio = (text: string, json: boolean): Effect.Effect<Report, OutputClosed, CliServices> =>
  inExecSession(false, () =>
    Effect.gen(function* () {
      const stdio = yield* Stdio
      const [stdout, stderr] = [new OutputWindow(maxOutputBytes), new OutputWindow(maxOutputBytes)]
      let lastByte = newline
      const streams = json
        ? {
            stdout: (chunk: Uint8Array) => Effect.sync(() => stdout.add(chunk)),
            stderr: (chunk: Uint8Array) => Effect.sync(() => stderr.add(chunk))
          }
        : {
            stdout: (chunk: Uint8Array) => {
              lastByte = chunk.at(-1) ?? lastByte
              return stdio.stdout.write(chunk)
            },
            stderr: (yield* stdio.isMerged) ? undefined : stdio.stderr.write
          }
      const preview = yield* previewCommand<OutputClosed>(text, { ...streams, stdin: yield* stdio.input })
      if (!json)
        yield* print([...(lastByte === newline ? [] : [""]), ...describeChanges(preview, linesForEachKind)].join("\n"))
      return {
        status: preview.status,
        exit_code: preview.exitCode,
        stdout: stdout.text(),
        stderr: stderr.text(),
        backend: preview.backend,
        reason: whyIncomplete(preview) ?? null,
        ...(stdout.truncated || stderr.truncated ? { truncated: true } : {}),
        incomplete: preview.gaps.length > 0,
        changes: preview.changes
      } satisfies Report
    })
  ).pipe(
    Effect.catchIf(
      (error) => error._tag !== "OutputClosed",
      (error) => Effect.succeed(reportFailure(error))
    )
  )
