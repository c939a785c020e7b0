import { isPinned } from "../../config/resolve.js"
import { variableText } from "../../config/secrets/variables.js"
import type { PolicyInput } from "../../terminal/PolicyInput.js"

/** A directory of the host that a sandbox may write, and what decides which parts of it stay out of reach. */
export interface ProjectSpec {
  /** Where commands start. */
  readonly directory: string
  /** The user's own homes. */
  readonly homes: ReadonlyArray<string>
  /** The directory of the default profile, which holds the others. */
  readonly root: string
  readonly managed: string
  /** The one part of the root that may be a project. */
  readonly workspace: string
  /** Holds a folder for each project, with its caches and the sandbox's copy of git's files. */
  readonly storage: string
  /** Whether an administrator chose the backend. */
  readonly isPinned: boolean
  /** Names or globs of the secret files that are not hidden. */
  readonly secretFiles: ReadonlyArray<string>
}

/**
 * What goes on top of a writable project. `path` is the host's, with every link resolved. An `anchor` is a directory
 * that stays writable and cannot be moved. `masked` covers a file with a device, which git refuses to add, and `sealed`
 * a directory with an empty one.
 */
export type ProjectMount =
  | { readonly kind: "writable" | "readable"; readonly path: string; readonly source: string }
  | { readonly kind: "anchor" | "masked" | "sealed"; readonly path: string }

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
