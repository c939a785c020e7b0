import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"

export const claudeRun: AgentRun = {
  programs: ["claude"],
  npmPackage: "@anthropic-ai/claude-code",
  hosts: names("api.anthropic.com claude.ai platform.claude.com console.anthropic.com"),
  keys: [
    {
      names: names("ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN"),
      hosts: ["api.anthropic.com"],
      baseUrl: "ANTHROPIC_BASE_URL"
    }
  ],
  passes:
    names(`ANTHROPIC_MODEL ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL
    CLAUDE_CODE_SUBAGENT_MODEL`),
  folders: [
    {
      path: ({ CLAUDE_CONFIG_DIR }) => CLAUDE_CONFIG_DIR || "~/.claude",
      settings:
        names(`CLAUDE.md keybindings.json statusline.sh rules/ skills/ commands/ agents/ hooks/ plugins/ workflows/
        output-styles/ local/`),
      copies: [".claude.json", "remote-settings.json"],
      elsewhere: ({ CLAUDE_CONFIG_DIR }) => (CLAUDE_CONFIG_DIR ? {} : { ".claude.json": "~/.claude.json" }),
      logins: [".credentials.json"],
      history: ["projects/", "history.jsonl"],
      hooks: { "settings.json": (text, command, seconds) => withHook("claude", text, command, seconds) }
    }
  ],
  variables: ([folder = ""]) => ({
    // This moves `.claude.json` out of the home, which is read-only.
    CLAUDE_CONFIG_DIR: folder,
    // Without it, root may not skip its permission prompts.
    IS_SANDBOX: "1",
    // It could not update itself, and each telemetry host would be a question.
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1"
  })
}
