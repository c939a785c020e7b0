import type { Origin, Target } from "./Platform.js"

/** One thing to send, as plain JSON. A file is a path on the host, which is judged again when it is sent. */
export type ReplyPart = { readonly text: string } | { readonly path: string; readonly source: string }

/** The chat that a message came from, through the bot that received it. */
export interface Sender {
  /** The profile whose bot that is. */
  readonly bot: string
  readonly origin: Origin
  /** See `InboundMessage`. */
  readonly replyContext?: unknown
}

export type Destination = Sender | { readonly target: Target }

export const textParts = (...texts: ReadonlyArray<string | undefined>): Array<ReplyPart> =>
  texts.flatMap((text) => (text === undefined || text.trim() === "" ? [] : [{ text }]))
