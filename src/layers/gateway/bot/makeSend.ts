/** What the chat platforms share of sending text: Markdown, long text in parts, and drafts. */
import * as Effect from "effect/Effect"
import type { Format } from "../../../domain/gateway/markdown/layOut.js"
import { layOut, layOutDraft } from "../../../domain/gateway/markdown/layOut.js"
import type { Address, PlatformFailed } from "../../../domain/gateway/Platform.js"
import { mayPass } from "../../../domain/gateway/Platform.js"
import type { Connection, Drafts } from "../../../services/gateway/Adapter.js"
import type { Pace } from "./makePacer.js"
import { makePacer } from "./makePacer.js"
import { readMarkdown } from "./readMarkdown.js"

type Sent<A = unknown> = Effect.Effect<A, PlatformFailed>

export interface Posting<Message> {
  readonly format: Format<Message>
  /** For a platform that has a simpler way to show plain text. */
  readonly plain?: (text: string) => ReadonlyArray<Message>
  readonly post: (to: Address, message: Message) => Sent
  readonly edit?: (to: Address, id: string, message: Message) => Sent
}

export interface Editing<Message> extends Posting<Message> {
  /** Gives the message's id. */
  readonly post: (to: Address, message: Message) => Sent<string>
  readonly edit: (to: Address, id: string, message: Message) => Sent
  readonly remove: (to: Address, id: string) => Sent
  readonly pace: Pace
}

export const makeSend =
  <Message>({ format, plain, post, edit }: Posting<Message>): Connection["send"] =>
  (to, text, { isMarkdown, replaces, progress = { sent: 0 } } = {}) =>
    Effect.gen(function* () {
      const messages =
        plain !== undefined && !isMarkdown && replaces === undefined
          ? plain(text)
          : [...layOut(isMarkdown ? yield* readMarkdown(text) : [{ text }], format)]
      for (const message of messages.slice(progress.sent)) {
        if (progress.sent > 0 || replaces === undefined || edit === undefined) yield* post(to, message)
        // Somebody may have deleted the draft.
        else
          yield* Effect.catchIf(
            edit(to, replaces, message),
            (error) => !mayPass(error),
            () => post(to, message)
          )
        progress.sent++
      }
    })

export const makeDrafts = <Message>({ format, post, edit, remove, pace }: Editing<Message>): Drafts => ({
  turn: makePacer(pace),
  remove: (to, id) => Effect.asVoid(remove(to, id)),
  show: (to, { markdown, status }, id) =>
    Effect.flatMap(markdown === "" ? Effect.succeed([]) : readMarkdown(markdown), (spans) => {
      const message = layOutDraft(spans, status, format)
      return id === undefined ? post(to, message) : Effect.as(edit(to, id, message), id)
    })
})
