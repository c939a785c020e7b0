import * as Effect from "effect/Effect"
import type { Answer } from "../../domain/approvals/Approval.js"
import { visible } from "../../domain/text/visible.js"
import type { Ask } from "../../services/approvals/Approver.js"
import type { Terminal } from "../../services/Stdio.js"
import { inColour, noPaint } from "../core/output.js"
import { explainConcerns, highlight } from "./highlight.js"

type Reply = Answer | "preview"

const answerIn = (line: string, choices: ReadonlyArray<Reply>): Reply | undefined => {
  const word = line.trim().toLowerCase()
  if (/^(|n|no)$/.test(word)) return "deny"
  return /^(y|yes)$/.test(word) ? "once" : choices.find((choice) => word === choice || word === choice[0])
}

const mostTries = 3

export const askOnTerminal =
  (terminal: Terminal): Ask =>
  (request) =>
    Effect.gen(function* () {
      const { command, concerns, backend, cwd, timeoutSeconds, offersPreview, preview } = request
      const choices: ReadonlyArray<Reply> = offersPreview ? [...request.choices, "preview"] : request.choices
      const paint = terminal.hasColours ? inColour : noPaint
      const { lines, isCut } = highlight(command, concerns, paint)
      const offers = [...choices, ...(isCut ? ["view all"] : [])].map((choice) => `[${choice[0]}]${choice.slice(1)}`)
      const letters = choices.map((choice) => (choice === "deny" ? "D" : choice[0])).join("/")
      const heading = request.isConnection
        ? `${paint("yellow", "NEW HOST")} for a command on the ${backend} backend`
        : `${paint("yellow", "DANGEROUS COMMAND")} on the ${backend} backend, in ${visible(cwd)}`
      const menu = `  ${offers.join("  |  ")}  ${paint("dim", `(refused in ${timeoutSeconds} s)`)}`
      const effects = preview === undefined ? [] : [...preview.split("\n").map((line) => `  ${line}`), ""]
      yield* terminal.discardInput
      yield* terminal.write(
        ["", `  ${heading}`, "", ...lines, "", ...explainConcerns(concerns, paint), "", ...effects, menu, ""].join("\n")
      )
      for (let tries = 0; tries < mostTries; ) {
        yield* terminal.write(`  Choice [${letters}]: `)
        const line = yield* terminal.readLine.pipe(Effect.onInterrupt(() => terminal.write("\n")))
        const answer = line === undefined ? "deny" : answerIn(line, choices)
        if (answer === "preview") yield* terminal.write("  Running it on a throwaway view of the project…\n")
        if (answer !== undefined) return answer
        if (isCut && /^v/i.test(line ?? ""))
          yield* terminal.write(`${highlight(command, concerns, paint, true).lines.join("\n")}\n`)
        else tries++
      }
      return "deny"
    })
