/** The agent loop: from a user's message, through tool calls, to the reply. */

import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { Usage } from "../../domain/agent/budget.js"
import { charactersPerToken } from "../../domain/agent/history.js"
import type { ConversationsFailed, Message, ToolCall } from "../../domain/agent/Message.js"
import { ModelFailed, mapTexts } from "../../domain/agent/Message.js"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import { resolveModel } from "../../domain/agent/resolveModel.js"
import type { Mutation } from "../../domain/agent/verifier.js"
import { verifierFooter } from "../../domain/agent/verifier.js"
import { describeProblem } from "../../domain/config/files/Problem.js"
import { commandFor } from "../../domain/host/Profile.js"
import type { Picture } from "../../domain/media/Picture.js"
import { headAndTail, maxModelCharacters } from "../../domain/terminal/forModel.js"
import { keptWith } from "../../domain/text/keptWith.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { Models } from "../../services/agent/Models.js"
import { Browsers } from "../../services/browser/Browsers.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Session } from "../../services/terminal/Session.js"
import { turnCheckpoint } from "../checkpoints/turnCheckpoint.js"
import { recordMutations } from "../files/turn.js"
import type { HookServices } from "../hooks/approveHook.js"
import { withHooks } from "../hooks/withHooks.js"
import type { RemoteServices } from "../mcp/remoteTools.js"
import { remoteTools } from "../mcp/remoteTools.js"
import { traced } from "../telemetry/metrics.js"
import type { OfferedTool, ToolResult } from "../tools/Tool.js"
import { describePictures, seesPictures } from "./askAboutPictures.js"
import type { Reply } from "./askModel.js"
import { askModel, lengthOfTools } from "./askModel.js"
import { systemPrompt } from "./systemPrompt.js"
import { makeTokenMeter, TurnMeter } from "./TokenMeter.js"
import { offeredTools } from "./tools.js"

export type TurnEvent =
  | { readonly type: "text"; readonly delta: string }
  /** The text since the last event of another type is void. */
  | { readonly type: "retry"; readonly reason: string; readonly seconds: number }
  | { readonly type: "call"; readonly call: ToolCall }
  | { readonly type: "result"; readonly call: ToolCall; readonly result: ToolResult }

export interface Turn {
  readonly reply: string
  /**
   * `limit` means that `agent.max_turns` stopped it, `budget` a limit on tokens, `length` that the model ran out of room,
   * and `filter` that its provider refused.
   */
  readonly ending: "done" | "limit" | "budget" | "length" | "filter"
  /** What the user is told of any ending but `done`. */
  readonly notice: string | undefined
  readonly usage: Usage
  /** What the mutation verifier has to say, and which checkpoints its commands left. */
  readonly footer: string | undefined
}

const notices: Readonly<Partial<Record<Turn["ending"], string>>> = {
  limit: "The model has used its agent.max_turns steps without finishing. Tell it to go on, or raise the limit.",
  length: "The model ran out of room, so its reply is cut off.",
  filter: "The provider's content filter stopped the reply. Put it another way, or start a new session."
}

export type TurnServices = RemoteServices | HookServices | Conversations

/** Ours, and then those of the MCP servers. */
export const agentTools: Effect.Effect<ReadonlyArray<OfferedTool>, never, RemoteServices> = Effect.zipWith(
  offeredTools,
  remoteTools,
  (own, remote) => [...own, ...remote]
)

const defaultContextTokens = 128_000

/** One spec for as long as the files stay as they are, so that its connections serve the next turn too. */
const modelOf = keptWith(resolveModel)

/** The profile's model, or what to do for want of one. A broken profile keeps the model of its last good read. */
export const currentModel: Effect.Effect<ModelSpec, ModelFailed, ProfileConfig> = Effect.gen(function* () {
  const config = yield* ProfileConfig
  const resolution = yield* config.resolution
  const choice = modelOf(resolution)
  if (choice._tag === "Right" && choice.right !== undefined) return choice.right
  const [problem] = resolution.problems
  if (problem !== undefined)
    return yield* new ModelFailed({
      fault: "not configured",
      reason: `No model can be used until this is fixed: ${describeProblem(problem)}`
    })
  const setup = `\`${commandFor(config.profile.name)} setup\``
  const reason =
    choice._tag === "Left"
      ? `${choice.left.message} Or run ${setup}.`
      : `No model is set. Run ${setup}, which asks for a provider and its API key.`
  return yield* new ModelFailed({ fault: "not configured", reason: resolution.redact(reason) })
})

const bounded = (result: ToolResult): unknown => {
  const text = JSON.stringify(result)
  // Escapes make JSON longer than the text that a tool has already bounded.
  return text.length > 2 * maxModelCharacters ? headAndTail(text) : result
}

/** An MCP server's tool does not say. */
const mayChangeFiles = (tool: OfferedTool | undefined): boolean =>
  tool !== undefined && (tool.effect === undefined || tool.effect === "writes" || tool.effect === "runs")

const notJson = "The arguments are not a valid JSON object. Nothing was done."
const cutOff =
  "Your reply reached the output limit in the middle of this call. Nothing was done. Do it in smaller steps, such as a long file in several parts."

/** Why a call cannot be made. One that the output limit cut has no arguments, or only their start. */
const faultOf = (call: ToolCall, { calls, ending }: Reply): string | undefined => {
  const isText = typeof call.input === "string"
  const isCut = ending === "length" && call === calls.at(-1) && (isText || JSON.stringify(call.input) === "{}")
  return isCut ? cutOff : isText ? notJson : undefined
}

const perform = Effect.fnUntraced(function* (
  tools: ReadonlyArray<OfferedTool>,
  { name, input }: ToolCall,
  fault: string | undefined,
  mutations: Array<Mutation>
): Effect.fn.Return<ToolResult, never, TurnServices> {
  const tool = tools.find((each) => each.name === name)
  const call = fault === undefined ? tool && withHooks(name, input, tool.call) : Effect.succeed({ error: fault })
  const { result, mutations: noted } = yield* recordMutations<ToolResult, never, TurnServices>(
    call ?? Effect.succeed({ error: "There is no such tool." })
  )
  mutations.push(...noted)
  // A write that failed before it came to a file is still one that the model may claim.
  if (noted.length === 0 && result.error !== undefined && (name === "write_file" || name === "patch"))
    mutations.push({
      tool: name,
      path: Predicate.hasProperty(input, "path") ? String(input.path) : "a file",
      error: result.error
    })
  return result
})

/**
 * Adds the user's text to a stored conversation, and lets the model work until it has an answer. Each message is stored
 * as soon as it is finished. Interrupting it ends the running tool. `instructions` follow our system prompt.
 * `pictures` go with the text for this turn, and are not stored.
 */
export const runTurn = (
  conversation: string,
  text: string,
  onEvent: (event: TurnEvent) => Effect.Effect<void> = () => Effect.void,
  instructions: ReadonlyArray<string> = [],
  otherModel?: ModelSpec,
  pictures: ReadonlyArray<Picture> = []
): Effect.Effect<Turn, ModelFailed | ConversationsFailed, TurnServices> =>
  Effect.gen(function* () {
    const config = yield* ProfileConfig
    const store = yield* Conversations
    const spec = otherModel ?? (yield* currentModel)
    const model = yield* (yield* Models).open(spec)
    const { settings } = yield* config.resolution
    const meter = yield* TurnMeter
    yield* Effect.addFinalizer(() => Effect.ignore(meter.save))
    const refusal = yield* meter.refusal
    if (refusal !== undefined)
      return { reply: "", ending: "budget", notice: refusal, usage: meter.usage(), footer: undefined } as const
    // The model, a command or a person's answer may take longer than a browser may be idle.
    yield* (yield* Browsers).hold((yield* Session).id, config.profile.name)
    const messages = [...(yield* store.messages(conversation))]
    const mutations: Array<Mutation> = []
    const saved: Array<string> = []
    const saveProject = yield* Effect.once(turnCheckpoint(text))
    const add = (message: Message): Effect.Effect<void, ConversationsFailed> =>
      Effect.flatMap(config.resolution, ({ redact }) => {
        messages.push(message)
        return store.append(conversation, mapTexts(message, redact))
      }).pipe(Effect.uninterruptible)

    yield* add({ role: "user", text })
    let shown = pictures
    const describe = Effect.suspend(() => {
      shown = []
      return Effect.flatMap(describePictures(spec, pictures, text), (note) => add({ role: "user", text: note }))
    })
    if (pictures.length > 0 && !(yield* seesPictures(spec))) yield* describe
    if ((yield* Session).yolo) yield* store.setYolo(conversation, true)
    const system = [yield* systemPrompt, ...instructions].join("\n\n")
    const tools = yield* agentTools
    // A fifth of the window is left for the reply.
    const window = 0.8 * charactersPerToken * (settings["model.context_length"] || defaultContextTokens)
    const budget = {
      characters: Math.max(2000, window - system.length - lengthOfTools(tools)),
      withThoughts: true
    }
    const finish = (reply: string, ending: Turn["ending"], notice = notices[ending]): Effect.Effect<Turn> =>
      Effect.map(config.resolution, ({ redact }) => {
        const verified = settings["display.file_mutation_verifier"] ? verifierFooter(mutations) : undefined
        const lines = [...(verified === undefined ? [] : [verified]), ...saved]
        const footer = lines.length === 0 ? undefined : redact(lines.join("\n"))
        return { reply, ending, notice, usage: meter.usage(), footer }
      })

    const ask = Effect.flatMap(config.resolution, ({ redact }) =>
      askModel({
        ...{ model, spec, system, messages, tools, budget, redact, pictures: shown },
        onText: (delta) => onEvent({ type: "text", delta }),
        onRetry: (reason, seconds) => onEvent({ type: "retry", reason, seconds }),
        onUsage: meter.add
      })
    )

    for (let step = 1, cuts = 0; ; step++) {
      const reply = yield* Effect.catchIf(
        ask,
        ({ fault }) => fault === "no pictures",
        () => Effect.zipRight(describe, ask)
      )
      const said: Message = { role: "assistant", text: reply.text, calls: reply.calls, reasoning: reply.reasoning }
      if (reply.text.trim() !== "" || reply.calls.length > 0) yield* add(said)
      yield* meter.save
      if (reply.calls.length === 0) return yield* finish(reply.text, reply.ending)
      for (const call of reply.calls) {
        yield* onEvent({ type: "call", call })
        if (mayChangeFiles(tools.find(({ name }) => name === call.name))) yield* saveProject
        const result = yield* perform(tools, call, faultOf(call, reply), mutations)
        if (typeof result.checkpoint === "string") saved.push(result.checkpoint)
        yield* add({ role: "tool", id: call.id, name: call.name, result: bounded(result) })
        yield* onEvent({ type: "result", call, result })
      }
      // A model that was told, and runs out of room again, would go on doing so.
      cuts = reply.ending === "length" ? cuts + 1 : 0
      if (cuts > 1) return yield* finish(reply.text, "length")
      if (step >= (settings["agent.max_turns"] || Number.POSITIVE_INFINITY)) return yield* finish(reply.text, "limit")
      const overBudget = yield* meter.refusal
      if (overBudget !== undefined) return yield* finish(reply.text, "budget", overBudget)
    }
  }).pipe(
    Effect.scoped,
    Effect.provideServiceEffect(TurnMeter, Effect.sync(makeTokenMeter)),
    (turn) => Effect.flatMap(Conversations, ({ exclusively }) => exclusively(conversation)(turn)),
    traced("turn")
  )
