/** One namespace at an API server, through the SDK. */
import type * as Sdk from "@kubernetes/client-node"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { KubernetesSpec } from "../../../domain/sandbox/kubernetes/KubernetesSpec.js"
import { attempt } from "../../os/attempt.js"
import { codeOf, messageOf } from "../../os/systemError.js"
import { pause } from "../../os/within.js"
import { loadSdk } from "../loadSdk.js"
import { failed, quoted } from "./failed.js"
import type { Fields, Target } from "./kubeconfig.js"
import { findTarget } from "./kubeconfig.js"
import { Login } from "./Login.js"

export interface Apis {
  readonly core: Sdk.CoreV1Api
  readonly networking: Sdk.NetworkingV1Api
  readonly sockets: Sdk.Exec["handler"]
  readonly namespace: string
}

export interface Cluster {
  readonly namespace: string
  readonly holdsLogin: (text: string) => boolean
  /**
   * `action` follows "could not". With a status in `harmless` the result is absent. A request is sent again if the
   * server is busy, so each must be safe to repeat.
   */
  readonly call: <A>(
    action: string,
    request: (apis: Apis) => Promise<A>,
    ...harmless: ReadonlyArray<number>
  ) => Effect.Effect<A | undefined, BackendFailed>
}

export const requestSeconds = 30

const retryMillis: ReadonlyArray<number> = [250, 1000, 2000]

const apisOf = (sdk: typeof Sdk, { server, cluster, namespace }: Target, user: Fields): Apis => {
  const config = new (class extends sdk.KubeConfig {
    override async applySecurityAuthentication(request: Sdk.RequestContext): Promise<void> {
      request.setSignal(AbortSignal.timeout(requestSeconds * 1000))
      await super.applySecurityAuthentication(request)
    }
    override applyToHTTPSOptions(options: Parameters<Sdk.KubeConfig["applyToHTTPSOptions"]>[0]): Promise<void> {
      return super.applyToHTTPSOptions(Object.assign(options, { handshakeTimeout: requestSeconds * 1000 }))
    }
  })()
  const name = "chosen"
  config.loadFromString(
    JSON.stringify({
      clusters: [{ name, cluster: { ...cluster, server } }],
      users: [{ name, user }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      "current-context": name
    })
  )
  const [core, networking] = [config.makeApiClient(sdk.CoreV1Api), config.makeApiClient(sdk.NetworkingV1Api)]
  return { core, networking, sockets: new sdk.Exec(config).handler, namespace }
}

/** A WebSocket's failure is an event, which has no more of the reply than its status. */
const wordsOf = (error: unknown): string => {
  const { body, message } = Object(error) as { readonly body?: unknown; readonly message?: unknown }
  const status = attempt(() => (typeof body === "string" ? JSON.parse(body) : body) as Sdk.V1Status | undefined)
  return String(status?.message ?? body ?? message ?? messageOf(error)) || (codeOf(error) ?? "no reason given")
}

const statusOf = (error: unknown): number | undefined => {
  const { code } = Object(error) as { readonly code?: unknown }
  const refused = /^Unexpected server response: (\d+)/.exec(wordsOf(error))?.[1]
  return typeof code === "number" ? code : refused === undefined ? undefined : Number(refused)
}

const fixFor = (status: number, said: string): string => {
  if (status === 429 || status >= 500) return "Retry later."
  if (/^namespaces .* not found/.test(said)) return "Create it, or set terminal.kubernetes_namespace."
  if (status === 403 && /cannot \w+ resource|^Unexpected/.test(said))
    return "Grant the role in docs/backends/kubernetes.md."
  return "Check the terminal.kubernetes_* and terminal.container_* settings against the namespace's rules."
}

const explain = ({ server, files }: Target, action: string, status: number | undefined, said: string): string => {
  const source = files.length === 0 ? "the pod's service account" : files.join(" and ")
  if (status === undefined)
    return `no usable answer from the cluster at ${server} (${said}). Check the network and ${source}.`
  if (status === 401) return `the cluster at ${server} refused the login from ${source}. Renew it.`
  return `the cluster could not ${action} (${said}). ${fixFor(status, said)}`
}

export const connectCluster = (spec: KubernetesSpec): Effect.Effect<Cluster, BackendFailed> =>
  Effect.gen(function* () {
    const target = yield* findTarget(spec)
    const sdk = yield* loadSdk<typeof Sdk>(spec.backend)
    const login = new Login(target, Redacted.value(spec.client.pluginEnvironment))
    let last: { readonly user: string; readonly apis: Apis } | undefined
    const currentApis = async (): Promise<Apis> => {
      const user = await login.current()
      if (last?.user !== JSON.stringify(user)) last = { user: JSON.stringify(user), apis: apisOf(sdk, target, user) }
      return last.apis
    }
    /** The kubeconfig may have a newer credential by now. One for another server is not for this one. */
    const renewLogin = Effect.map(findTarget(spec), (now) => login.renew(now.server === target.server ? now : target))

    const call: Cluster["call"] = (action, request, ...harmless) =>
      Effect.gen(function* () {
        for (let tries = 0; ; tries++) {
          const answer = yield* Effect.either(
            Effect.tryPromise({ try: async () => request(await currentApis()), catch: (error) => error })
          )
          if (answer._tag === "Right") return answer.right
          if (answer.left instanceof BackendFailed) return yield* answer.left
          const status = statusOf(answer.left)
          if (status !== undefined && harmless.includes(status)) return undefined
          const wait = [429, 502, 503, 504].includes(status ?? 0) ? retryMillis[tries] : undefined
          if (status === 401 && tries === 0) yield* renewLogin
          else if (wait !== undefined) yield* pause(wait)
          else return yield* failed(explain(target, action, status, quoted(login.hide(wordsOf(answer.left)))))
        }
      })
    return { namespace: target.namespace, holdsLogin: login.isIn, call }
  })
