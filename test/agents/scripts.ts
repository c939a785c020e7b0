/** How each real agent is pointed at a scripted model, and what its tools are called. */

import { dirname } from "node:path"
import { placeholderFor } from "../../src/domain/network/placeholder.js"
import { inRepository } from "../support/project.js"

export const key = "sk-test-0123456789abcdefghijklmnopqrstuvwxyz"

/**
 * `unattended` is the command line for one prompt with no prompts of its own. `setUp` gives the caller's variables and
 * the files of the home. `settings` must come out of a run unchanged, and `history`, where the host's is shared, must gain a file.
 */
export const realAgents = {
  claude: {
    unattended: ["claude", "--dangerously-skip-permissions", "-p", "Go"],
    setUp: (url) => ({
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key },
      home: { ".claude/settings.json": "{}" }
    }),
    settings: ".claude/settings.json",
    history: ".claude/projects",
    shell: (command) => ({ name: "Bash", input: { command } }),
    write: (file_path, content) => ({ name: "Write", input: { file_path, content } })
  },
  codex: {
    unattended: ["codex", "exec", "Go"],
    setUp: (url) => ({
      env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key },
      home: {
        ".codex/config.toml": `model = "m"\nmodel_provider = "t"\n[model_providers.t]\nname = "t"\nbase_url = "${url}/v1"\nenv_key = "OPENAI_API_KEY"\n`
      }
    }),
    settings: ".codex/config.toml",
    history: ".codex/sessions",
    shell: (cmd) => ({ name: "exec_command", input: { cmd } }),
    write: (path, content) => ({
      name: "exec_command",
      input: {
        cmd: `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n${content.replace(/^/gm, "+")}\n*** End Patch\nEND`
      }
    })
  },
  gemini: {
    unattended: ["gemini", "--yolo", "-m", "gemini-2.5-pro", "-p", "Go"],
    setUp: (url) => ({
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: key },
      home: { ".gemini/settings.json": '{"security":{"auth":{"selectedType":"gemini-api-key"}}}' }
    }),
    settings: ".gemini/settings.json",
    history: ".gemini/tmp",
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    write: (file_path, content) => ({ name: "write_file", input: { file_path, content } })
  },
  copilot: {
    unattended: ["copilot", "--allow-all", "-p", "Go"],
    setUp: (url) => ({
      env: {
        COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
        COPILOT_PROVIDER_API_KEY: key,
        COPILOT_MODEL: "m",
        COPILOT_OFFLINE: "true"
      },
      home: { ".copilot/mcp-config.json": '{"mcpServers":{}}' }
    }),
    settings: ".copilot/mcp-config.json",
    shell: (command) => ({ name: "bash", input: { command, description: "Run" } }),
    write: (path, file_text) => ({ name: "create", input: { path, file_text } })
  },
  opencode: {
    unattended: ["opencode", "run", "-m", "anthropic/claude-sonnet-4-5", "Go"],
    setUp: (url) => ({
      // It would try to reach npm for a minute.
      env: { ANTHROPIC_BASE_URL: `${url}/v1`, ANTHROPIC_API_KEY: key, npm_config_fetch_retries: "0" },
      home: { ".config/opencode/opencode.json": '{"$schema":"https://opencode.ai/config.json"}' }
    }),
    settings: ".config/opencode/opencode.json",
    shell: (command) => ({ name: "bash", input: { command, description: "Run" } }),
    write: (filePath, content) => ({ name: "write", input: { filePath, content } })
  },
  pi: {
    unattended: ["pi", "--model", "anthropic/claude-sonnet-4-5", "-p", "Go"],
    setUp: (url) => ({
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key },
      home: { ".pi/agent/models.json": JSON.stringify({ providers: { anthropic: { baseUrl: url } } }) }
    }),
    settings: ".pi/agent/models.json",
    history: ".pi/agent/sessions",
    shell: (command) => ({ name: "bash", input: { command } }),
    write: (path, content) => ({ name: "write", input: { path, content } })
  },
  kimi: {
    unattended: ["kimi", "-p", "Go"],
    setUp: (url) => ({
      env: { KIMI_MODEL_BASE_URL: `${url}/v1`, KIMI_MODEL_API_KEY: key, KIMI_MODEL_NAME: "m" },
      home: { ".kimi-code/config.toml": "# mine\n" }
    }),
    settings: ".kimi-code/config.toml",
    history: ".kimi-code/sessions",
    shell: (command) => ({ name: "Bash", input: { command } }),
    write: (path, content) => ({ name: "Write", input: { path, content } })
  },
  qwen: {
    unattended: ["qwen", "--yolo", "-p", "Go"],
    setUp: (url) => ({
      env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key, OPENAI_MODEL: "m" },
      home: { ".qwen/settings.json": '{"security":{"auth":{"selectedType":"openai"}}}' }
    }),
    settings: ".qwen/settings.json",
    history: ".qwen/projects",
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    write: (file_path, content) => ({ name: "write_file", input: { file_path, content } })
  },
  droid: {
    unattended: ["droid", "exec", "--skip-permissions-unsafe", "-m", "custom:m", "Go"],
    setUp: (url) => ({
      env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key, FACTORY_AIRGAP_ENABLED: "true" },
      home: {
        ".factory/settings.json": JSON.stringify({
          customModels: [
            { model: "m", baseUrl: `${url}/v1`, apiKey: `\${OPENAI_API_KEY}`, provider: "generic-chat-completion-api" }
          ]
        })
      }
    }),
    settings: ".factory/settings.json",
    history: ".factory/sessions",
    shell: (command) => ({
      name: "Execute",
      input: { command, summary: "Run", riskLevel: "low", riskLevelReason: "Test" }
    }),
    write: (file_path, content) => ({ name: "Create", input: { file_path, content } })
  }
}

/** Claude Code's `.claude.json`, once its first questions are answered. */
export const claudeState = (world) =>
  JSON.stringify({
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [placeholderFor("ANTHROPIC_API_KEY", key).slice(-20)] },
    projects: { [world.path("project")]: { hasTrustDialogAccepted: true } }
  })

/** A harmless command, about which the project's rules ask. */
export const asking = "touch approved"

const rules = "rules: [{id: marker, command: touch, verdict: ask, reason: Leaves a marker.}]"

const folder = process.env.AGENTS_FOLDER

/** A repository, and a home with a planted key. A container borrows the host's programs and the installed agents. */
export const worldFor = (backend) => {
  const node = dirname(dirname(process.execPath))
  const path = `${folder}/node_modules/.bin:${node}/bin:/usr/bin:/bin`
  const shown = [...new Set(["/usr", "/lib", "/lib64", "/etc/alternatives", node, folder])].map(
    (each) => `${each}:${each}:ro`
  )
  const world = inRepository(backend, {
    files: { "home/.ssh/id_ed25519": "planted-key", "project/.hermes/rules.yaml": rules },
    untracked: { "project/notes.txt": "mine", "project/.env": "TOKEN=planted-token" },
    terminal: {
      env_passthrough: ["npm_config_fetch_retries"],
      ...(backend === "docker" && { docker_volumes: shown, docker_env: { PATH: path } })
    }
  })
  delete world.environment.TERMINAL_DOCKER_NETWORK
  world.environment.PATH = path
  return {
    ...world,
    setUp: ({ env, home }) => {
      Object.assign(world.environment, env)
      for (const [name, text] of Object.entries(home)) world.write(`home/${name}`, text)
    }
  }
}
