import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"

export const ampRun: AgentRun = {
  programs: ["amp"],
  npmPackage: "@ampcode/cli",
  hosts: names("ampcode.com *.ampcode.com production.ampworkers.com"),
  keys: [{ names: ["AMP_API_KEY"], hosts: names("ampcode.com *.ampcode.com"), baseUrl: "AMP_URL" }],
  passes: [],
  folders: [
    {
      path: ({ XDG_CONFIG_HOME }) => `${XDG_CONFIG_HOME || "~/.config"}/amp`,
      settings: names("AGENTS.md skills/ tools/ commands/ plugins/*"),
      copies: names("settings.json settings.jsonc"),
      hooks: { "plugins/hermes-guard.ts": (text, command, seconds) => withHook("amp", text, command, seconds) }
    },
    {
      path: ({ XDG_DATA_HOME }) => `${XDG_DATA_HOME || "~/.local/share"}/amp`,
      // secrets.json also records which MCP servers are approved. Its threads are on its server.
      copies: names("secrets.json device-id.json session.json"),
      history: ["history.jsonl"]
    }
  ],
  variables: ([config = "", data = ""]) => ({
    XDG_CONFIG_HOME: config.replace(/\/amp$/, ""),
    XDG_DATA_HOME: data.replace(/\/amp$/, ""),
    AMP_SKIP_UPDATE_CHECK: "1"
  })
}
