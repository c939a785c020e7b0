import * as Effect from "effect/Effect"
import * as JSONSchema from "effect/JSONSchema"
import * as Schema from "effect/Schema"
import type { ToolLimits } from "../../domain/agent/toolsets.js"
import { isOffered } from "../../domain/agent/toolsets.js"
import type { Surface } from "../../domain/approvals/Approval.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { keptByText, keptWith } from "../../domain/text/keptWith.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Session } from "../../services/terminal/Session.js"
import { cronjobManage } from "../cron/cronTool.js"
import type { HookServices } from "../hooks/approveHook.js"
import { withHooks } from "../hooks/withHooks.js"
import { browserTools } from "../tools/browser.js"
import { executeCode } from "../tools/executeCode.js"
import { fileTools } from "../tools/files.js"
import { process } from "../tools/process.js"
import { skillTools } from "../tools/skills.js"
import type { OfferedTool, Tool, ToolResult, ToolServices } from "../tools/Tool.js"
import { terminal } from "../tools/terminal.js"
import { webTools } from "../tools/web.js"
import { visionTools } from "./visionTools.js"

/** Names and arguments are Hermes Agent's, so that its skills keep working. */
export const tools: ReadonlyArray<Tool> = [
  terminal,
  process,
  executeCode,
  ...fileTools,
  ...webTools,
  ...browserTools,
  ...visionTools,
  ...skillTools,
  cronjobManage
]

export const inputSchemaOf = ({ parameters }: Tool): OfferedTool["inputSchema"] => {
  const { $schema, ...schema } = JSONSchema.make(Schema.typeSchema(parameters))
  return schema
}

const allowedBy = (resolution: Resolution, surface: Surface, limits?: ToolLimits): ReadonlyArray<Tool> =>
  tools.filter((tool) => isOffered(resolution, surface, tool, limits))

const allowedOn = keptWith((resolution: Resolution) =>
  keptByText((surface) => allowedBy(resolution, surface as Surface))
)

/** Ours that this session's surface has. A broken policy hides none: it is calling one that fails. */
export const usableTools: Effect.Effect<ReadonlyArray<Tool>, never, ToolServices> = Effect.gen(function* () {
  const [{ surface, limits }, resolution] = [yield* Session, yield* (yield* ProfileConfig).resolution]
  const allowed = limits === undefined ? allowedOn(resolution)(surface) : allowedBy(resolution, surface, limits)
  // Many tools need the same thing, such as a browser.
  const needs = new Set(allowed.flatMap(({ isAvailable }) => (isAvailable === undefined ? [] : [isAvailable])))
  const met = yield* Effect.filter(needs, (isAvailable) => isAvailable)
  return allowed.filter(({ isAvailable }) => isAvailable === undefined || met.includes(isAvailable))
})

const offers: ReadonlyMap<Tool, OfferedTool> = new Map(
  tools.map((tool) => {
    const { name, effect, description, call } = tool
    return [tool, { name, effect, description, inputSchema: inputSchemaOf(tool), call }]
  })
)

/** What the agent loop offers its model. */
export const offeredTools: Effect.Effect<ReadonlyArray<OfferedTool>, never, ToolServices> = Effect.map(
  usableTools,
  (usable) => usable.flatMap((tool) => offers.get(tool) ?? [])
)

/** Calls a tool with the arguments that a model sent. It never fails: a refusal or a failure is the result's `error`. */
export const callTool = (name: string, input: unknown): Effect.Effect<ToolResult, never, ToolServices> =>
  tools.find((tool) => tool.name === name)?.call(input) ??
  Effect.succeed({ error: `There is no such tool. Use one of ${tools.map((tool) => tool.name).join(", ")}.` })

/** The same between the profile's shell hooks, for a caller outside the agent loop. */
export const callWithHooks = (
  name: string,
  input: unknown
): Effect.Effect<ToolResult, never, ToolServices | HookServices> =>
  withHooks(name, input, (given) => callTool(name, given))
