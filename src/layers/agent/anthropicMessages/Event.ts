/** A reply of the Messages API, whole or one event of a stream. Any type is read, since servers add new ones. */
import * as Schema from "effect/Schema"
import { maybe } from "../Protocol.js"

const text = maybe(Schema.String)
const usage = maybe(Schema.Record({ key: Schema.String, value: Schema.Unknown }))

/** A block of content, or a delta that adds to one or ends the message. */
const Part = Schema.Struct({
  ...{ type: text, text, thinking: text, signature: text, data: text },
  ...{ id: text, name: text, input: maybe(Schema.Unknown), partial_json: text, stop_reason: text }
})

export const Event = Schema.Struct({
  type: text,
  index: maybe(Schema.Number),
  message: maybe(Schema.Struct({ usage })),
  content_block: maybe(Part),
  delta: maybe(Part),
  content: maybe(Schema.Array(Part)),
  stop_reason: text,
  usage,
  error: maybe(Schema.Unknown)
})

export type Event = typeof Event.Type
export type Part = typeof Part.Type
