import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"
import { vendorKeys } from "../vendorKeys.js"
import { piHome } from "./pi.js"

export const piRun: AgentRun = {
  programs: ["pi"],
  npmPackage: "@earendil-works/pi-coding-agent",
  hosts: ["pi.dev"],
  keys: vendorKeys,
  passes: ["PI_OFFLINE"],
  folders: [
    {
      path: piHome,
      settings:
        names(`AGENTS.md SYSTEM.md APPEND_SYSTEM.md models.json mcp.json keybindings.json skills/ prompts/ themes/
        bin/ npm/ git/ extensions/*`),
      // A key in auth.json may be a command, which Pi would run on the host.
      copies: names("settings.json trust.json auth.json"),
      tokenFiles: ["auth.json"],
      history: ["sessions/"],
      hooks: { "extensions/hermes-guard.js": (text, command, seconds) => withHook("pi", text, command, seconds) }
    }
  ],
  variables: ([folder = ""]) => ({ PI_CODING_AGENT_DIR: folder, PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" })
}
