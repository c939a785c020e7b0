/** Chat Completions. `@effect/ai-openai` speaks the Responses API, which compatible servers lack. */
import { isRecord } from "effect/Predicate"
import type { Protocol, RequestPatch } from "../Protocol.js"
import { Reply } from "./Reply.js"
import { ReplyAssembler } from "./ReplyAssembler.js"
import { toRequest } from "./request.js"

/** OpenAI's GPT-5.6 reasons by default, and then takes no tools on this API. */
const withoutReasoning: RequestPatch = (body) => ({ ...body, reasoning_effort: "none" })

/** DeepSeek and Kimi want the field also where another model wrote the message, and take no empty one. */
const withBlankReasoning: RequestPatch = (body) => ({
  ...body,
  messages: [body.messages]
    .flat()
    .map((message) =>
      isRecord(message) && message.role === "assistant"
        ? { ...message, reasoning_content: message.reasoning_content || " " }
        : message
    )
})

const amendments: ReadonlyArray<readonly [refusal: RegExp, RequestPatch]> = [
  [/tools with reasoning_effort|reasoning_effort\W+to\W+none/i, withoutReasoning],
  [/reasoning_content.{0,60}(passed back|is missing)|missing\W+reasoning_content/i, withBlankReasoning]
]

export const chatCompletions: Protocol<Reply, typeof Reply.Encoded> = {
  path: "/chat/completions",
  headers: {},
  toRequest: (model, options, streams) => ({
    ...toRequest(model, options),
    ...(streams && { stream: true, stream_options: { include_usage: true } })
  }),
  Piece: Reply,
  isWhole: ({ choices }) => choices?.[0] !== undefined,
  assembler: () => new ReplyAssembler(),
  amendmentFor: (refusal) => amendments.find(([words]) => words.test(refusal))?.[1]
}
