import * as Effect from "effect/Effect"
import { printable } from "../../domain/text/printable.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { withSession } from "../../programs/terminal/withSession.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json } from "../core/CliCommand.js"
import { readInput } from "../core/input.js"
import { complain, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"

const resolve: CliCommand = defineCommand(
  { json },
  {
    name: "resolve",
    summary: "Read a reply on stdin, and resolve its MEDIA: tags as the gateway would.",
    details:
      "It prints the text, then each file's path on this machine. A file that is refused is named on stderr, with the reason.",
    examples: ["echo 'Here it is. MEDIA:/workspace/chart.png' | hermes media resolve --json"],
    run: (input) =>
      Effect.gen(function* () {
        const reply = yield* readInput
        if (reply.isCut) return yield* new UsageError({ message: "The reply is longer than the 1 MiB limit." })
        const { resolveMedia } = yield* Effect.promise(() => import("../../programs/media/resolveMedia.js"))
        const resolved = yield* resolveMedia(reply.text).pipe(withSession({ surface: "exec" }), withProfile())
        if (input.json) return yield* Effect.as(printJson(resolved), 0)
        if (resolved.text.trim() !== "") yield* print(printable(resolved.text.replaceAll("\r\n", "\n").trimEnd()))
        for (const { path } of resolved.attachments) yield* print(`Attachment: ${printable(path)}`)
        for (const { reason } of resolved.refused) yield* complain(`not delivered: ${reason}`)
        return 0
      })
  }
)

export const media: CliCommand = defineCommand(
  {},
  {
    name: "media",
    summary: "Files that an agent sends with its reply.",
    examples: resolve.examples,
    subcommands: [resolve],
    run: () => new UsageError({ message: "Give a subcommand: `hermes media resolve`." })
  }
)
