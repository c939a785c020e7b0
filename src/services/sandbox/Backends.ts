import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { Ownership, SandboxRecord } from "../../domain/sandbox/SandboxRecord.js"
import type { SandboxKey, SandboxSpec } from "../../domain/sandbox/SandboxSpec.js"
import type { SdkInstalls } from "../../domain/sandbox/SdkInstalls.js"
import type { TerminalSize } from "../../domain/terminal/Job.js"
import type { Notices } from "../Notices.js"

/** A process in a sandbox. No promise here rejects, and a lost connection simply ends the streams. */
export interface SandboxProcess {
  /** Resolves when there is room for more, or the input is gone. */
  readonly write: (data: Uint8Array) => Promise<void>
  readonly closeInput: () => void
  readonly stdout: AsyncIterable<Uint8Array>
  readonly stderr: AsyncIterable<Uint8Array>
  /** `undefined` when the status never arrived. */
  readonly status: Promise<number | undefined>
  /** Drops our end of the streams. It does not signal the process. */
  readonly abandon: () => void
  /** For a process on a terminal. */
  readonly resize?: (size: TerminalSize) => Promise<void>
  /** Nothing tells when `resize` has taken effect, so later input may overtake it. */
  readonly resizesLate?: true
}

/** A service's own way to move bytes. It checks nothing, so it is only given the paths of pieces that were staged for it. */
export interface FileCalls {
  /** Reads no more than one byte past `length`. */
  readonly get: (path: string, length: number) => Effect.Effect<Uint8Array, BackendFailed>
  readonly put: (path: string, bytes: Uint8Array) => Effect.Effect<void, BackendFailed>
}

/** What a sandbox that writes a project of the host's does around each command. */
export interface ProjectHooks {
  /** Catches up with the host. Its number changes when the sandbox had to be made anew, without its processes. */
  readonly prepare: Effect.Effect<number, BackendFailed>
  /** Afterwards the host has what the command may give it. */
  readonly around: <A, E>(command: Effect.Effect<A, E>) => Effect.Effect<A, E>
  /** A line that names the restriction, and its setting, on which a command with this last output failed. */
  readonly explain: (output: string) => string | undefined
}

/** Where a process of the host can join a sandbox's network. */
export interface Namespaces {
  /** The directory in /proc of a process that lives as long as the sandbox. */
  readonly entry: string
  /** A directory of ours that the sandbox cannot write. */
  readonly folder: string
  readonly isAlive: () => boolean
}

/** A backend only starts processes. Framing, state, timeouts and kills are written once, above it. */
export interface Sandbox {
  /**
   * The process gets the sandbox's own environment, no terminal, and nothing of the host's. Its input ends when this
   * process dies. A sandbox that has stopped or gone is started anew first.
   */
  readonly spawn: (argv: ReadonlyArray<string>) => Effect.Effect<SandboxProcess, BackendFailed>
  /** The same on a pseudo-terminal, which controls it. Absent means that `script` or Python makes one in the sandbox. */
  readonly spawnTerminal?: (
    argv: ReadonlyArray<string>,
    size: TerminalSize
  ) => Effect.Effect<SandboxProcess, BackendFailed>
  /** Whether it is known to have no process left, so that nobody starts it only to end some. */
  readonly isStopped?: Effect.Effect<boolean>
  /** After a shell was lost: a sentence that says why the sandbox ended, if it has. */
  readonly whyLost?: Effect.Effect<string | undefined>
  /** Whether text holds a credential with which the backend reaches its server. No command is given such text. */
  readonly holdsLogin?: (text: string) => boolean
  /** Its connection can stop carrying anything and stay open, so a session that ends waits only briefly for it. */
  readonly mayGoSilent?: boolean
  /** Its service logs all output, so the shell does not report the secrets that it was granted. */
  readonly keepsOutput?: boolean
  /** For large files, where that beats a process's streams. */
  readonly files?: FileCalls
  readonly project?: ProjectHooks
  /** Set where it has only a loopback of its own, and is to get the proxy there. */
  readonly proxied?: {
    /** Absent means that the relay runs as a process of the sandbox. */
    readonly namespaces?: Effect.Effect<Namespaces, BackendFailed>
  }
}

/** This process's hold on a sandbox. */
export interface Claim extends Ownership {
  /** Whether another live process holds the same sandbox, which must then be left running. */
  readonly isHeldElsewhere: Effect.Effect<boolean>
  /** Whether it is certain that no live process holds another sandbox of this installation. */
  readonly isUnheld: (digest: string) => Effect.Effect<boolean>
}

/** One installation's sandboxes at one engine or vendor account. It never shows or touches anyone else's. */
export interface Inventory {
  readonly list: Effect.Effect<ReadonlyArray<SandboxRecord>, BackendFailed>
  /** Ends its processes. A persistent sandbox keeps its files. */
  readonly stop: (record: SandboxRecord) => Effect.Effect<void, BackendFailed>
  /** Removes it with its snapshots. A workspace on the host stays. */
  readonly remove: (record: SandboxRecord) => Effect.Effect<void, BackendFailed>
  /** Deletes what is in a workspace on the host as the sandbox's user, whose files the host's user may be unable to. */
  readonly emptyWorkspace?: (path: string) => Effect.Effect<void, BackendFailed>
}

/** What a backend's module exports, as `backend`. */
export interface Backend<Spec> {
  /** Closing the scope removes a sandbox that is not persistent. A persistent one keeps its files. */
  readonly open: (spec: Spec, claim: Claim) => Effect.Effect<Sandbox, BackendFailed, Scope.Scope | Notices>
  /** Absent where no sandbox can outlive the process. */
  readonly inventory?: (spec: Spec, installation: string) => Effect.Effect<Inventory, BackendFailed, Scope.Scope>
}

export class Backends extends Context.Tag("hermes/Backends")<
  Backends,
  {
    /** Equal keys mean the same sandbox. The scope holds it against `prune` and the reaper. */
    readonly open: (
      spec: SandboxSpec,
      key: SandboxKey,
      installs?: SdkInstalls
    ) => Effect.Effect<Sandbox, BackendFailed, Scope.Scope>
    readonly inventory: (spec: SandboxSpec) => Effect.Effect<Inventory, BackendFailed, Scope.Scope>
    /** Whether a live process holds it. */
    readonly isHeld: (record: SandboxRecord) => Effect.Effect<boolean>
  }
>() {}
