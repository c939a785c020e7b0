import * as Effect from "effect/Effect"
import { tooLarge, uploadName } from "../../../domain/gateway/bot/files.js"
import type { Address, PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { SlackMessage } from "../../../domain/gateway/slack/outgoing.js"
import { buttonBlock, questionBlocks, replyTexts, slackFormat } from "../../../domain/gateway/slack/outgoing.js"
import type { SlackSpec } from "../../../domain/gateway/slack/SlackSpec.js"
import { slackSpec } from "../../../domain/gateway/slack/SlackSpec.js"
import type { Adapter, Connection } from "../../../services/gateway/Adapter.js"
import { askInParts } from "../bot/askInParts.js"
import { makeBacklog } from "../bot/Backlog.js"
import { openBotHttp, transferSeconds } from "../bot/BotHttp.js"
import type { Hosted } from "../bot/download.js"
import { download } from "../bot/download.js"
import type { Editing } from "../bot/makeSend.js"
import { makeDrafts, makeSend } from "../bot/makeSend.js"
import { loadLibrary } from "../loadLibrary.js"
import type { SlackBot } from "./makeListen.js"
import { makeListen } from "./makeListen.js"
import type { Bolt } from "./openWebApi.js"
import { openWebApi } from "./openWebApi.js"

const maxUpload = 2 ** 30

const maxThreads = 1000

const literally = { mrkdwn: false, parse: "none", unfurl_links: false, unfurl_media: false } as const

/** Beside blocks, `text` is only what a notification shows. */
const notification = "A question waits for your answer."

const connect = (bot: SlackBot): Connection => {
  const { spec, http, api } = bot
  /** The threads that the bot wrote in, the latest last. What follows there is a reply to it. */
  const threads = new Set<string>()

  const remember = ({ chat, thread }: Address): void => {
    if (thread === undefined) return
    threads.delete(`${chat}:${thread}`)
    threads.add(`${chat}:${thread}`)
    const [oldest = ""] = threads
    if (threads.size > maxThreads) threads.delete(oldest)
  }

  const threadOf = ({ thread }: Address): { thread_ts: string } | Record<never, never> =>
    thread === undefined ? {} : { thread_ts: thread }

  const post = (
    to: Address,
    content: SlackMessage
  ): Effect.Effect<{ readonly channel?: string; readonly ts?: string }, PlatformFailed> =>
    api.call(({ chat }) => {
      remember(to)
      return chat.postMessage({ channel: to.chat, ...threadOf(to), ...literally, ...content })
    })

  /** The library's one call for this sends the token to whatever address the first step names. That needs none. */
  const sendFile: Connection["sendFile"] = (to, { name, bytes }) =>
    Effect.gen(function* () {
      if (bytes.length > maxUpload) return yield* http.failed(tooLarge(maxUpload))
      if (bytes.length === 0) return yield* http.failed("the file is empty, and Slack takes no empty file.")
      const { upload_url = "", file_id: id = "" } = yield* api.call(({ files }) =>
        files.getUploadURLExternal({ filename: uploadName(name), length: bytes.length })
      )
      const headers = { "content-type": "application/octet-stream" }
      const { status } = yield* http.attempt({
        run: (fetch) => fetch(upload_url, { method: "POST", headers, body: bytes }),
        seconds: transferSeconds
      })
      if (status !== 200) return yield* http.failed(`the upload was refused with status ${status}.`)
      yield* api.call(({ files }) =>
        files.completeUploadExternal({ files: [{ id }], channel_id: to.chat, ...threadOf(to) })
      )
    })

  const editing: Editing<SlackMessage> = {
    format: slackFormat,
    plain: (text) => replyTexts(text).map((each) => ({ text: each })),
    // Slack allows a message a second in a channel, and 50 edits a minute in a workspace.
    pace: { inChat: () => 2000, inAll: 2000 },
    post: (to, message) => Effect.map(post(to, message), ({ ts = "" }) => ts),
    edit: ({ chat: channel }, ts, { text, blocks = [] }) =>
      api.call(({ chat }) => chat.update({ channel, ts, text, blocks, parse: "none" })),
    remove: ({ chat: channel }, ts) => api.call(({ chat }) => chat.delete({ channel, ts }))
  }

  return {
    listen: makeListen(bot, (chat, thread) => threads.has(`${chat}:${thread}`)),
    download: ({ reference }, maxBytes) =>
      download(http, {
        ...(reference as Hosted),
        hosts: ["https://files.slack.com", spec.apiUrl],
        headers: { authorization: `Bearer ${spec.token}` },
        maxBytes,
        fix: "Check that the app has the scope files:read."
      }),
    send: makeSend(editing),
    drafts: makeDrafts(editing),
    sendFile,
    ask: (to, text, buttons) =>
      askInParts(
        questionBlocks(text),
        (block, hasButtons) =>
          post(to, { text: notification, blocks: hasButtons ? [block, buttonBlock(buttons)] : [block] }),
        ({ channel = to.chat, ts = "" }, block) =>
          api.call(({ chat }) => chat.update({ channel, ts, text: "The question is closed.", blocks: [block] }))
      )
  }
}

export const slack: Adapter<SlackSpec> = {
  specOf: slackSpec,
  // Slack deals an app's events out among its sockets.
  identityOf: ({ appToken }) => appToken,
  open: (spec, site) =>
    Effect.gen(function* () {
      const bolt = yield* loadLibrary<Bolt>("slack", "slack", site)
      const http = yield* openBotHttp("slack", spec.egress, [spec.token, spec.appToken])
      return connect({ bolt, spec, http, api: openWebApi(bolt, spec, http), backlog: yield* makeBacklog("slack") })
    })
}
