/**
 * What a thinking model wants back with its messages, and answers 400 without: DeepSeek's and Kimi's
 * `reasoning_content`, OpenRouter's `reasoning_details` and Gemini's `extra_content`. It travels as a reasoning part's metadata.
 */
import type * as Prompt from "@effect/ai/Prompt"
import { isRecord } from "effect/Predicate"
import type { Message } from "./Reply.js"

type Fields = Record<string, unknown>

export interface Reasoning {
  /** These go on the assistant's message. */
  readonly fields: { reasoning_content?: string; reasoning_details?: Array<Fields> }
  /** The `extra_content` of each call, in order. */
  readonly extras: ReadonlyArray<unknown>
}

const textKeys: ReadonlyMap<unknown, string> = new Map([
  ["reasoning.text", "text"],
  ["reasoning.summary", "summary"]
])

/** A signature covers a whole block, and ends it. A stream's `index` does not tell blocks apart. */
const addDetail = (details: Array<Fields>, piece: Fields): void => {
  const [last, key] = [details.at(-1), textKeys.get(piece.type)]
  if (last === undefined || key === undefined || last.type !== piece.type || (last.signature && piece[key])) {
    details.push({ ...piece })
    return
  }
  last[key] = `${last[key] ?? ""}${piece[key] ?? ""}`
  for (const [name, value] of Object.entries(piece)) if (!last[name] && name !== key && value) last[name] = value
}

export const addReasoning = (fields: Reasoning["fields"], { reasoning_content, reasoning_details }: Message): void => {
  if (typeof reasoning_content === "string")
    fields.reasoning_content = (fields.reasoning_content ?? "") + reasoning_content
  for (const piece of Array.isArray(reasoning_details) ? reasoning_details.filter(isRecord) : []) {
    fields.reasoning_details ??= []
    addDetail(fields.reasoning_details, piece)
  }
}

export const toMetadata = ({ fields, extras }: Reasoning): Record<string, Fields> | undefined =>
  Object.keys(fields).length > 0 || extras.some(Boolean) ? { chatCompletions: { fields, extras } } : undefined

export const reasoningIn = (parts: ReadonlyArray<Prompt.Part>): Reasoning | undefined =>
  parts.find(({ type }) => type === "reasoning")?.options.chatCompletions as Reasoning | undefined
