/** What each agent sends its hook, and what it makes of the reply, after its own documentation or source. */

const event = { claude: "PreToolUse", codex: "PreToolUse", gemini: "BeforeTool", cursor: "preToolUse" }

export const toolCall = (agent, cwd, tool_name, tool_input, more = {}) => ({
  hook_event_name: event[agent],
  ...(agent === "cursor"
    ? { conversation_id: "s1", cursor_version: "2.4.0", workspace_roots: [cwd] }
    : { session_id: "s1", cwd }),
  tool_name,
  tool_input,
  ...more
})

export const shellCall = (agent, cwd, command, more = {}) =>
  agent === "cursor"
    ? toolCall(agent, cwd, undefined, undefined, { hook_event_name: "beforeShellExecution", command, cwd: "", ...more })
    : toolCall(agent, cwd, agent === "gemini" ? "run_shell_command" : "Bash", { command }, more)

/** `none` leaves the call to the agent's own permissions, which is also what a hook that fails does. */
export const understood = (agent, { status, stdout, stderr }) => {
  if (status === 2 && stderr.trim() !== "") return { decision: "deny", reason: stderr }
  if (status !== 0) return { decision: "failed open" }
  if (stdout === "" && agent !== "cursor") return { decision: "none" }
  const reply = JSON.parse(stdout)
  if (agent === "cursor") return { decision: reply.permission ?? "none", reason: reply.agent_message }
  if (agent === "gemini") return { decision: reply.decision ?? "none", reason: reply.reason }
  if (reply.hookSpecificOutput === undefined) return { decision: "none" }
  const { hookEventName, permissionDecision, permissionDecisionReason: reason } = reply.hookSpecificOutput
  const isValid = hookEventName === "PreToolUse" && (agent === "claude" || (permissionDecision === "deny" && reason))
  return { decision: isValid ? permissionDecision : "failed open", reason }
}
