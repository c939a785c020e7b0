import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Answer } from "../../domain/approvals/Approval.js"
import type { PendingQuestion } from "../../domain/approvals/PendingQuestion.js"

/** The questions of all profiles that a person answers from another process. It only carries them. */
export class PendingApprovals extends Context.Tag("hermes/PendingApprovals")<
  PendingApprovals,
  {
    /** The same for the same text. */
    readonly idFor: (text: string) => Effect.Effect<string>
    /** False if it could not be stored. Unless it `outlivesUs`, it lapses with this process. */
    readonly post: (question: PendingQuestion, outlivesUs: boolean) => Effect.Effect<boolean>
    /** An answer is given out once, and its question then goes. */
    readonly takeAnswer: (id: string) => Effect.Effect<Answer | undefined>
    readonly withdraw: (id: string) => Effect.Effect<void>
    /** Those with no answer yet, oldest first. */
    readonly list: Effect.Effect<ReadonlyArray<PendingQuestion>>
    /** False if the question has gone, or does not offer that answer. */
    readonly answer: (id: string, answer: Answer) => Effect.Effect<boolean>
    /** Says that a person is waiting for questions, until the scope closes. */
    readonly watch: Effect.Effect<void, never, Scope.Scope>
    readonly isWatched: Effect.Effect<boolean>
  }
>() {}
