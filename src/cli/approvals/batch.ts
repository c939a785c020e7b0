/** `approvals test --batch`: one result for each line, in order, as the lines arrive. */

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Concern, Decision } from "../../domain/approvals/decide.js"
import type { Verdict } from "../../domain/approvals/Verdict.js"
import type { OutputClosed } from "../../domain/terminal/errors.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { encodingOf } from "../../domain/text/encoding.js"
import type { Judge, JudgeServices } from "../../programs/approvals/makeJudge.js"
import { Stdio } from "../../services/Stdio.js"
import { complain, print } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"

interface Report {
  readonly verdict: Verdict
  readonly findings: ReadonlyArray<Omit<Concern, "safer">>
}

export const toReport = ({ verdict, concerns }: Decision): Report => ({
  verdict,
  findings: concerns.map(({ rule, key, reason, start, end }) => ({ rule, key, reason, start, end }))
})

const commandIn = (line: string): string | undefined => {
  const entry = Either.getOrUndefined(Either.try((): unknown => JSON.parse(line)))
  const command = typeof entry === "object" && entry !== null && "command" in entry ? entry.command : undefined
  return typeof command === "string" ? command : undefined
}

const fault = 'is not a JSON object with a "command" string. Write it like {"command": "ls"}.'

/** A line that cannot be read still gets a result, so that the others keep their places. */
const unreadable: Report = {
  verdict: "block",
  findings: [{ rule: "input", key: "unreadable line", reason: `The line ${fault}`, start: 0, end: 0 }]
}

async function* linesOf(input: AsyncIterable<Uint8Array>): AsyncGenerator<Array<string>> {
  let decoder: InstanceType<typeof TextDecoder> | undefined
  let rest = ""
  for await (const chunk of input) {
    decoder ??= new TextDecoder(encodingOf(chunk).charset)
    const [first = "", ...more] = decoder.decode(chunk, { stream: true }).split(/[\r\n]/)
    const lines = [rest + first, ...more]
    rest = lines.pop() ?? ""
    yield lines
  }
  yield [rest + (decoder?.decode() ?? "")]
}

export const judgeBatch = Effect.fnUntraced(function* (
  judge: Judge
): Effect.fn.Return<void, UsageError | OutputClosed | PolicyUnavailable, Stdio | JudgeServices> {
  const input = yield* (yield* Stdio).input
  if (input === undefined) return
  const chunks = linesOf(input)
  const next = Effect.tryPromise({
    try: () => chunks.next(),
    catch: (error) => new UsageError({ message: `stdin cannot be read (${String(error)}). Redirect it from a file.` })
  })
  let count = 0
  for (let chunk = yield* next; chunk.done !== true; chunk = yield* next) {
    const reports: Array<string> = []
    for (const line of chunk.value.filter((each) => each.trim() !== "")) {
      const command = commandIn(line.replace(/^\ufeff/, ""))
      count++
      if (command === undefined) yield* complain(`entry ${count} ${fault}`)
      reports.push(JSON.stringify(command === undefined ? unreadable : toReport(yield* judge(command))))
    }
    if (reports.length > 0) yield* print(reports.join("\n"))
  }
})
