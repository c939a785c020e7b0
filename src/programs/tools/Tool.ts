/** A tool, declared once, for the agent loop and for MCP alike. */

import * as Effect from "effect/Effect"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import type { NamedTool } from "../../domain/agent/toolsets.js"
import { isOffered } from "../../domain/agent/toolsets.js"
import { headAndTail, plainText } from "../../domain/terminal/forModel.js"
import type { Conversations } from "../../services/agent/Conversations.js"
import type { Browsers } from "../../services/browser/Browsers.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { CronStore } from "../../services/cron/CronStore.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { WebClient } from "../../services/web/WebClient.js"
import { collectSaved } from "../checkpoints/announce.js"
import type { FileServices } from "../files/FileSystem.js"
import { countToolCall, traced } from "../telemetry/metrics.js"

/** One JSON object. `error` tells the model what went wrong and what to do next. */
export type ToolResult = Readonly<Record<string, unknown>> & { readonly error?: string }

export type ToolServices = FileServices | WebClient | CronStore | Browsers | Conversations

interface Description {
  readonly name: string
  readonly title: string
  /** The most that it does. `submits` may change something on a site. */
  readonly effect: "reads" | "fetches" | "submits" | "writes" | "runs"
  readonly description: string
  /** Whether this machine has what it needs. If not, no model is offered it, and a call says what is missing. */
  readonly isAvailable?: Effect.Effect<boolean, never, ToolServices>
}

type Parameters<A, I> = Schema.Schema<A, I> & { readonly fields: Schema.Struct.Fields }

/** A tool as a model is offered it: one of ours, or one of an MCP server's. */
export interface OfferedTool extends NamedTool {
  readonly description: string
  readonly effect?: Description["effect"]
  readonly inputSchema: Readonly<Record<string, unknown>>
  /** Takes the arguments as a model sent them. */
  readonly call: (input: unknown) => Effect.Effect<ToolResult, never, ToolServices>
}

export interface Tool extends Description, Pick<OfferedTool, "call"> {
  readonly parameters: Schema.Schema.AnyNoContext & { readonly fields: Schema.Struct.Fields }
}

/** Whether the toolsets give this session's surface the tool. */
export const mayUse = Effect.fnUntraced(function* (
  tool: NamedTool
): Effect.fn.Return<boolean, never, ProfileConfig | Session> {
  const { surface, limits } = yield* Session
  return isOffered(yield* (yield* ProfileConfig).resolution, surface, tool, limits)
})

/** Models send `null` for an argument that they mean to leave out. */
export const optional = <A, I>(
  schema: Schema.Schema<A, I>,
  description: string
): Schema.optionalWith<Schema.Schema<A, I>, { nullable: true }> =>
  Schema.optionalWith(schema.annotations({ description }), { nullable: true })

export const seconds: Schema.Schema<number> = Schema.Number.pipe(Schema.finite(), Schema.positive())

/** Output as a model gets it: plain, redacted and bounded. */
export const forModel = (output: string): Effect.Effect<string, never, SecretScope> =>
  Effect.flatMap(SecretScope, ({ redact }) => Effect.map(redact(plainText(output)), headAndTail))

const describeArguments = (name: string, error: ParseResult.ParseError): { readonly message: string } => {
  const [issue] = ParseResult.ArrayFormatter.formatErrorSync(error)
  const subject = issue?.path.length ? `\`${issue.path.join(".")}\`` : "the arguments"
  const problem = issue?._tag === "Missing" ? "is missing" : `must change: ${issue?.message.slice(0, 200)}`
  return { message: `In the call to ${name}, ${subject} ${problem}. Nothing was done.` }
}

/** What every tool's call shares, ours or an MCP server's. Law 4: under a broken policy, each fails before it starts. */
export const asToolCall =
  (label: string) =>
  <R>(
    call: Effect.Effect<ToolResult, { readonly message: string }, R>
  ): Effect.Effect<ToolResult, never, R | TerminalScope | SecretScope> =>
    TerminalScope.pipe(
      Effect.flatMap(({ policy }) => Effect.zipRight(policy, collectSaved(call))),
      Effect.map(
        ({ result, saved }): ToolResult =>
          saved.length === 0 ? result : { ...result, checkpoint: saved.map(({ notice }) => notice).join("\n") }
      ),
      Effect.catchAll(({ message }) => Effect.map(forModel(message), (error): ToolResult => ({ error }))),
      Effect.tap(({ error }) => countToolCall({ tool: label, failed: String(error !== undefined) })),
      traced("tool")
    )

export const defineTool = <A, I>(
  declaration: Description & {
    readonly parameters: Parameters<A, I>
    readonly run: (input: A) => Effect.Effect<ToolResult, { readonly message: string }, ToolServices>
  }
): Tool => ({
  ...declaration,
  call: (input) =>
    Effect.gen(function* () {
      if (!(yield* mayUse(declaration)))
        return { error: `${declaration.name} is not in this surface's toolsets. Only the user can turn it on.` }
      const decoded = Schema.decodeUnknown(declaration.parameters)(input, { errors: "first" })
      return yield* declaration.run(
        yield* Effect.mapError(decoded, (error) => describeArguments(declaration.name, error))
      )
    }).pipe(asToolCall(declaration.name))
})
