import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"
import { copilotHome } from "./copilot.js"

export const copilotRun: AgentRun = {
  programs: ["copilot"],
  npmPackage: "@github/copilot",
  hosts: names("api.github.com *.githubcopilot.com"),
  keys: [
    // GH_TOKEN is left out: with it, every command could act on the user's repositories.
    { names: ["COPILOT_GITHUB_TOKEN"], hosts: names("api.github.com *.githubcopilot.com") },
    {
      names: names("COPILOT_PROVIDER_API_KEY COPILOT_PROVIDER_BEARER_TOKEN"),
      hosts: [],
      baseUrl: "COPILOT_PROVIDER_BASE_URL"
    }
  ],
  passes: names("COPILOT_MODEL COPILOT_PROVIDER_TYPE COPILOT_PROVIDER_WIRE_API COPILOT_OFFLINE"),
  folders: [
    {
      path: copilotHome,
      settings: names(`copilot-instructions.md mcp-config.json lsp-config.json instructions/ agents/ skills/ extensions/
        installed-plugins/ hooks/*`),
      // config.json has its login, beside the folders and plugins that it trusts.
      copies: names("config.json settings.json"),
      // A session's folder can hold an extension, which runs when it is resumed. So its history is not shared.
      hooks: { "hooks/hermes-guard.json": (text, command, seconds) => withHook("copilot", text, command, seconds) }
    }
  ],
  variables: ([folder = ""]) => ({ COPILOT_HOME: folder, COPILOT_AUTO_UPDATE: "false" })
}
