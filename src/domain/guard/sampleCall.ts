import type { Agent } from "./Agent.js"
import type { Reader } from "./agentTools.js"
import { guardedAgents } from "./kinds.js"
import { sampleField } from "./readCall.js"

/** What the agent would send its hook for a shell command, marked as a sample. */
export const sampleCall = (agent: Agent, command: string): string => {
  const { toolEvent, tools, ownEvents = [] } = guardedAgents[agent]
  const isShell = (reader: Reader): boolean => reader({ command })?.[0]?.kind === "shell"
  const [event] = [...ownEvents].find(([, [, reader]]) => isShell(reader)) ?? []
  const [tool_name] = [...tools].find(([, reader]) => isShell(reader)) ?? []
  const call = event === undefined ? { tool_name, tool_input: { command } } : { command }
  return JSON.stringify({ [sampleField]: true, cwd: "/", hook_event_name: event ?? toolEvent, ...call })
}
