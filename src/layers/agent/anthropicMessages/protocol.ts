/**
 * The Messages API, as Anthropic and compatible servers speak it. `@effect/ai-anthropic` takes a call to `web_search`
 * for Anthropic's own tool, and fails on any block, event or stop reason that its schema lacks.
 */
import type { Json, Protocol, RequestPatch } from "../Protocol.js"
import { Event } from "./Event.js"
import { MessageAssembler } from "./MessageAssembler.js"
import { toRequest } from "./request.js"

/** The API needs a limit, and reasoning counts against it. Current models take this one, and others say what they take. */
const replyTokens = 64_000
const leastReplyTokens = 1024
/** For a server that refuses the limit and names no other. */
const commonLimits: ReadonlyArray<number> = [8192, 4096]

const lowerLimit = (refusal: string, sent: number): number | undefined => {
  const [, input, window] = /(\d+) \+ \d+ > (\d+)/.exec(refusal) ?? []
  const named = Array.from(refusal.matchAll(/(?<![\w-])\d+(?![\w-])/g), Number).sort((one, other) => other - one)
  return (window === undefined ? [...named, ...commonLimits] : [Number(window) - Number(input)]).find(
    (limit) => limit >= leastReplyTokens && limit < sent
  )
}

const amendmentFor = (refusal: string, sent: Json): RequestPatch | undefined => {
  const max_tokens = /max[ _]tokens/i.test(refusal) ? lowerLimit(refusal, Number(sent.max_tokens)) : undefined
  return max_tokens === undefined ? undefined : (body) => ({ ...body, max_tokens })
}

export const anthropicMessages: Protocol<Event, typeof Event.Encoded> = {
  path: "/v1/messages",
  headers: { "anthropic-version": "2023-06-01" },
  toRequest: (model, options, streams) => ({
    model,
    max_tokens: replyTokens,
    ...toRequest(options),
    ...(streams && { stream: true })
  }),
  Piece: Event,
  isWhole: ({ content }) => content !== undefined,
  assembler: () => new MessageAssembler(),
  amendmentFor
}
