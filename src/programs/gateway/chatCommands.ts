/** The commands of a gateway's chat. Each gives the text of its reply. */

import * as Effect from "effect/Effect"
import { describeUse } from "../../domain/agent/budget.js"
import { closest, didYouMean } from "../../domain/text/closest.js"
import type { ChatState } from "../../services/agent/Conversations.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { GatewayHooks } from "../../services/gateway/GatewayHooks.js"
import { findConversation, newConversationId } from "../agent/conversations.js"
import { describeAgent, describeYolo, whyYoloIsFixed } from "../agent/describeAgent.js"
import type { TurnServices } from "../agent/runTurn.js"
import { budgetUse } from "../agent/TokenMeter.js"
import { rollback } from "../checkpoints/rollback.js"
import { cronCommand } from "../cron/cronCommand.js"
import { endSession } from "../terminal/withSession.js"
import { hookContext } from "./answerMessage.js"
import type { InProfile, RoutedMessage } from "./RoutedMessage.js"

type Answered = Effect.Effect<string, { readonly message: string }, TurnServices | InProfile>

export interface ChatCommand {
  readonly names: readonly [string, ...Array<string>]
  readonly argument?: string
  readonly help: string
  /** Absent for those that do not wait their turn, which the dispatcher handles. */
  readonly run?: (routed: RoutedMessage, state: ChatState, argument: string) => Answered
}

/** The old session's approvals, jobs, shell and YOLO end with it. */
const switchTo = Effect.fnUntraced(function* (
  routed: RoutedMessage,
  from: ChatState,
  id: string
): Effect.fn.Return<void, { readonly message: string }, InProfile> {
  yield* (yield* Conversations).setChat(routed.chat, { id, yolo: false })
  yield* endSession(from.id)
  yield* (yield* GatewayHooks).emit("session:end", hookContext(routed, from.id))
})

const startAnew = (routed: RoutedMessage, state: ChatState): Answered =>
  Effect.gen(function* () {
    const { emit } = yield* GatewayHooks
    const id = yield* newConversationId
    yield* switchTo(routed, state, id)
    for (const event of ["session:reset", "session:start"]) yield* emit(event, hookContext(routed, id))
    return `New session.${state.yolo ? " Approvals are on again." : ""} /resume lists the earlier ones.`
  })

const resume = (routed: RoutedMessage, state: ChatState, wanted: string): Answered =>
  Effect.gen(function* () {
    if (wanted === "") {
      const recent = (yield* (yield* Conversations).list(routed.chat)).slice(0, 15)
      const lines = recent.map(({ id, title }) => `${id}${id === state.id ? " (this one)" : ""}: ${title}`)
      return lines.length === 0
        ? "No session is stored yet."
        : [...lines, "Give /resume the start of an id."].join("\n")
    }
    const { id, title } = yield* findConversation(wanted, routed.chat)
    yield* switchTo(routed, state, id)
    return `Resumed ${id}: ${title}${state.yolo ? "\nApprovals are on again." : ""}`
  })

/** It can always be turned off, whatever has become of the policy. */
const toggleYolo = ({ chat }: RoutedMessage, { id, yolo }: ChatState): Answered =>
  Effect.gen(function* () {
    const { setChat } = yield* Conversations
    if (yolo) yield* setChat(chat, { id, yolo: false })
    const fixed = yield* whyYoloIsFixed
    if (fixed === undefined && !yolo) yield* setChat(chat, { id, yolo: true })
    return fixed ?? describeYolo(!yolo)
  })

const status = ({ profile }: RoutedMessage, { id, yolo }: ChatState): Answered =>
  Effect.gen(function* () {
    const fixed = yield* Effect.orElseSucceed(whyYoloIsFixed, () => "")
    const approvals = fixed ?? (yolo ? describeYolo(true) : "")
    return `Profile ${profile}, session ${id}. ${yield* describeAgent} ${approvals}`.trim()
  })

const usage: Answered = Effect.map(budgetUse(0), (uses) => {
  const lines = uses.flatMap(([limit, used]) => (limit.account === undefined ? [] : [`${describeUse(limit, used)}.`]))
  return lines.length === 0 ? "There is no daily limit on tokens." : [...lines, "A day ends at 00:00 UTC."].join("\n")
})

const commands: ReadonlyArray<ChatCommand> = [
  { names: ["new", "reset"], help: "Start a new session.", run: startAnew },
  { names: ["resume"], argument: "[ID]", help: "List this chat's sessions, or go on with one.", run: resume },
  {
    names: ["undo"],
    help: "Take back your last message and its answer.",
    run: (_, { id }) =>
      Conversations.pipe(
        Effect.flatMap(({ undo }) => undo(id)),
        Effect.map((undone) =>
          undone ? "Taken back. What its tools did stays done." : "There is nothing to take back."
        )
      )
  },
  {
    names: ["rollback"],
    argument: "[diff] [N [FILE]]",
    help: "List this session's checkpoints, or take the files back to one.",
    run: (_, { id }, argument) => rollback(id, argument, { isShared: true })
  },
  { names: ["stop"], help: "Stop what I am doing, and drop the messages that wait." },
  { names: ["approve"], argument: "[session|always]", help: "Allow the command that waits." },
  { names: ["deny"], help: "Refuse it." },
  { names: ["yolo"], help: "Skip approvals in this session, or ask again.", run: toggleYolo },
  {
    names: ["cron"],
    argument: "[ACTION …]",
    help: "List or change this chat's scheduled jobs.",
    run: (_, __, argument) => cronCommand(argument)
  },
  {
    names: ["status", "reload"],
    help: "Show the profile, the model and the backend, as the files say now.",
    run: status
  },
  { names: ["usage"], help: "Show how much of today's token budget is used.", run: () => usage },
  {
    names: ["help", "start"],
    argument: "",
    help: "Show this list. ! works in place of /.",
    run: () =>
      Effect.succeed(
        commands.map(({ names, argument, help }) => `/${names[0]}${argument ? ` ${argument}` : ""}: ${help}`).join("\n")
      )
  }
]

export interface Invocation {
  readonly command: ChatCommand
  readonly argument: string
}

const refusal = (name: string, text: string): Invocation => ({
  command: { names: [name], help: "", run: () => Effect.succeed(text) },
  argument: ""
})

/** There is none for text that only starts with a path or an exclamation mark. */
export const commandIn = (text: string): Invocation | undefined => {
  const [, mark, word = "", argument = ""] = /^([/!])([\w-]{1,32})(?:\s+(.*))?$/s.exec(text.trim()) ?? []
  if (mark === undefined) return undefined
  const command = commands.find(({ names }) => names.includes(word.toLowerCase()))
  if (command === undefined) {
    const meant = closest(
      `/${word}`,
      commands.flatMap(({ names }) => names.map((name) => `/${name}`))
    )
    return mark === "/"
      ? refusal("unknown", `/${word} is not a command.${didYouMean(meant) || " /help lists them."}`)
      : undefined
  }
  // `/yolo off` must not turn it on.
  return command.argument === undefined && argument !== ""
    ? refusal(command.names[0], `/${word} takes nothing after it, so nothing was done.`)
    : { command, argument }
}
