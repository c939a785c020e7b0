import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Answer } from "../../domain/approvals/Approval.js"
import type { PendingQuestion } from "../../domain/approvals/PendingQuestion.js"
import { visible } from "../../domain/text/visible.js"
import * as PendingApprovalsFiles from "../../layers/approvals/PendingApprovalsFiles.js"
import type { PendingApprovals } from "../../services/approvals/PendingApprovals.js"
import { Launch } from "../../services/Launch.js"
import type { Terminal } from "../../services/Stdio.js"
import { Stdio } from "../../services/Stdio.js"
import type { Explained } from "../core/CliCommand.js"
import { columns, complain, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"
import { askOnTerminal } from "./askOnTerminal.js"

type Store = PendingApprovals["Type"]

const pollMillis = 200

/** The narrowest yes that it offers. */
const approvalOf = ({ request }: PendingQuestion): Answer => request.choices.find((each) => each !== "deny") ?? "deny"

const askPerson = Effect.fnUntraced(function* (store: Store, terminal: Terminal, question: PendingQuestion) {
  const { id, from, request, expiresAt } = question
  const timeoutSeconds = Math.ceil((expiresAt - (yield* Clock.currentTimeMillis)) / 1000)
  const gone = Effect.gen(function* () {
    while ((yield* store.list).some((each) => each.id === id)) yield* Effect.sleep(pollMillis)
    return "timeout" as const
  })
  yield* terminal.write(`\x07\n${visible(from)} asks, in the profile ${visible(request.profile)}:\n`)
  const reply = yield* Effect.raceFirst(askOnTerminal(terminal)({ ...request, timeoutSeconds }), gone)
  const answer = reply === "once" ? approvalOf(question) : reply
  const isTaken = answer !== "timeout" && answer !== "preview" && (yield* store.answer(id, answer))
  yield* terminal.write(`  ${isTaken ? (answer === "deny" ? "Refused." : "Approved.") : "The question has gone."}\n`)
})

const watch = (store: Store, terminal: Terminal): Effect.Effect<never> =>
  Effect.gen(function* () {
    yield* store.watch
    yield* terminal.write("Waiting for questions. Ctrl-C ends this.\n")
    for (;;) {
      const [question] = yield* store.list
      yield* question === undefined ? Effect.sleep(pollMillis) : askPerson(store, terminal, question)
    }
  }).pipe(Effect.scoped)

const asJson = ({ id, from, askedAt, expiresAt, request }: PendingQuestion): unknown => ({
  id,
  from,
  profile: request.profile,
  kind: request.isConnection ? "host" : "command",
  command: request.command,
  cwd: request.cwd,
  rules: request.concerns.map(({ rule }) => rule),
  time: new Date(askedAt).toISOString(),
  expires: new Date(expiresAt).toISOString()
})

export const runPending = Effect.fnUntraced(function* (input: {
  readonly json: boolean
  readonly approve: string | undefined
  readonly deny: string | undefined
}): Effect.fn.Return<number, Explained, Launch | Stdio> {
  const { json, approve, deny } = input
  if (approve !== undefined && deny !== undefined)
    return yield* new UsageError({ message: "Give either --approve or --deny." })
  const store = PendingApprovalsFiles.make((yield* Launch).host.root)
  const questions = yield* store.list
  const id = approve ?? deny
  if (id !== undefined) {
    const question = questions.find((each) => each.id === id)
    const answer = question === undefined || approve === undefined ? "deny" : approvalOf(question)
    if (question === undefined || !(yield* store.answer(id, answer)))
      return yield* Effect.as(
        complain(`No question '${id}' is waiting. \`hermes approvals pending --json\` lists them.`),
        1
      )
    const done = `${answer === "deny" ? "Refused" : "Approved"}: ${visible(question.request.command)}`
    return yield* Effect.as(json ? printJson({ id, answer }) : print(done), 0)
  }
  if (json) return yield* Effect.as(printJson(questions.map(asJson)), 0)
  const stdio = yield* Stdio
  const terminal = stdio.screen.isOnStdin() && stdio.stdout.isTerminal() ? yield* stdio.terminal : undefined
  if (terminal !== undefined) return yield* watch(store, terminal)
  const rows = questions.map(({ id, from, request }) => [id, from, request.command])
  return yield* Effect.as(print(rows.length === 0 ? "No question is waiting." : columns(rows).join("\n")), 0)
})
