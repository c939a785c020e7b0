/** What differs between the APIs of model servers. Sending, streaming and errors are the same for all. */

import type { ProviderOptions } from "@effect/ai/LanguageModel"
import type { FilePart } from "@effect/ai/Prompt"
import type * as Response from "@effect/ai/Response"
import * as Schema from "effect/Schema"
import type { ReasoningBlock } from "../../domain/agent/Message.js"
import type { ToolSpec } from "../../services/agent/Models.js"

export interface ModelRequest extends Pick<ProviderOptions, "prompt" | "toolChoice" | "responseFormat"> {
  readonly tools: ReadonlyArray<ToolSpec>
}

export type Json = Readonly<Record<string, unknown>>

/** Servers differ in what they leave out of a reply, and in whether they say so with `null`. */
export const maybe = <A, I>(
  schema: Schema.Schema<A, I>
): Schema.optionalWith<Schema.Schema<A, I>, { nullable: true }> => Schema.optionalWith(schema, { nullable: true })

export const count = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined)

export interface WholeCall {
  id: string | undefined
  name: string
  /** JSON text. */
  arguments: string
}

/** Gathers what a stream sends in pieces. A reply that was not streamed is a stream of one piece. */
export interface Assembler<Piece> {
  /** Returns the piece's text. */
  readonly add: (piece: Piece) => string
  readonly calls: ReadonlyArray<WholeCall>
  readonly thoughts: ReadonlyArray<ReasoningBlock>
  /** Whether the server has said that the reply is over. */
  readonly hasEnded: boolean
  readonly finish: Response.FinishPartEncoded
}

/** A change to each request that a server asked for when it refused one. */
export type RequestPatch = (body: Json) => Json

export interface Protocol<Piece extends { readonly error?: unknown }, Encoded> {
  /** It follows the base URL. */
  readonly path: string
  readonly headers: Readonly<Record<string, string>>
  readonly toRequest: (model: string, request: ModelRequest, streams: boolean) => Json
  /** A whole reply, or one event of a stream. Its `error` reports a failure under status 200. */
  readonly Piece: Schema.Schema<Piece, Encoded>
  readonly isWhole: (piece: Piece) => boolean
  readonly assembler: () => Assembler<Piece>
  /** What would make the server take `sent`, which it refused with these words. */
  readonly amendmentFor: (refusal: string, sent: Json) => RequestPatch | undefined
}

/** Our only files are pictures, as bytes. */
export const base64Of = ({ data }: FilePart): string => Buffer.from(data as Uint8Array).toString("base64")
