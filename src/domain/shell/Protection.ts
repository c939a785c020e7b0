/** What a profile's settings add to, or take from, the rules about secrets and instruction files. */
import type { Settings } from "../config/settings.js"
import { isWellKnownInstruction } from "../host/agentFileKind.js"
import { globMatcher } from "../text/glob.js"
import { asGlob } from "../text/marks.js"

/** Data only, since a file policy is compared and stored. */
export interface InstructionFiles {
  readonly areProtected: boolean
  /** Globs for a file's name. One with a slash fits the end of its path. */
  readonly extraPatterns: ReadonlyArray<string>
}

export interface Protection {
  readonly instructions: InstructionFiles
  /** The variables, and the files below the profile, that the user has granted to commands. */
  readonly grantedVariables: ReadonlyArray<string>
  readonly grantedFiles: ReadonlyArray<string>
  /** Whether known secrets are hidden in what a command prints before a model reads it. */
  readonly masksOutput: boolean
}

export const defaultProtection: Protection = {
  instructions: { areProtected: true, extraPatterns: [] },
  grantedVariables: [],
  grantedFiles: [],
  masksOutput: true
}

export const instructionFilesOf = (settings: Settings): InstructionFiles => ({
  areProtected: settings["security.protected_instruction_files"],
  extraPatterns: settings["security.protected_instruction_extra_patterns"]
})

export const protectionOf = (settings: Settings): Protection => ({
  instructions: instructionFilesOf(settings),
  grantedVariables: [...settings["terminal.env_passthrough"], ...settings["terminal.docker_forward_env"]],
  grantedFiles: settings["terminal.credential_files"],
  masksOutput: true
})

const fitsPattern = (path: string, entry: string): boolean => {
  const pattern = entry
    .trim()
    .replace(/^(\.\/|~?\/|\*\*\/)+/, "")
    .replace(/\/$/, "/*")
  const fits = (glob: string, text: string): boolean => globMatcher(asGlob(glob), { ignoreCase: true })(text)
  return pattern.includes("/") ? fits(`*/${pattern}`, `/${path}`) : fits(pattern, path.slice(path.lastIndexOf("/") + 1))
}

export const isInstructionFile = (path: string, { areProtected, extraPatterns }: InstructionFiles): boolean =>
  areProtected && (isWellKnownInstruction(path) || extraPatterns.some((pattern) => fitsPattern(path, pattern)))
