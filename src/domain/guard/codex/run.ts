import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"

export const codexRun: AgentRun = {
  programs: ["codex"],
  npmPackage: "@openai/codex",
  hosts: names("api.openai.com auth.openai.com chatgpt.com"),
  needlessHosts: names(
    "github.com api.github.com codeload.github.com raw.githubusercontent.com registry.npmjs.org ab.chatgpt.com"
  ),
  keys: [{ names: names("OPENAI_API_KEY CODEX_API_KEY"), hosts: ["api.openai.com"], baseUrl: "OPENAI_BASE_URL" }],
  passes: names("OPENAI_ORGANIZATION OPENAI_PROJECT"),
  folders: [
    {
      path: ({ CODEX_HOME }) => CODEX_HOME || "~/.codex",
      settings: names("AGENTS.md AGENTS.override.md rules/ skills/ agents/ hooks/ prompts/ plugins/ packages/"),
      copies: ["config.toml"],
      logins: ["auth.json"],
      history: names("sessions/ history.jsonl"),
      hooks: { "hooks.json": (text, command, seconds) => withHook("codex", text, command, seconds) }
    }
  ],
  variables: ([folder = ""]) => ({ CODEX_HOME: folder }),
  // It skips a hook that nobody has reviewed, and its own sandbox cannot start inside ours.
  args: ["--dangerously-bypass-hook-trust", "-c", 'sandbox_mode="danger-full-access"']
}
