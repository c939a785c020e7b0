/** What `hermes run` needs to know of an agent. The guard's hook does not load these rows. */
import type { Edited } from "./hookSettings.js"

type Environment = Readonly<Record<string, string | undefined>>

/** Variables that hold one vendor's key. The sandbox gets placeholders for them. */
export interface AgentKeys {
  readonly names: ReadonlyArray<string>
  /** Where the proxy sends their values. These hosts are allowed too. */
  readonly hosts: ReadonlyArray<string>
  /** The variable that names another server. Its host then takes the place of `hosts`. */
  readonly baseUrl?: string
}

/**
 * A folder that the agent writes. In its place the sandbox has a private one, which lasts for the project, and which
 * nothing on the host reads. So what is not listed here never leaves the sandbox. Names are relative to the folder, and
 * that of a directory ends in a slash.
 */
export interface AgentFolder {
  /** Absolute, or from `~`. */
  path(environment: Environment): string
  /** Whether it is a profile of ours, which the sandbox hides. Such a folder may list no login or history. */
  readonly isProfile?: true
  /**
   * The host's own, read-only, where they exist. One inside a `history` directory is made if it is missing. `name/*` is
   * each entry of a directory that also takes one of `hooks`.
   */
  readonly settings?: ReadonlyArray<string>
  /** Settings files that it must be able to write. It gets the host's whenever that is newer, and none goes back. */
  readonly copies?: ReadonlyArray<string>
  /** JSON files with its login, which it can read. A renewed login goes back to the host. */
  readonly logins?: ReadonlyArray<string>
  /** Those of `copies` that hold logins by provider. Only their renewed OAuth tokens go back. */
  readonly tokenFiles?: ReadonlyArray<string>
  /** The host's own, writable. Nothing in them may be run or obeyed as a setting. */
  readonly history?: ReadonlyArray<string>
  /** Where one of `copies` is on the host, if that is not in this folder. */
  elsewhere?(environment: Environment): Readonly<Record<string, string>>
  /** Read-only files that make it run the guard. Each is made from the host's file of that name, if there is one. */
  readonly hooks?: Readonly<Record<string, (text: string | undefined, command: string, seconds: number) => Edited>>
}

export interface AgentRun {
  /** The names of its executable. */
  readonly programs: ReadonlyArray<string>
  /** For the image recipe. Absent where npm does not have it. */
  readonly npmPackage?: string
  /** What it needs besides its keys' hosts, as for a login. Spelled as in `network.allow`. */
  readonly hosts: ReadonlyArray<string>
  /** What it contacts by itself and does without, as for updates. Only a person who is watching is asked about these. */
  readonly needlessHosts?: ReadonlyArray<string>
  readonly keys: ReadonlyArray<AgentKeys>
  /** Variables that hold no secret, and that it gets from the caller. */
  readonly passes: ReadonlyArray<string>
  readonly folders: ReadonlyArray<AgentFolder>
  /** The text of files that it stops without, and would write in a read-only folder of the project or the home. */
  readonly expectedFiles?: Readonly<Record<string, string>>
  /** Given where its folders are in the sandbox. */
  variables(folders: ReadonlyArray<string>): Readonly<Record<string, string>>
  /** These go before the caller's arguments. */
  readonly args?: ReadonlyArray<string>
}

/** Separated by white space. */
export const names = (list: string): ReadonlyArray<string> => list.trim().split(/\s+/)
