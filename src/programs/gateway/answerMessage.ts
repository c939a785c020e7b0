/** One turn in a chat: the message's files go in, and the reply and its files come out. The caller sends those. */

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { maxTransferBytes } from "../../domain/files/Survey.js"
import type { ReplyPart } from "../../domain/gateway/ReplyPart.js"
import { textParts } from "../../domain/gateway/ReplyPart.js"
import type { Picture } from "../../domain/media/Picture.js"
import { toPicture } from "../../domain/media/Picture.js"
import type { InboundFile, InboundMessage } from "../../services/gateway/Adapter.js"
import { GatewayHooks } from "../../services/gateway/GatewayHooks.js"
import type { Line } from "../../services/gateway/Outbox.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { TurnEvent, TurnServices } from "../agent/runTurn.js"
import { runTurn } from "../agent/runTurn.js"
import type { FileServices } from "../files/FileSystem.js"
import { placeAttachment } from "../media/placeAttachment.js"
import { replyParts, sendText } from "../media/sendReply.js"
import type { Draft } from "./Draft.js"
import type { InProfile, RoutedMessage } from "./RoutedMessage.js"

const mostFiles = 10

const tell = (line: Line, notice: string): Effect.Effect<Taken, never, FileServices> =>
  Effect.as(Effect.ignore(sendText(line, notice)), { note: `[${notice}]` })

/** What the model is told of a file, and shown of it. */
interface Taken {
  readonly note: string
  readonly picture?: Picture | undefined
}

/** The user hears of one that did not arrive. */
const takeFile = (line: Line, file: InboundFile): Effect.Effect<Taken, never, FileServices> =>
  Effect.gen(function* () {
    yield* (yield* TerminalScope).policy
    const bytes = yield* line.connection.download(file, maxTransferBytes)
    const path = yield* placeAttachment(file.name, bytes)
    const note = `[The user attached ${JSON.stringify(file.name.slice(0, 200))}. It is at ${path}]`
    return { note, picture: Either.getOrUndefined(toPicture(bytes)) }
  }).pipe(
    Effect.catchAll(({ message }) =>
      tell(line, `${JSON.stringify(file.name.slice(0, 200))} was not received: ${message}`)
    )
  )

/** Those past the limit get one notice between them, since by email each notice is a mail. */
const takeFiles = Effect.fnUntraced(function* (
  line: Line,
  files: ReadonlyArray<InboundFile>
): Effect.fn.Return<Array<Taken>, never, FileServices> {
  const notes = yield* Effect.forEach(files.slice(0, mostFiles), (file) => takeFile(line, file))
  const over = files.length - mostFiles
  if (over <= 0) return notes
  const rest = over === 1 ? "one was" : `${over} were`
  return [...notes, yield* tell(line, `A message can bring ${mostFiles} files, so the last ${rest} not received.`)]
})

/** What hooks are told of a chat, under Hermes Agent's names. */
export const hookContext = ({ origin, chat }: RoutedMessage, id: string): Readonly<Record<string, unknown>> => ({
  platform: origin.platform,
  user_id: origin.user,
  chat_id: origin.chat,
  thread_id: origin.thread ?? "",
  session_id: id,
  session_key: chat
})

export const answerMessage = (
  routed: RoutedMessage,
  id: string,
  message: InboundMessage,
  draft: Draft,
  sendNow: (parts: ReadonlyArray<ReplyPart>) => Effect.Effect<void, never, InProfile>
): Effect.Effect<Array<ReplyPart>, { readonly message: string }, TurnServices | InProfile> =>
  Effect.gen(function* () {
    const { emit } = yield* GatewayHooks
    const services = yield* Effect.context<TurnServices | InProfile>()
    const typing = Effect.suspend(() => routed.line.connection.typing?.(routed.line.address) ?? Effect.void)
    yield* Effect.forkScoped(Effect.forever(Effect.zipRight(typing, Effect.sleep(5000))))

    const taken = yield* takeFiles(routed.line, message.files)
    const speaker = routed.origin.isDirect ? "" : `[${JSON.stringify(routed.origin.userName.slice(0, 80))} writes] `
    const text = speaker + [message.text, ...taken.map(({ note }) => note)].join("\n").trim()
    const context = { ...hookContext(routed, id), message: text.slice(0, 500) }
    let iteration = 0
    const onEvent = (event: TurnEvent): Effect.Effect<void, unknown, TurnServices | InProfile> => {
      if (event.type === "call")
        return emit("agent:step", { ...context, iteration: ++iteration, tool_names: [event.call.name] })
      if (event.type !== "result" || event.call.name !== "send_file" || event.result.error !== undefined)
        return Effect.void
      const { path, caption = "" } = event.result
      const source = (event.call.input as { readonly path: string }).path
      return draft.hiding(sendNow([{ path: String(path), source }, ...textParts(String(caption))]))
    }

    yield* emit("agent:start", context)
    const follow = (event: TurnEvent): Effect.Effect<void> => {
      draft.follow(event)
      return event.type === "text" ? Effect.void : Effect.ignore(Effect.provide(onEvent(event), services))
    }
    const setting = `You are talking on ${routed.origin.platform}, which renders the Markdown of your replies. Put paths, names and commands in backticks, and keep tables narrow.`
    const turn = yield* runTurn(
      id,
      text,
      follow,
      [setting],
      undefined,
      taken.flatMap(({ picture }) => picture ?? [])
    )
    const parts = yield* replyParts(turn.reply)
    const isBlank = turn.reply.trim() === "" && turn.ending === "done"
    const remarks = [isBlank ? "The model answered with nothing." : turn.notice, turn.footer]
    yield* emit("agent:end", { ...context, response: turn.reply.slice(0, 500) })
    return [...parts, ...textParts(remarks.filter((remark) => remark !== undefined).join("\n\n"))]
  }).pipe(Effect.scoped)
