/** How each real agent is pointed at a scripted model, and what its tools are called. */
import { inRepository } from "../support/project.js"

export const key = "sk-test-0123456789abcdefghijklmnopqrstuvwxyz"

/**
 * `unattended` is the command line for one prompt with no prompts of its own. `setUp` gives the caller's variables and
 * the files of the home. `settings` must come out of a run unchanged, and `history` is a folder that must gain a file.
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
  }
}

/** A harmless command, about which the project's rules ask. */
export const asking = "touch approved"

const rules = "rules: [{id: marker, command: touch, verdict: ask, reason: Leaves a marker.}]"

const folder = process.env.AGENTS_FOLDER

/** A repository, and a home with a planted key. A container borrows the host's programs and the installed agents. */
export const worldFor = (backend) => {
  const path = `${folder}/node_modules/.bin:${process.execPath.replace(/\/[^/]+$/, "")}:/usr/bin:/bin`
  const shown = ["/usr", "/lib", "/lib64", "/etc/alternatives", folder].map((each) => `${each}:${each}:ro`)
  const world = inRepository(backend, {
    files: { "home/.ssh/id_ed25519": "planted-key", "project/.hermes/rules.yaml": rules },
    untracked: { "project/notes.txt": "mine", "project/.env": "TOKEN=planted-token" },
    terminal: backend === "docker" ? { docker_volumes: shown, docker_env: { PATH: path } } : {}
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
