import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"

export const cursorRun: AgentRun = {
  programs: ["cursor-agent"],
  hosts: names("*.cursor.sh cursor.com"),
  keys: [{ names: ["CURSOR_API_KEY"], hosts: ["api2.cursor.sh:443"] }],
  passes: [],
  folders: [
    {
      path: () => "~/.cursor",
      settings: names("mcp.json rules/ skills/ commands/ agents/ hooks/"),
      copies: ["cli-config.json"],
      history: ["chats/"],
      hooks: { "hooks.json": (text, command, seconds) => withHook("cursor", text, command, seconds) }
    },
    { path: () => "~/.config/cursor", logins: ["auth.json"] }
  ],
  variables: () => ({})
}
