/** One turn, shown as it happens. */
import * as Effect from "effect/Effect"
import { totalOf } from "../../domain/agent/budget.js"
import { mapTexts } from "../../domain/agent/Message.js"
import { subjectOf } from "../../domain/agent/subjectOf.js"
import { printable } from "../../domain/text/printable.js"
import type { Turn, TurnEvent } from "../../programs/agent/runTurn.js"
import { runTurn } from "../../programs/agent/runTurn.js"
import { resolveMedia } from "../../programs/media/resolveMedia.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Stdio } from "../../services/Stdio.js"
import { printJson } from "../core/output.js"
import type { Chat, ChatEffect } from "./ChatState.js"
import { oneLine, say } from "./ChatState.js"

/** On a terminal the words stream. Anywhere else stdout gets the final reply alone, or with `json` one object. */
export const converse = (chat: Chat, text: string, json = false): ChatEffect<Turn> =>
  Effect.gen(function* () {
    // Some servers reject an empty message, and would do so in each later turn of the stored session.
    if (text.trim() === "")
      return yield* Effect.fail({ _tag: "EmptyMessage", message: "The message is empty, so nothing was sent." })
    const stdio = yield* Stdio
    const { redact } = yield* (yield* ProfileConfig).resolution
    const streams = !json && stdio.stdout.isTerminal()
    const write = (words: string): Effect.Effect<void> => Effect.ignore(stdio.stdout.write(words))
    const sent: Array<string> = []
    const calls: Array<object> = []
    let isMidLine = false
    const endLine = Effect.suspend(() => {
      const ending = isMidLine ? write("\n") : Effect.void
      isMidLine = false
      return ending
    })
    const describe = (event: Exclude<TurnEvent, { readonly type: "text" }>): Effect.Effect<void, never, Stdio> => {
      if (event.type === "retry")
        return say(
          `${event.reason} Asking again${event.seconds >= 1 ? ` in ${Math.ceil(event.seconds)} s` : ""}.`,
          "yellow"
        )
      if (event.type === "call")
        return say(`  ┊ ${event.call.name} ${oneLine(redact(subjectOf(event.call)), 100)}`, "dim")
      const { error, exit_code: status, path } = event.result
      if (error !== undefined) return say(`  ┊ ✗ ${oneLine(error, 200)}`, "yellow")
      if (event.call.name === "send_file") return say(`Attachment: ${path}`)
      return typeof status === "number" && status !== 0 ? say(`  ┊ exit status ${status}`, "dim") : Effect.void
    }
    const show = (event: TurnEvent): Effect.Effect<void> => {
      if (event.type === "result") {
        const { call, result } = event
        calls.push({
          name: call.name,
          arguments: call.input,
          error: result.error ?? null,
          exit_code: result.exit_code ?? null
        })
        if (call.name === "send_file" && result.error === undefined) sent.push(String(result.path))
      }
      if (event.type !== "text") return Effect.zipRight(endLine, Effect.provideService(describe(event), Stdio, stdio))
      if (!streams || event.delta === "") return Effect.void
      isMidLine = !event.delta.endsWith("\n")
      return write(printable(event.delta.replaceAll("\r", "")))
    }

    const turn = yield* Effect.ensuring(runTurn(chat.id, text, show), endLine)
    const media = yield* resolveMedia(turn.reply)
    if (json) {
      const { inputTokens, outputTokens } = turn.usage
      const words = { reply: media.text.trim(), footer: turn.footer ?? null, tool_calls: calls }
      yield* printJson({
        session_id: chat.id,
        ending: turn.ending,
        notice: turn.notice ?? null,
        ...mapTexts(words, (yield* (yield* ProfileConfig).resolution).redact),
        attachments: [...new Set([...sent, ...media.attachments.map(({ path }) => path)])],
        not_delivered: media.refused.map(({ reason }) => reason),
        usage: { input_tokens: inputTokens, output_tokens: outputTokens, total_tokens: totalOf(turn.usage) }
      })
      return turn
    }
    if (!streams && media.text.trim() !== "") yield* write(`${media.text.trimEnd()}\n`)
    if (turn.reply.trim() === "" && turn.ending === "done") yield* say("The model answered with nothing.", "yellow")
    const notes = [
      ...media.attachments.map(({ path }) => `Attachment: ${path}`),
      ...media.refused.map(({ reason }) => `Not delivered: ${reason}`),
      ...(turn.footer === undefined ? [] : ["", turn.footer])
    ]
    if (notes.length > 0) yield* write(`${printable(notes.join("\n"))}\n`)
    if (turn.notice !== undefined) yield* say(turn.notice, "yellow")
    return turn
  })
