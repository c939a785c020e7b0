/** Facts about this machine and this process that paths and sandboxes depend on. */
export interface Host {
  /** Where the process was started. For a service that means nothing, and it is the home. */
  readonly cwd: string
  /** `HOME`. */
  readonly home: string
  /** The home in the user database, which no variable can move. */
  readonly accountHome: string
  readonly uid: number
  readonly gid: number
  readonly pid: number
  /** The interpreter and the script that it runs. */
  readonly program: string
  /** Whether a supervisor would start this process again: its launcher sets `HERMES_SUPERVISED_CHILD`. */
  readonly supervised: boolean
  /** A gateway, a server or a scheduler. It has no project, and so reads no project's `.env`. */
  readonly isService?: boolean
  /** The directory of the default profile. */
  readonly root: string
}
