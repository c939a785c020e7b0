/** The approvals that wait for an answer in a chat. Callers have checked that whoever answers is authorized. */
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { ApprovalRequest } from "../../domain/approvals/Approval.js"
import type { PlatformFailed } from "../../domain/gateway/Platform.js"
import type { Choice } from "../../domain/gateway/questions.js"
import {
  buttonsFor,
  choicesOf,
  longestShown,
  notAnAnswer,
  questionText,
  shownCommand
} from "../../domain/gateway/questions.js"
import type { Ask } from "../../services/approvals/Approver.js"
import type { InboundMessage } from "../../services/gateway/Adapter.js"
import type { Line } from "../../services/gateway/Outbox.js"
import { uniqueDigits } from "../agent/conversations.js"
import type { RoutedMessage } from "./RoutedMessage.js"

type Reply = Choice | "timeout"

/** Words can only say when they were written, or which of our messages they reply to. */
type Dated = Pick<InboundMessage, "sentAt" | "parentSentAt">

interface Open {
  readonly id: string
  readonly choices: ReadonlyArray<Choice>
  readonly askedAt: number
  readonly reply: Deferred.Deferred<Reply>
  /** Absent until the platform has taken the question, which a rate limit can put off for minutes. */
  shownAt?: number
  /** The last words that came meanwhile. An answer can overtake the platform's confirmation. */
  early?: readonly [Choice, Dated]
}

/** A button names its question. */
export type AnswerReference = { readonly id: string } | Dated

export interface Questions {
  readonly approverFor: (routed: RoutedMessage, redact: (text: string) => string) => Ask
  readonly isOpen: (routed: RoutedMessage) => boolean
  /** False when it is no answer to the question that is open. */
  readonly answer: (routed: RoutedMessage, answer: string, proof: AnswerReference) => Effect.Effect<boolean>
  /** Nobody listens any more, so no question can be answered. */
  readonly close: Effect.Effect<void>
}

/** Platforms give the time in seconds, by a clock of their own. */
const slackMillis = 2000
/** How long before its confirmation a question may have appeared. */
const confirmMillis = 2000
const mostRemembered = 10_000

const follows = ({ sentAt, parentSentAt }: Dated, { askedAt, shownAt = askedAt }: Open): boolean =>
  parentSentAt === undefined
    ? sentAt >= Math.max(askedAt, shownAt - confirmMillis) - slackMillis
    : parentSentAt >= askedAt

const show = Effect.fnUntraced(function* (
  line: Line,
  id: string,
  request: ApprovalRequest,
  shown: string
): Effect.fn.Return<Effect.Effect<void>, PlatformFailed> {
  const { connection, address } = line
  if (shown.length > longestShown)
    yield* connection.sendFile(address, { name: "command.txt", bytes: new TextEncoder().encode(shown) })
  const text = questionText(request, shown)
  if (connection.ask !== undefined) return yield* connection.ask(address, text, buttonsFor(id, choicesOf(request)))
  return yield* Effect.as(connection.send(address, text), Effect.void)
})

/** For a finalizer, which cannot itself be timed out. */
export const briefly = (effect: Effect.Effect<void, unknown>): Effect.Effect<void> =>
  Effect.ignore(
    Effect.flatMap(Effect.forkDaemon(Effect.interruptible(Effect.timeout(effect, "5 seconds"))), Fiber.join)
  )

export const makeQuestions = (): Questions => {
  const open = new Map<string, Open>()
  /** When each conversation's last question went unanswered. */
  const lapsed = new Map<string, number>()
  let isClosed = false
  const keyOf = ({ profile, chat }: RoutedMessage): string => `${profile} ${chat}`

  const lapse = (routed: RoutedMessage): Effect.Effect<void> =>
    Effect.flatMap(Clock.currentTimeMillis, (now) => {
      lapsed.delete(keyOf(routed))
      lapsed.set(keyOf(routed), now)
      for (const key of lapsed.keys()) if (lapsed.size <= mostRemembered || !lapsed.delete(key)) break
      const { connection, address } = routed.line
      return briefly(connection.send(address, "That question is closed, and the command did not run."))
    })

  return {
    approverFor: (routed, redact) => (request) =>
      Effect.gen(function* () {
        // A yes that is meant for the lapsed question may be on its way. So only a later message can raise another.
        if (isClosed || open.has(keyOf(routed)) || (lapsed.get(keyOf(routed)) ?? 0) >= routed.receivedAt)
          return "timeout"
        const [id, reply] = [yield* uniqueDigits, yield* Deferred.make<Reply>()]
        const question: Open = { id, reply, choices: choicesOf(request), askedAt: yield* Clock.currentTimeMillis }
        let withdraw: Effect.Effect<void> = Effect.void
        return yield* Effect.acquireUseRelease(
          Effect.sync(() => open.set(keyOf(routed), question)),
          () =>
            Effect.gen(function* () {
              withdraw = yield* Effect.orDie(show(routed.line, id, request, shownCommand(redact(request.command))))
              question.shownAt = yield* Clock.currentTimeMillis
              if (question.early && follows(question.early[1], question))
                yield* Deferred.succeed(reply, question.early[0])
              else if (question.early)
                yield* Effect.forkDaemon(briefly(routed.line.connection.send(routed.line.address, notAnAnswer)))
              return yield* Deferred.await(reply)
            }),
          (_, exit) =>
            Effect.gen(function* () {
              open.delete(keyOf(routed))
              // An answer must not wait for the buttons to go, or it could miss its deadline.
              yield* Effect.forkDaemon(briefly(withdraw))
              if (exit._tag === "Failure" || exit.value === "timeout") yield* lapse(routed)
            })
        )
      }),
    isOpen: (routed) => open.has(keyOf(routed)),
    answer: (routed, given, proof) =>
      Effect.suspend(() => {
        const question = open.get(keyOf(routed))
        const answer = question?.choices.find((choice) => choice === given)
        if (question === undefined || answer === undefined) return Effect.succeed(false)
        if (!("id" in proof ? proof.id === question.id : follows(proof, question))) return Effect.succeed(false)
        if ("id" in proof || question.shownAt !== undefined) return Deferred.succeed(question.reply, answer)
        question.early = [answer, proof]
        return Effect.succeed(true)
      }),
    close: Effect.suspend(() => {
      isClosed = true
      return Effect.forEach([...open.values()], ({ reply }) => Deferred.succeed(reply, "timeout"), { discard: true })
    })
  }
}
