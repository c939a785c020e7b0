/**
 * The one list of files that an agent, an editor or git runs or obeys on the host. Paths are relative to a project or
 * a home. One that ends in a slash is a folder, with all that lies below it.
 */

const list = (names: string): ReadonlyArray<string> => names.trim().split(/\s+/)

/** They hold hooks, MCP servers and permissions, so whoever writes one can switch the guard off. */
export const agentSettings: ReadonlyArray<string> = list(`
  .claude/settings.json .claude/settings.local.json .claude/remote-settings.json .claude.json .mcp.json
  .codex/hooks.json .codex/config.toml .codex/rules/ .codex/.env
  .gemini/settings.json .gemini/policies/ .gemini/trustedFolders.json .gemini/.env .gemini/extensions/
  .cursor/hooks.json .cursor/mcp.json .cursor/cli.json .vscode/mcp.json .github/hooks/
  opencode.json opencode.jsonc .windsurf/hooks.json .roo/mcp.json .kiro/settings/ .aider.conf.yml .pi/settings.json
  .pi/mcp.json .github/mcp.json .github/lsp.json .github/copilot/ .kimi-code/mcp.json .amp/settings.json .amp/settings.jsonc
  .qwen/settings.json .qwen/trustedFolders.json .qwen/.env .qwen/extensions/
  .factory/hooks.json .factory/hooks/hooks.json .factory/settings.json .factory/settings.local.json .factory/mcp.json`)

/** The same, for those that count only in a home. A sandbox leaves a project's `.config` alone. */
export const homeAgentSettings: ReadonlyArray<string> = list(`
  .copilot/hooks/ .copilot/settings.json .copilot/config.json .copilot/mcp-config.json .copilot/lsp-config.json
  .copilot/permissions-config.json .copilot/installed-plugins/ .copilot/extensions/
  .config/opencode/plugins/ .config/opencode/plugin/ .config/opencode/tools/ .config/opencode/tool/
  .config/opencode/config.json .config/opencode/package.json
  .config/amp/plugins/ .config/amp/settings.json .config/amp/settings.jsonc
  .pi/agent/extensions/ .pi/agent/settings.json .pi/agent/mcp.json .pi/agent/models.json .pi/agent/trust.json
  .kimi-code/config.toml .kimi-code/plugins/`)

/** Skills, commands, subagents, plugins and hook scripts. They can run shell as they load. */
export const agentExtensions: ReadonlyArray<string> = list(`
  .claude/skills/ .claude/commands/ .claude/agents/ .claude/hooks/ .claude/plugins/ .claude/workflows/
  .agents/skills/ .hermes/skills/
  .codex/skills/ .codex/agents/ .codex/hooks/ .codex/prompts/ .codex/plugins/
  .gemini/skills/ .gemini/commands/ .gemini/agents/ .gemini/hooks/
  .cursor/skills/ .cursor/commands/ .cursor/agents/ .cursor/hooks/ .github/skills/ .github/agents/
  .github/extensions/
  .opencode/ .kiro/hooks/ .clinerules/hooks/ .pi/extensions/ .pi/skills/ .amp/plugins/
  .kimi-code/skills/ .kimi-code/agents/ .qwen/skills/ .qwen/commands/ .qwen/agents/ .qwen/hooks/
  .factory/skills/ .factory/commands/ .factory/droids/ .factory/hooks/ .factory/plugins/`)

/** The folders of the agents that the guard serves. Moving one away removes their settings. */
export const agentFolders: ReadonlyArray<string> = list(
  ".claude/ .codex/ .gemini/ .cursor/ .copilot/ .pi/ .kimi-code/ .amp/ .qwen/ .factory/"
)

/** The same, for those that lie deeper in a home. */
export const nestedAgentFolders: ReadonlyArray<string> = list(".config/opencode/ .config/amp/ .pi/agent/")

/** Tasks, launch settings and paths of tools, which an editor starts when it opens the project. */
export const editorSettings: ReadonlyArray<string> = list(".vscode/ .idea/ .zed/ .devcontainer/ .devcontainer.json")

/** The usual targets of `core.hooksPath`, and the files that hook managers read. Git's own directory is not listed. */
export const gitHookFiles: ReadonlyArray<string> = list(`
  .husky/ .githooks/ .pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml lefthook-local.yml`)

/** A project's own rules and skills for hermes. */
export const projectFolder = ".hermes/"

export const projectRulesFile = ".hermes/rules.yaml"

/** All in a project, outside git's own directory, whose content would run on the host. Some lie inside others. */
export const runsOnHost: ReadonlyArray<string> = [
  projectFolder,
  ...agentSettings,
  ...agentExtensions,
  ...editorSettings,
  ...gitHookFiles
]

/** What agents load as standing instructions. These count in any folder of a project. */
export const instructionFiles: ReadonlyArray<string> = list(`
  AGENTS.md AGENTS.override.md CLAUDE.md CLAUDE.local.md GEMINI.md QWEN.md SOUL.md HERMES.md .hermes.md
  .cursorrules .windsurfrules .clinerules .roorules .cursor/rules/ .claude/rules/ .claude/output-styles/
  .gemini/system.md .windsurf/rules/ .clinerules/ .roo/rules/ .kiro/steering/
  .github/copilot-instructions.md .github/instructions/`)

/** Files below a home that the next login, or the next git command, runs. */
export const startupFiles: ReadonlyArray<string> = list(`
  .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin
  .gitconfig .config/git/config .config/fish .config/autostart .config/systemd Library/LaunchAgents`)
