import { isPinned } from "../config/resolve.js"
import { variableText } from "../config/secrets/variables.js"
import type { ProjectSpec } from "../sandbox/project/ProjectSpec.js"
import type { PolicyInput } from "./PolicyInput.js"

/** `owner` is the directory of the profile whose sandbox it is, or the root for one that profiles share. */
export const projectSpec = (input: PolicyInput, directory: string, owner = input.profile.directory): ProjectSpec => {
  const { resolution, host } = input
  const homes = [variableText(resolution.variables, "HOME") ?? host.home, host.home, host.accountHome]
  return {
    directory,
    homes: [...new Set(homes)].filter((path) => path.startsWith("/")),
    root: host.root,
    managed: resolution.managed.directory,
    // Profiles that share a sandbox must come to one spec, unless one of them works in its own workspace.
    workspace: `${directory.startsWith(`${input.profile.directory}/`) ? input.profile.directory : owner}/workspace`,
    storage: `${owner}/sandboxes/projects`,
    isPinned: isPinned(resolution, "terminal.backend"),
    secretFiles: resolution.settings["terminal.project_secret_files"]
  }
}
