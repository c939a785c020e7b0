import type { Origin, Target } from "./Platform.js"

export interface TextPart {
  readonly text: string
  /** Only a model's words are. Ours, a script's and a webhook's are shown as they are. */
  readonly isMarkdown?: boolean
  /** The id of the draft that it takes the place of. */
  readonly replaces?: string
}

/** One thing to send, as plain JSON. A file is a path on the host, which is judged again when it is sent. */
export type ReplyPart = TextPart | { readonly path: string; readonly source: string }

/** The chat that a message came from, through the bot that received it. */
export interface Sender {
  /** The profile whose bot that is. */
  readonly bot: string
  readonly origin: Origin
  /** See `InboundMessage`. */
  readonly replyContext?: unknown
}

export type Destination = Sender | { readonly target: Target }

export const textParts = (...texts: ReadonlyArray<string | undefined>): Array<TextPart> =>
  texts.flatMap((text) => (text === undefined || text.trim() === "" ? [] : [{ text }]))
