import * as Effect from "effect/Effect"
import type { CopyRequest } from "../../programs/files/copyFiles.js"
import { Notices } from "../../services/Notices.js"
import { terminalOverrides } from "../config/overlay.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, operand } from "../core/CliCommand.js"
import { complain, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"
import { placeFlags } from "../terminal/exec.js"
import { inExecSession } from "../terminal/execSession.js"

const prefix = "sandbox:"
const barWidth = 24

const megabytes = (bytes: number): string => (bytes / 1024 / 1024).toFixed(1)

/** It is drawn again only when it would look different. */
const progressBar = (show: (text: string) => Effect.Effect<void>): CopyRequest["onProgress"] => {
  let drawn = -1
  return ({ done, total }) => {
    const percent = Math.min(100, Math.floor((100 * done) / total))
    if (percent === drawn) return Effect.void
    drawn = percent
    const bar = "#".repeat(Math.floor((barWidth * percent) / 100)).padEnd(barWidth, ".")
    return show(`[${bar}] ${String(percent).padStart(3)}%  ${megabytes(done)} of ${megabytes(total)} MB`)
  }
}

export const cp: CliCommand = defineCommand(
  { json, ...placeFlags, source: operand("SRC"), destination: operand("DEST") },
  {
    name: "cp",
    summary: "Copy a file or a folder between this machine and the sandbox.",
    details: [
      "One of the two is written sandbox:PATH. Each file is judged where it is and where it goes, and is 50 MB at most.",
      "If an entry cannot be copied, such as a link or a credential, it is reported and the exit status is 1."
    ].join("\n"),
    examples: ["hermes cp data.csv sandbox:", "hermes cp sandbox:/workspace/report ."],
    overrides: ({ backend, cwd }) => terminalOverrides({ backend, cwd }),
    run: (input) =>
      Effect.gen(function* () {
        if (input.source.startsWith(prefix) === input.destination.startsWith(prefix))
          return yield* new UsageError({ message: `Write exactly one of SRC and DEST as ${prefix}PATH.` })
        const { copyFiles } = yield* Effect.promise(() => import("../../programs/files/copyFiles.js"))
        const { progress } = yield* Notices
        const bare = (path: string): string => (path.startsWith(prefix) ? path.slice(prefix.length) || "." : path)
        const request: CopyRequest = {
          direction: input.source.startsWith(prefix) ? "out" : "in",
          source: bare(input.source),
          destination: bare(input.destination),
          onProgress: progressBar(progress)
        }
        const report = yield* Effect.ensuring(
          inExecSession(false, () => copyFiles(request)),
          progress("")
        )
        for (const { reason } of report.skipped) yield* complain(`not copied: ${reason}`)
        if (input.json) yield* printJson(report)
        return report.skipped.length === 0 ? 0 : 1
      })
  }
)
