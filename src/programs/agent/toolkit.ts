import * as AiTool from "@effect/ai/Tool"
import type * as Toolkit from "@effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { HookServices } from "../hooks/approveHook.js"
import type { ToolServices } from "../tools/Tool.js"
import { callWithHooks, usableTools } from "./tools.js"

const result = Schema.Record({ key: Schema.String, value: Schema.Unknown })

type HermesTool = AiTool.Tool<
  string,
  {
    readonly parameters: Schema.Struct<Record<never, never>>
    readonly success: typeof result
    readonly failure: typeof Schema.Never
    readonly failureMode: "error"
  }
>

export type HermesToolkit = Toolkit.WithHandler<Record<string, HermesTool>>

/** `@effect/ai-anthropic` takes any call to `web_search` for Anthropic's own tool, and the whole reply then fails. */
const [ownName, offeredName] = ["web_search", "search_web"]

/** The tools for `@effect/ai`. The toolkit acts as the profile and the session that it was made in. */
export const toolkit: Effect.Effect<HermesToolkit, never, ToolServices | HookServices> = Effect.zipWith(
  Effect.context<ToolServices | HookServices>(),
  usableTools,
  (services, tools): HermesToolkit => ({
    tools: Object.fromEntries(
      tools.map(({ name: own, description, parameters }) => {
        const name = own === ownName ? offeredName : own
        return [
          name,
          AiTool.make(name, { description, parameters: parameters.fields, success: result }) as unknown as HermesTool
        ]
      })
    ),
    handle: (name, input) =>
      callWithHooks(name === offeredName ? ownName : name, input).pipe(
        Effect.map((answer) => ({ isFailure: answer.error !== undefined, result: answer, encodedResult: answer })),
        Effect.provide(services)
      )
  })
)
