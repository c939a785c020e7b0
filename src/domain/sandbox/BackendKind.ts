import type { SettingKey } from "../config/settings.js"
import type { Built, PolicyInput } from "../terminal/PolicyInput.js"
import type { NetworkMeans } from "./networkMode.js"
import type { OpenKey } from "./OpenKey.js"
import type { RunSupport } from "./RunSupport.js"
import type { SharedPath } from "./SharedPath.js"

export interface HostMount {
  readonly source: string
  readonly target: string
}

/** A `source` that is no absolute path is a named volume, or is in memory. */
export interface Mount extends HostMount {
  /** Whether it is the workspace that we keep for the sandbox, and not something of the user's. */
  readonly isWorkspace: boolean
}

export interface BackendVariables {
  /** Those that settings give a value. */
  readonly fixed: Readonly<Record<string, string>>
  /** Granted by name, as with `terminal.env_passthrough`. */
  readonly forwarded: ReadonlyArray<string>
  /** Whether a fixed value holds against such a grant. */
  readonly isFirm: (name: string) => boolean
}

/** All that differs between backends, short of running one. `config/backendNames.ts` has the keys that a pin closes. */
export interface BackendKind<Spec> extends NetworkMeans {
  spec(input: PolicyInput): Built<Spec>
  /** Where a sandbox is, in a few words. */
  describe(spec: Spec): string
  /** `host` has no sandbox. With `host files`, a path in the sandbox means the same as on this machine. */
  readonly runsOn: "host" | "host files" | "own files"
  /** Whether nothing of the host is writable from the sandbox but its own directory. Its commands need no approval. */
  contains(input: PolicyInput): boolean
  /** Where a session starts. Absent means `terminal.cwd`, as a path in the sandbox. */
  directory?(input: PolicyInput): string | undefined
  /** A new sandbox's HOME and first directory, where they are not /root and /workspace. `~` is that HOME. */
  layout?(input: PolicyInput): { readonly home: string; readonly start: string }
  variables?(input: PolicyInput): BackendVariables
  /** Absent where it cannot mount the user's project. */
  mounts?(spec: Spec): ReadonlyArray<Mount>
  /** The paths of the host that it is given, credential files aside. Absent means none. */
  sharedPaths?(spec: Spec): ReadonlyArray<SharedPath>
  /** The paths of the host that the settings hide from it. A relative one starts at the project's root. */
  conceals?(spec: Spec): ReadonlyArray<string>
  /** Where the project appears. Absent means at its own path. */
  readonly projectAt?: string
  /** Adds the mount of the credential files. Absent means that they are copied in. */
  mountCredentials?(spec: Spec, mount: HostMount): Spec
  /** The path of a user's mount that keeps the credential files from being mounted at `target`. */
  mountInTheWay?(spec: Spec, target: string): string | undefined
  /** Where a persistent sandbox keeps its files. Absent means that none outlives the process, so none is listed. */
  readonly keepsFiles?: "on the host" | "in the sandbox"
  /** Whether a sandbox is made with its idle time, so that another time needs another sandbox. */
  readonly fixesIdleTime?: true
  /** Whether the rules of a sandbox that has a firewall can change, so that other rules need no other sandbox. */
  readonly updatesFirewall?: true
  /** Profiles with the same key share a sandbox. Empty means none. */
  sharedKey?(input: PolicyInput): string
  /** The account on a server that it logs in to. */
  account?(spec: Spec): ReadonlyArray<unknown>
  /** What the settings ask for and the sandbox will not get. */
  warnings?(input: PolicyInput, spec: Spec): ReadonlyArray<string>
  /** Absent where it cannot hold a whole program on the project. */
  readonly run?: RunSupport<Spec>
  /** The settings whose defaults `hermes config` shows, beside `networkKey`. */
  readonly headline: ReadonlyArray<SettingKey>
  /** What `hermes setup` asks for. */
  readonly questions?: ReadonlyArray<{ readonly key: SettingKey; readonly label: string }>
  /** What a pin of this backend leaves to the user. */
  readonly openKeys: ReadonlyArray<OpenKey>
}
