/** Our hook in an agent's settings, whatever their format. The hook itself does not load this. */

import * as Either from "effect/Either"
import type { Agent } from "./Agent.js"
import { ampPlugin } from "./amp/plugin.js"
import { claude } from "./claude/claude.js"
import { codex } from "./codex/codex.js"
import { copilot } from "./copilot/copilot.js"
import { cursor } from "./cursor/cursor.js"
import { droid } from "./droid/droid.js"
import { gemini } from "./gemini/gemini.js"
import type { Edited, Found, HookFormat } from "./HookFormat.js"
import { hermesAgentHooks } from "./hermes-agent/hooks.js"
import { jsonHooks } from "./jsonHooks.js"
import { kimiHooks } from "./kimi/hooks.js"
import { guardedAgents } from "./kinds.js"
import { opencodePlugin } from "./opencode/plugin.js"
import { piPlugin } from "./pi/plugin.js"
import { qwen } from "./qwen/qwen.js"
import { waitSeconds } from "./ToolCall.js"

export type { Edited } from "./HookFormat.js"

/** By the file's path. Without one, it is the agent's `userFile`. */
const formats: Readonly<Record<Agent, (file?: string) => HookFormat>> = {
  claude: () => jsonHooks(claude),
  codex: () => jsonHooks(codex),
  gemini: () => jsonHooks(gemini),
  cursor: () => jsonHooks(cursor),
  copilot: () => jsonHooks(copilot),
  opencode: () => opencodePlugin,
  pi: () => piPlugin,
  kimi: () => kimiHooks,
  amp: () => ampPlugin,
  qwen: () => jsonHooks(qwen),
  droid: (file) => jsonHooks(droid, file?.endsWith("/settings.json") ? ["hooks"] : []),
  "hermes-agent": () => hermesAgentHooks
}

/** Every command that runs before a tool, ours or not. */
export const hooksIn = (agent: Agent, text: string | undefined, file?: string): Either.Either<Array<Found>, string> =>
  formats[agent](file).find(text)

export const withoutHook = (agent: Agent, text: string | undefined, file?: string): Edited =>
  formats[agent](file).remove(text)

export const withHook = (
  agent: Agent,
  text: string | undefined,
  command: string,
  seconds: number = waitSeconds.agent,
  file?: string
): Edited => formats[agent](file).add(text, command, seconds)

/** The tools that the guard judges and that no matcher of these hooks sends to it. */
export const unmatchedTools = (agent: Agent, hooks: ReadonlyArray<Found>): Array<string> => {
  const { toolEvent, tools, ownEvents, matchesByPatternOnly } = guardedAgents[agent]
  const fits = (tool: string, { event, matcher }: Found): boolean => {
    if (event !== toolEvent) return tool === ownEvents?.get(event)?.[0]
    if (typeof matcher !== "string" || matcher === "" || matcher === "*") return true
    if (!matchesByPatternOnly && /^[\w|]+$/.test(matcher)) return matcher.split("|").includes(tool)
    return Either.getOrElse(
      Either.try(() => new RegExp(matcher).test(tool)),
      () => false
    )
  }
  return [...tools.keys()].filter((tool) => !hooks.some((hook) => fits(tool, hook)))
}
