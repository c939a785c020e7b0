import { backendKind } from "./kinds.js"

/** Who a sandbox belongs to. A backend stores these with it, as labels, and finds it again by them. */
export interface Ownership {
  /** 32 hex digits, the same in every process that may share the sandbox and in no other. */
  readonly digest: string
  /** 16 hex digits that stand for one user's root directory on one machine. */
  readonly installation: string
  /** A profile's name, or `shared:` and a key. */
  readonly owner: string
}

/** A sandbox that exists outside this process. */
export interface SandboxRecord extends Omit<Ownership, "installation"> {
  readonly backend: string
  /** Its name at the engine or the vendor. */
  readonly id: string
  /** A snapshot that waits to be restored is `stopped`. */
  readonly state: "running" | "stopped"
  readonly persistent: boolean
  readonly image: string | undefined
  /** Milliseconds since the epoch. */
  readonly createdAt: number | undefined
}

/** Whether its files go with it. */
export const holdsOnlyCopy = ({ backend, persistent }: SandboxRecord): boolean =>
  persistent && backendKind(backend).keepsFiles !== "on the host"
