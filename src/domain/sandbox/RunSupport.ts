import type { Settings } from "../config/settings.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"

/** A path of the host that one run gets besides its project. */
export interface RunMount {
  readonly source: string
  readonly target: string
  readonly isWritable: boolean
}

/** How a backend holds a whole program, for `hermes run`. */
export interface RunSupport<Spec> {
  /** Whether it can be the default on this machine. */
  isInstalled(input: PolicyInput): boolean
  /** What gives the run a sandbox of its own on the project. A pin against one of these refuses the run. */
  settings(input: PolicyInput): Partial<Settings>
  /** Absent means that the sandbox has the host's home. */
  readonly home?: string
  withMounts(spec: Spec, mounts: ReadonlyArray<RunMount>): Spec
  /** What the settings make writable on the host besides the project. A relative path is in the project. */
  alsoWritable(spec: Spec): ReadonlyArray<string>
  /** What to do about a program that the sandbox lacks. */
  readonly whenMissing: string
  /** More to say about a sandbox that did not start. */
  adviceOn?(spec: Spec, reason: string): string | undefined
}
