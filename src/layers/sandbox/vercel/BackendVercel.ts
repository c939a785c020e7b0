import type * as Sdk from "@vercel/sandbox"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Firewall } from "../../../domain/sandbox/firewall.js"
import type { VercelSpec } from "../../../domain/sandbox/vercel/VercelSpec.js"
import { bootName } from "../../../domain/sandbox/vercel/VercelSpec.js"
import type { Backend } from "../../../services/sandbox/Backends.js"
import type { Account, Machine, Service } from "../hosted/Account.js"
import { leaseMinutes, requestSeconds, startSeconds, stopSeconds } from "../hosted/Account.js"
import { failed } from "../hosted/failures.js"
import { hostedBackend } from "../hosted/hostedBackend.js"
import { installationLabel } from "../hosted/labels.js"
import { loadSdk } from "../loadSdk.js"
import { Refusal } from "../relay/Link.js"
import type { Client } from "./client.js"
import { answered, deadline, errorCodeOf, makeClient } from "./client.js"
import { runInSession } from "./runInSession.js"

const leaseMillis: number = leaseMinutes * 60_000
/** Less is not worth a request. */
const leastExtensionMillis = 30_000

/** A session that failed leaves the sandbox as its last snapshot has it. */
const stateOf = (status: Sdk.Sandbox["status"]): Machine["state"] =>
  status === "running" ? "running" : ["stopped", "failed", "aborted"].includes(status) ? "stopped" : "changing"

const policyFor = ({ domains, blocks }: Firewall): Sdk.NetworkPolicy =>
  domains.length + blocks.length === 0 ? "deny-all" : { allow: [...domains], subnets: { allow: [...blocks] } }

const listsOf = (policy: Sdk.NetworkPolicy | undefined): string =>
  JSON.stringify(typeof policy === "object" ? [policy.allow ?? [], policy.subnets?.allow ?? []] : policy)

/** A session that was resumed starts with the rules that the sandbox was made with. */
const confine = async (session: Sdk.Session, firewall: Firewall): Promise<void> => {
  const networkPolicy = policyFor(firewall)
  if (listsOf(session.networkPolicy) !== listsOf(networkPolicy))
    await answered(session.update({ networkPolicy }, deadline(requestSeconds)))
}

const machineOf = (
  { Sandbox }: typeof Sdk,
  { access, now }: Client,
  sandbox: Sdk.Sandbox,
  firewall?: Firewall
): Machine => ({
  name: sandbox.name,
  labels: sandbox.tags ?? {},
  state: stateOf(sandbox.status),
  fault: undefined,
  createdAt: sandbox.createdAt.getTime(),
  wake: async () => {
    const resumed = Sandbox.get({ ...access, name: sandbox.name, resume: true, ...deadline(startSeconds) }).then(
      () => true,
      (error: unknown) => (errorCodeOf(error) === "snapshot_not_found" ? false : Promise.reject(error))
    )
    return (await answered(resumed)) === true
  },
  // Extensions add up, so each process asks only for what is missing.
  renew: async () => {
    const missing = Math.round(now() + leaseMillis - (sandbox.expiresAt?.getTime() ?? now()))
    if (missing < leastExtensionMillis) return
    await answered(sandbox.currentSession().extendTimeout(Math.min(missing, leaseMillis), deadline(requestSeconds)))
  },
  confine: async () => firewall && confine(sandbox.currentSession(), firewall),
  run: (argv) => runInSession(sandbox.currentSession(), argv),
  download: async (path, signal) =>
    (await answered(sandbox.currentSession().readFile({ path }, { signal }))) ??
    Promise.reject(new Refusal(404, "it is not there")),
  upload: (path, content, signal) =>
    answered(sandbox.currentSession().writeFiles([{ path, content, mode: 0o600 }], { signal })),
  // 410 and 422: it has stopped, or is stopping.
  stop: async () => void (await answered(sandbox.stop(deadline(stopSeconds)), 404, 410, 422)),
  remove: () => answered(sandbox.delete({ deleteOrphanSnapshots: true, ...deadline(stopSeconds) }), 404)
})

const accountOf = (sdk: typeof Sdk, client: Client, { boot, vcpus, lifetime, firewall }: VercelSpec): Account => ({
  find: async (name) => {
    const request = sdk.Sandbox.get({ ...client.access, name, resume: false, ...deadline(requestSeconds) })
    const found = await answered(request, 404)
    return found && machineOf(sdk, client, found, firewall)
  },
  create: async (name, tags) => {
    const keeping =
      lifetime === "persistent" ? { persistent: true, keepLastSnapshots: { count: 1 } } : { persistent: false }
    const shape = {
      ...boot,
      ...keeping,
      ...(vcpus === undefined ? {} : { resources: { vcpus } }),
      ...(firewall && { networkPolicy: policyFor(firewall) }),
      timeout: leaseMillis
    }
    await answered(sdk.Sandbox.create({ ...client.access, ...shape, name, tags, ...deadline(startSeconds) }))
  },
  list: async (installation) => {
    const query = { tags: { [installationLabel]: installation }, ...deadline(stopSeconds) }
    const found = await answered(sdk.Sandbox.list({ ...client.access, ...query }).then((pages) => pages.toArray()))
    return (found ?? []).map(({ name, tags = {}, status, createdAt }) => ({
      name,
      labels: tags,
      state: stateOf(status),
      createdAt
    }))
  }
})

const connect = (spec: VercelSpec): Effect.Effect<Service, BackendFailed> =>
  Effect.gen(function* () {
    const { backend, address, scope, credentials } = spec
    if (scope === undefined || credentials === undefined) {
      const fix =
        "Set all of VERCEL_TOKEN, VERCEL_TEAM_ID and VERCEL_PROJECT_ID in its .env, or a valid VERCEL_OIDC_TOKEN."
      return yield* failed(spec, `the profile has no Vercel credentials. ${fix}`)
    }
    const sdk = yield* loadSdk<typeof Sdk>(backend)
    const { token, isOidc } = Redacted.value(credentials)
    return {
      backend,
      vendor: "Vercel",
      address,
      addressVariable: "VERCEL_API_URL",
      credentialVariables: isOidc
        ? "VERCEL_OIDC_TOKEN, which expires,"
        : "VERCEL_TOKEN, VERCEL_TEAM_ID and VERCEL_PROJECT_ID",
      shapeSettings: `terminal.vercel_${"image" in spec.boot ? "image" : "runtime"}, the terminal.container_* limits and VERCEL_PROJECT_ID`,
      secret: token,
      image: bootName(spec),
      account: accountOf(sdk, makeClient(address, scope, token), spec)
    }
  })

export const backend: Backend<VercelSpec> = hostedBackend(connect)
