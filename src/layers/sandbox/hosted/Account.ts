/** What a vendor's SDK is reduced to. A promise here rejects with a `Refusal` when the service says no. */
import type { Link } from "../relay/Link.js"

export type Labels = Readonly<Record<string, string>>

/** How long a sandbox runs on after our last sign of life. It bounds the bill when this process is killed. */
export const leaseMinutes = 5

/** How long one request may take, unless it waits for a sandbox to start or stop. */
export const requestSeconds = 20

/** How long a sandbox may take to start, the building of its image included. */
export const startSeconds = 600

export const stopSeconds = 60

/** One sandbox at a vendor, as it was when it was looked up. */
export interface Machine {
  readonly name: string
  readonly labels: Labels
  /** `changing` ends by itself. A `stillborn` one never ran, and so holds no files. */
  readonly state: "running" | "stopped" | "changing" | "broken" | "stillborn"
  /** Why it is broken or stillborn. */
  readonly fault: string | undefined
  readonly createdAt: number | undefined
  /** Resolves to false if the vendor no longer has its files. */
  readonly wake: () => Promise<boolean>
  /** Gives it a full lease again. It never wakes it. */
  readonly renew: () => Promise<void>
  /** Gives a running one the spec's firewall, if there is one and it differs. */
  readonly confine: () => Promise<void>
  readonly run: (argv: ReadonlyArray<string>) => Promise<Link>
  readonly download: (path: string, signal: AbortSignal) => Promise<AsyncIterable<Uint8Array | string>>
  readonly upload: (path: string, bytes: Buffer, signal: AbortSignal) => Promise<void>
  readonly stop: () => Promise<void>
  readonly remove: () => Promise<void>
}

export type Listed = Pick<Machine, "name" | "labels" | "state" | "createdAt">

export interface Account {
  readonly find: (name: string) => Promise<Machine | undefined>
  /** The vendor refuses a name that is taken, which is the lock between processes. */
  readonly create: (name: string, labels: Labels) => Promise<void>
  /** Those whose `installationLabel` has this value. */
  readonly list: (installation: string) => Promise<ReadonlyArray<Listed>>
}

/** One profile's way to a vendor, with the words that its errors need. */
export interface Service {
  readonly backend: string
  readonly vendor: string
  readonly address: string
  readonly addressVariable: string
  /** The variables to check when access is refused. */
  readonly credentialVariables: string
  /** The settings to check when a sandbox cannot be made. */
  readonly shapeSettings: string
  /** Never shown, even if the service quotes it. */
  readonly secret: string
  readonly image: string
  readonly account: Account
}
