/** The one message that shows a turn while it runs. It is a courtesy: only the outbox's reply counts. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import type { ToolCall } from "../../domain/agent/Message.js"
import { subjectOf } from "../../domain/agent/subjectOf.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { redactCommand } from "../../domain/config/secrets/redact.js"
import type { ReplyPart } from "../../domain/gateway/ReplyPart.js"
import { makeRelay } from "../../domain/serve/makeRelay.js"
import { visible } from "../../domain/text/visible.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { DraftContent } from "../../services/gateway/Adapter.js"
import { MessageStore } from "../../services/gateway/MessageStore.js"
import type { Line } from "../../services/gateway/Outbox.js"
import type { TurnEvent } from "../agent/runTurn.js"
import { briefly } from "./Questions.js"
import type { InProfile } from "./RoutedMessage.js"

export interface Draft {
  /** It never waits for the platform. */
  readonly follow: (event: TurnEvent) => void
  /** Takes the draft away while something else goes to the chat, so that the reply comes below that. */
  readonly hiding: <A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  /** Gives the parts with the first set to replace the draft, if it can. Otherwise the draft goes with the scope. */
  readonly settle: (parts: ReadonlyArray<ReplyPart>) => Effect.Effect<ReadonlyArray<ReplyPart>>
}

const none: Draft = { follow: () => {}, hiding: (effect) => effect, settle: Effect.succeed }

/** An edit notifies nobody, so after this long the reply is a new message. */
const longestEditMillis = 60_000
const longestSubject = 80

const statusOf = (call: ToolCall | undefined, { settings, redact }: Resolution): string => {
  const mode = settings["display.tool_progress"]
  if (call === undefined || mode === "off") return ""
  const subject = mode === "new" ? "" : subjectOf(call)
  // Everyone in the chat sees it, so it hides what the audit log would.
  const [line = ""] = `${redact(call.name)}${subject && `: ${redactCommand(redact(subject.trim()))}`}`.split("\n", 1)
  const shown = [...visible(line.slice(0, 4 * longestSubject))]
  return `Running ${shown.slice(0, longestSubject).join("")}${shown.length > longestSubject ? "…" : ""}`
}

export const removeDraft = ({ connection, address }: Line, id: string | undefined): Effect.Effect<void> =>
  id === undefined || connection.drafts === undefined ? Effect.void : briefly(connection.drafts.remove(address, id))

/** `entry` is the inbox's, where the draft's id is kept, so that the next gateway can remove it after a kill. */
export const openDraft = Effect.fnUntraced(function* (
  line: Line,
  entry: string
): Effect.fn.Return<Draft, never, InProfile | Scope.Scope> {
  const [config, store] = [yield* ProfileConfig, yield* MessageStore]
  const { settings } = yield* config.resolution
  const isWanted = settings["streaming.enabled"] || settings["display.tool_progress"] !== "off"
  if (!isWanted || line.connection.drafts === undefined) return none
  const changed = yield* Effect.makeLatch()
  const oneAtATime = Effect.unsafeMakeSemaphore(1).withPermits(1)
  let [written, isStepOver, hidden, isSound] = ["", false, 0, true]
  let call: ToolCall | undefined
  let shown: (DraftContent & { readonly id: string; readonly since: number }) | undefined

  /** From the whole text each time, so that no secret gets through in pieces. The relay holds back what may begin one. */
  const contentOf = (resolution: Resolution): DraftContent => ({
    markdown: (settings["streaming.enabled"] && makeRelay(resolution).add(written)?.trim()) || "",
    status: statusOf(call, resolution)
  })

  const show = Effect.gen(function* () {
    changed.unsafeClose()
    const [content, { drafts }] = [contentOf(yield* config.resolution), line.connection]
    const isSame = content.markdown === (shown?.markdown ?? "") && content.status === (shown?.status ?? "")
    if (hidden > 0 || isSame || drafts === undefined) return
    // If this fails or is cut off, the edit may still arrive, after the reply's.
    isSound = false
    const id = yield* drafts.show(line.address, content, shown?.id)
    const isNew = shown === undefined
    shown = { ...content, id, since: shown?.since ?? (yield* Clock.currentTimeMillis) }
    isSound = true
    if (isNew) yield* Effect.ignore(store.setDraft(entry, id))
  }).pipe(oneAtATime)

  // The first wait lets a quick reply come as one plain message.
  const updating = yield* Effect.all([
    Effect.sleep(settings["streaming.edit_interval"] * 1000),
    changed.await,
    Effect.suspend(() => line.connection.drafts?.turn(line.address) ?? Effect.void),
    show
  ]).pipe(Effect.forever, Effect.ignore, Effect.interruptible, Effect.forkScoped)

  /** Waits for an edit that is under way. One that a rate limit holds up ends the drafts of this turn. */
  const rest = Effect.gen(function* () {
    if (isSound) return
    const atRest = yield* Effect.timeoutOption(Effect.interruptible(oneAtATime(Effect.void)), "5 seconds")
    if (atRest._tag === "None") yield* Fiber.interrupt(updating)
  })
  const remove = Effect.suspend(() => {
    const id = shown?.id
    shown = undefined
    return removeDraft(line, id)
  })
  yield* Effect.addFinalizer(() => {
    hidden++
    return Effect.zipRight(isSound ? Effect.void : briefly(rest), remove)
  })

  return {
    follow: (event) => {
      if (event.type === "text") written = (isStepOver ? "" : written) + event.delta
      if (event.type === "retry") written = ""
      isStepOver = event.type !== "text"
      call = event.type === "call" ? event.call : undefined
      changed.unsafeOpen()
    },
    hiding: (effect) =>
      Effect.acquireUseRelease(
        Effect.sync(() => hidden++),
        () => Effect.zipRight(Effect.zipRight(rest, remove), effect),
        () =>
          Effect.zipRight(
            Effect.sync(() => hidden--),
            changed.open
          )
      ),
    settle: (parts) =>
      Effect.gen(function* () {
        hidden++
        yield* rest
        const [first, ...others] = parts
        const isFresh = shown !== undefined && (yield* Clock.currentTimeMillis) - shown.since < longestEditMillis
        if (shown === undefined || !isFresh || !isSound || first === undefined || !("text" in first)) return parts
        const replaces = shown.id
        shown = undefined
        return [{ ...first, replaces }, ...others]
      })
  }
})
