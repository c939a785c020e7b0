import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"
import { kimiHome } from "./kimi.js"

const apiHosts = names("api.kimi.com api.kimi.ai api.moonshot.ai api.moonshot.cn")

export const kimiRun: AgentRun = {
  programs: ["kimi"],
  npmPackage: "@moonshot-ai/kimi-code",
  hosts: [...apiHosts, ...names("auth.kimi.com auth.kimi.ai")],
  keys: [
    { names: ["KIMI_API_KEY"], hosts: apiHosts, baseUrl: "KIMI_BASE_URL" },
    { names: ["KIMI_MODEL_API_KEY"], hosts: apiHosts, baseUrl: "KIMI_MODEL_BASE_URL" }
  ],
  passes: names("KIMI_MODEL_NAME KIMI_MODEL_PROVIDER_TYPE KIMI_MODEL_MAX_CONTEXT_SIZE KIMI_MODEL_CAPABILITIES"),
  folders: [
    {
      path: kimiHome,
      settings: names("AGENTS.md mcp.json skills/ agents/ plugins/ bin/"),
      copies: names("tui.toml device_id workspaces.json"),
      logins: ["credentials/kimi-code.json"],
      history: names("sessions/ session_index.jsonl"),
      hooks: { "config.toml": (text, command, seconds) => withHook("kimi", text, command, seconds) }
    }
  ],
  variables: ([folder = ""]) => ({ KIMI_CODE_HOME: folder, KIMI_CODE_NO_AUTO_UPDATE: "1", KIMI_DISABLE_TELEMETRY: "1" })
}
