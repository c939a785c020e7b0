/** What the resolver must know of each built-in backend. `sandbox/kinds.ts` has the rest. */

export interface BackendConfig {
  /** The keys and variables that would void a pin of this backend. The pin closes them. */
  readonly closes: ReadonlyArray<string>
  /** The variables that choose a vendor's server, which holds the sandboxes and gets the user's key. It closes them too. */
  readonly addresses?: ReadonlyArray<string>
  /** Whether the flags in `terminal.docker_extra_args` count as settings. */
  readonly takesDockerFlags?: true
}

const builtIn = {
  local: { closes: [] },
  docker: {
    closes: [
      ...["terminal.docker_volumes", "terminal.docker_extra_args", "terminal.docker_snap_compat"],
      ...["terminal.sandbox_dir", "DOCKER_HOST", "DOCKER_CONTEXT"]
    ],
    takesDockerFlags: true
  },
  // The user still names the server, which then cannot be this machine.
  ssh: { closes: [] },
  bubblewrap: { closes: ["terminal.bubblewrap_writable_paths"] },
  singularity: { closes: ["terminal.sandbox_dir"] },
  kubernetes: {
    closes: [
      ...["terminal.kubernetes_kubeconfig", "KUBECONFIG", "terminal.kubernetes_context"],
      ...["terminal.kubernetes_namespace", "terminal.kubernetes_runtime_class", "terminal.kubernetes_storage_class"]
    ]
  },
  modal: { closes: [], addresses: ["MODAL_SERVER_URL"] },
  daytona: { closes: [], addresses: ["DAYTONA_API_URL", "DAYTONA_SERVER_URL"] },
  vercel_sandbox: { closes: [], addresses: ["VERCEL_API_URL"] }
} satisfies Record<string, BackendConfig>

/** `plugin` stands for every name that is not built in. */
export type BackendName = keyof typeof builtIn | "plugin"

export const builtInBackends: ReadonlyArray<string> = Object.keys(builtIn)

export const isBuiltInBackend = (name: unknown): name is keyof typeof builtIn =>
  typeof name === "string" && Object.hasOwn(builtIn, name)

/** Any of a plugin's settings may be the address of its server. */
export const backendConfig = (name: unknown): BackendConfig =>
  isBuiltInBackend(name) ? builtIn[name] : { closes: ["plugins.entries"] }
