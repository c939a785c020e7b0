/** What each agent sends its hook, and what it makes of the reply, after its own documentation or source. */

const event = { gemini: "BeforeTool", cursor: "preToolUse", "hermes-agent": "pre_tool_call" }

const shellTool = {
  gemini: "run_shell_command",
  copilot: "bash",
  opencode: "bash",
  pi: "bash",
  amp: "shell_command",
  qwen: "run_shell_command",
  droid: "Execute",
  "hermes-agent": "terminal"
}

const plugins = ["opencode", "pi", "amp"]

export const toolCall = (agent, cwd, tool_name, tool_input, more = {}) =>
  agent === "copilot"
    ? { sessionId: "s1", timestamp: 1, cwd, toolName: tool_name, toolArgs: tool_input, ...more }
    : {
        hook_event_name: event[agent] ?? "PreToolUse",
        ...(agent === "cursor"
          ? { conversation_id: "s1", cursor_version: "2.4.0", workspace_roots: [cwd] }
          : { session_id: "s1", cwd }),
        ...((agent === "pi" || agent === "amp") && { can_ask: true }),
        tool_name,
        tool_input,
        ...more
      }

export const shellCall = (agent, cwd, command, more = {}) =>
  agent === "cursor"
    ? toolCall(agent, cwd, undefined, undefined, { hook_event_name: "beforeShellExecution", command, cwd: "", ...more })
    : toolCall(agent, cwd, shellTool[agent] ?? "Bash", { command }, more)

/** `none` leaves the call to the agent's own permissions, which is also what a hook that fails does. */
export const understood = (agent, { status, stdout, stderr }) => {
  if (status === 2 && stderr.trim() !== "") return { decision: "deny", reason: stderr }
  if (status !== 0) return { decision: "failed open" }
  if (stdout === "" && agent !== "cursor" && !plugins.includes(agent)) return { decision: "none" }
  const reply = JSON.parse(stdout)
  if (agent === "cursor") return { decision: reply.permission ?? "none", reason: reply.agent_message }
  if (agent === "copilot")
    return { decision: reply.permissionDecision ?? "none", reason: reply.permissionDecisionReason }
  if (agent === "hermes-agent") return { decision: reply.action === "block" ? "deny" : "none", reason: reply.message }
  if (agent === "gemini" || plugins.includes(agent)) return { decision: reply.decision ?? "none", reason: reply.reason }
  if (reply.hookSpecificOutput === undefined) return { decision: "none" }
  const { hookEventName, permissionDecision, permissionDecisionReason: reason } = reply.hookSpecificOutput
  const isValid =
    hookEventName === "PreToolUse" &&
    (agent === "claude" || agent === "qwen" || (permissionDecision === "deny" && reason))
  return { decision: isValid ? permissionDecision : "failed open", reason }
}
