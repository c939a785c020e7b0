import * as Effect from "effect/Effect"
import type { Decision } from "../../domain/approvals/decide.js"
import type { Decider } from "../../domain/approvals/Verdict.js"
import { commandText } from "../../domain/text/shellWords.js"
import { makeJudge } from "../../programs/approvals/makeJudge.js"
import { availableResolution } from "../../programs/config/readSettings.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { terminalOverrides, warnOfLostOverlay } from "../config/overlay.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, optionalRest, toggle, valued } from "../core/CliCommand.js"
import type { Paint } from "../core/output.js"
import { complain, painter, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"
import { judgeBatch, toReport } from "./batch.js"
import { explainConcerns, highlight } from "./highlight.js"

const statuses = { allow: 0, ask: 2, block: 3 } as const
const styles = { allow: "green", ask: "yellow", block: "red" } as const

const grounds: Readonly<Partial<Record<Decider, string>>> = {
  rules: "no rule matches",
  floor: "no approval or mode lifts this",
  guard: "no approval or mode lifts this inside a supervised gateway",
  deny: "approvals.deny",
  own_rule: "a rule in your settings or this project",
  container: "nothing of the host is writable from the sandbox",
  off: "approvals.mode is off",
  yolo: "YOLO is on",
  checkpoint: "no earlier work would be lost, and a checkpoint would be saved of the rest",
  allowlist: "command_allowlist covers it"
}

const describe = (command: string, { verdict, by, concerns, open }: Decision, paint: Paint): string => {
  const heading = `${paint(styles[verdict], verdict)}: ${grounds[by] ?? "it needs approval"}`
  const shown = verdict === "allow" ? concerns : open
  return shown.length === 0
    ? heading
    : [heading, "", ...highlight(command, shown, paint).lines, "", ...explainConcerns(shown, paint)].join("\n")
}

export const test: CliCommand = defineCommand(
  {
    json,
    batch: toggle("batch", "Read JSON Lines with a `command` field, and print one result a line."),
    backend: valued("backend", "NAME", "Judge it for this backend."),
    cwd: valued("cwd", "DIR", "Judge it in this directory."),
    yolo: toggle("yolo", "Judge it as under YOLO."),
    command: optionalRest("COMMAND")
  },
  {
    name: "test",
    summary: "Show the verdict on a command, without running it.",
    details: [
      "One argument is shell text; several are an argv. The verdict is the one before any model or person is asked.",
      "It looks at the files that the command would destroy, as `exec` would, and saves nothing.",
      "The exit status is 0 for allow, 2 for ask, 3 for block, and 125 when the policy is unavailable."
    ].join("\n"),
    examples: ["hermes approvals test -- 'git push --force'", "hermes approvals test --batch < commands.jsonl"],
    overrides: ({ backend, cwd }) => terminalOverrides({ backend, cwd }),
    run: (input) =>
      Effect.gen(function* () {
        if (input.batch === input.command.length > 0) {
          const fault = input.batch ? "--batch reads its commands from stdin." : "COMMAND is missing."
          return yield* new UsageError({ message: `${fault} See \`hermes approvals test --help\`.` })
        }
        const judge = yield* makeJudge(input.yolo)
        yield* warnOfLostOverlay(yield* availableResolution)
        if (input.batch) return yield* Effect.as(judgeBatch(judge), 0)
        const command = commandText(input.command)
        const decision = yield* judge(command)
        yield* input.json ? printJson(toReport(decision)) : print(describe(command, decision, yield* painter))
        return statuses[decision.verdict]
      }).pipe(
        withProfile(),
        Effect.catchTags({
          PolicyUnavailable: ({ message }) => Effect.as(complain(message), 125),
          ProfileNotFound: ({ message }) => Effect.as(complain(message), 125)
        })
      )
  }
)
