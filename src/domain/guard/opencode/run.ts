import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"
import { vendorKeys } from "../vendorKeys.js"

const above = (folder: string): string => folder.replace(/\/opencode$/, "")

export const opencodeRun: AgentRun = {
  programs: ["opencode"],
  npmPackage: "opencode-ai",
  // It installs its plugin library from npm.
  hosts: names("opencode.ai *.opencode.ai models.dev registry.npmjs.org"),
  keys: [{ names: ["OPENCODE_API_KEY"], hosts: ["opencode.ai"] }, ...vendorKeys],
  passes: names("OPENCODE_DISABLE_MODELS_FETCH"),
  folders: [
    {
      path: ({ XDG_CONFIG_HOME }) => `${XDG_CONFIG_HOME || "~/.config"}/opencode`,
      settings: names(
        "AGENTS.md agent/ agents/ command/ commands/ skill/ skills/ tool/ tools/ themes/ plugin/ plugins/*"
      ),
      copies: names("opencode.json opencode.jsonc config.json tui.json package.json"),
      hooks: { "plugins/hermes-guard.js": (text, command, seconds) => withHook("opencode", text, command, seconds) }
    },
    // A login can name a server of settings, and the database of sessions holds permissions, so neither is shared.
    {
      path: ({ XDG_DATA_HOME }) => `${XDG_DATA_HOME || "~/.local/share"}/opencode`,
      copies: ["auth.json"],
      tokenFiles: ["auth.json"]
    },
    {
      path: ({ XDG_STATE_HOME }) => `${XDG_STATE_HOME || "~/.local/state"}/opencode`,
      copies: names("model.json kv.json")
    }
  ],
  expectedFiles: { ".opencode/.gitignore": "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n" },
  variables: ([config = "", data = "", state = ""]) => ({
    XDG_CONFIG_HOME: above(config),
    XDG_DATA_HOME: above(data),
    XDG_STATE_HOME: above(state),
    OPENCODE_DISABLE_AUTOUPDATE: "1"
  })
}
