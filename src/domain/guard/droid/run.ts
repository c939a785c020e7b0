import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"
import { vendorKeys } from "../vendorKeys.js"
import { droidHome } from "./droid.js"

export const droidRun: AgentRun = {
  programs: ["droid"],
  npmPackage: "droid",
  hosts: names("*.factory.ai api.workos.com"),
  keys: [{ names: ["FACTORY_API_KEY"], hosts: ["*.factory.ai"] }, ...vendorKeys],
  passes: ["FACTORY_AIRGAP_ENABLED"],
  folders: [
    {
      path: droidHome,
      settings: names("AGENTS.md mcp.json config.json commands/ skills/ hooks/ plugins/ output-styles/"),
      // Its login is encrypted, so a renewed one cannot be checked, and does not go back.
      copies: names("settings.json auth.v2.file auth.v2.key"),
      history: names("sessions/ history.json"),
      hooks: { "hooks.json": (text, command, seconds) => withHook("droid", text, command, seconds) }
    }
  ],
  variables: ([folder = ""]) => ({
    FACTORY_HOME_OVERRIDE: folder.replace(/\/\.factory$/, ""),
    FACTORY_DROID_AUTO_UPDATE_ENABLED: "false"
  })
}
