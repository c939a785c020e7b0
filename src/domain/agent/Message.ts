import * as Data from "effect/Data"
import { hasProperty } from "effect/Predicate"

export interface ToolCall {
  readonly id: string
  readonly name: string
  readonly input: unknown
}

/** A block of a model's reasoning. `options` holds what its provider wants back with it, such as a signature. */
export interface ReasoningBlock {
  readonly text: string
  readonly options: Readonly<Record<string, Readonly<Record<string, unknown>> | undefined>>
}

export interface Reasoning {
  /** The server and the model. */
  readonly by: string
  readonly thoughts: ReadonlyArray<ReasoningBlock>
}

/** One finished message of a conversation. This is also its stored form, as JSON. */
export type Message =
  | { readonly role: "user"; readonly text: string }
  | {
      readonly role: "assistant"
      readonly text: string
      readonly calls: ReadonlyArray<ToolCall>
      readonly reasoning?: Reasoning | undefined
    }
  | { readonly role: "tool"; readonly id: string; readonly name: string; readonly result: unknown }

export interface Conversation {
  readonly id: string
  /** The start of its first message. */
  readonly title: string
  readonly yolo: boolean
  /** Milliseconds since the epoch. */
  readonly updatedAt: number
}

export class ConversationsFailed extends Data.TaggedError("ConversationsFailed")<{
  readonly path: string
  /** The cause, then the fix. */
  readonly reason: string
}> {
  override get message(): string {
    return `Cannot use the stored sessions in ${this.path}: ${this.reason}`
  }
}

/** The model gave no answer. What the turn had finished by then is stored. */
export class ModelFailed extends Data.TaggedError("ModelFailed")<{
  readonly fault: "not configured" | "rate limited" | "no answer" | "no pictures" | "withdrawn"
  readonly reason: string
}> {
  override get message(): string {
    return this.reason
  }
}

const mapped = (given: unknown, change: (text: string) => string): unknown => {
  const value = hasProperty(given, "toJSON") && typeof given.toJSON === "function" ? given.toJSON() : given
  if (typeof value === "string") return change(value)
  if (typeof value !== "object" || value === null) return value
  if (Array.isArray(value)) return value.map((each) => mapped(each, change))
  const fields = Object.entries(value).filter(([, each]) => each !== undefined)
  return Object.fromEntries(fields.map(([key, each]) => [key, mapped(each, change)]))
}

/** The same value with each text changed that its JSON would hold. */
export const mapTexts = <A>(value: A, change: (text: string) => string): A => mapped(value, change) as A
