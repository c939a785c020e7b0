/** How each backend is run. Its code, with its client library, is loaded by the first command that needs it. */
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { SandboxSpec } from "../../domain/sandbox/SandboxSpec.js"
import type { Backend } from "../../services/sandbox/Backends.js"
import type { SdkName } from "../packages/sdks.js"

/** What this machine or the profile lacks, as far as files and variables tell. A failure's reason is one such thing. */
type Missing<Spec> = (spec: Spec) => Effect.Effect<ReadonlyArray<string>, BackendFailed>

interface BackendRuntime<Spec> {
  /** The module that opens its sandboxes, and lists them. */
  readonly load: () => Promise<{ readonly backend: Backend<Spec> }>
  readonly missing?: Missing<Spec>
  /** The package that is installed for it on demand. */
  readonly sdk?: SdkName
}

const askModule =
  <Spec>(load: () => Promise<{ readonly missing: Missing<Spec> }>): Missing<Spec> =>
  (spec) =>
    Effect.flatMap(Effect.promise(load), ({ missing }) => missing(spec))

const login = (isThere: unknown, variables: string): Effect.Effect<Array<string>> =>
  Effect.succeed(isThere ? [] : [`no credentials. Set ${variables} in the profile's .env.`])

const runtimes: { readonly [Spec in SandboxSpec as Spec["backend"]]: BackendRuntime<Spec> } = {
  local: { load: () => import("./local/BackendLocal.js") },
  docker: {
    load: () => import("./docker/BackendDocker.js"),
    missing: askModule(() => import("./docker/findEngine.js"))
  },
  ssh: { load: () => import("./ssh/BackendSsh.js") },
  bubblewrap: {
    load: () => import("./bubblewrap/BackendBubblewrap.js"),
    missing: askModule(() => import("./bubblewrap/programs.js"))
  },
  singularity: {
    load: () => import("./singularity/BackendSingularity.js"),
    missing: askModule(() => import("./singularity/launcher.js"))
  },
  kubernetes: {
    load: () => import("./kubernetes/BackendKubernetes.js"),
    missing: askModule(() => import("./kubernetes/kubeconfig.js")),
    sdk: "kubernetes"
  },
  modal: {
    load: () => import("./modal/BackendModal.js"),
    missing: ({ credentials }) =>
      login(Object.values(Redacted.value(credentials)).every(Boolean), "MODAL_TOKEN_ID and MODAL_TOKEN_SECRET"),
    sdk: "modal"
  },
  daytona: {
    load: () => import("./daytona/BackendDaytona.js"),
    missing: ({ credentials }) => login(credentials, "DAYTONA_API_KEY"),
    sdk: "daytona"
  },
  vercel_sandbox: {
    load: () => import("./vercel/BackendVercel.js"),
    missing: ({ credentials }) => login(credentials, "VERCEL_TOKEN, VERCEL_TEAM_ID and VERCEL_PROJECT_ID"),
    sdk: "vercel_sandbox"
  },
  plugin: {
    load: () => import("./plugin/BackendPlugin.js"),
    missing: askModule(() => import("./plugin/loadPlugin.js"))
  }
}

export const runtimeOf = (spec: SandboxSpec): BackendRuntime<SandboxSpec> =>
  runtimes[spec.backend] as BackendRuntime<SandboxSpec>
