/** The writes that need approval. They are rules like a command's, so grants and `command_allowlist` cover them. */
import type { Rule } from "../approvals/Rule.js"
import { extensionsRule, gitHooksRule, instructionsRule, projectRulesRule } from "../approvals/rules/projectFiles.js"
import type { Question } from "./judgePath.js"

const rule = (id: string, key: string, reason: string): Rule => ({
  id,
  key,
  reason,
  safer: "Show the change, and let its owner make it.",
  needsPerson: true,
  match: [],
  noMatch: []
})

export const fileRules: Readonly<Record<Question, Rule>> = {
  "ssh config": rule(
    "file.ssh-config",
    "ssh_config_write",
    "An SSH config can run commands, through ProxyCommand or Match exec."
  ),
  instructions: rule(
    "file.instructions",
    "write the agent's own instructions",
    "Changes what the agent is told, or what it runs on a schedule."
  ),
  "startup file": rule("file.startup", "write a login start-up file", "Changes a file that runs at each login."),
  "agent settings": rule(
    "file.agent-hooks",
    "change an agent's hook settings",
    "Changes the settings that hold an agent's hooks and MCP servers, so it could switch the guard off."
  ),
  "project rules": projectRulesRule,
  "git hook": gitHooksRule,
  "agent skill": extensionsRule,
  "project instructions": instructionsRule
}

/** What these guard lies in the sandbox, so a container that shares nothing with the host spares them. */
export const sparedInContainers: ReadonlyArray<Question | undefined> = [
  "startup file",
  "project rules",
  "git hook",
  "agent skill",
  "project instructions"
]
