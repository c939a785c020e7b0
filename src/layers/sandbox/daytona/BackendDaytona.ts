import type { Readable } from "node:stream"
import type * as Sdk from "@daytonaio/sdk"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DaytonaSpec } from "../../../domain/sandbox/daytona/DaytonaSpec.js"
import type { Firewall } from "../../../domain/sandbox/firewall.js"
import type { Backend } from "../../../services/sandbox/Backends.js"
import { causeOf } from "../../os/systemError.js"
import type { Account, Machine, Service } from "../hosted/Account.js"
import { leaseMinutes, requestSeconds, startSeconds, stopSeconds } from "../hosted/Account.js"
import { failed } from "../hosted/failures.js"
import { hostedBackend } from "../hosted/hostedBackend.js"
import { installationLabel } from "../hosted/labels.js"
import { loadSdk } from "../loadSdk.js"
import { Refusal } from "../relay/Link.js"
import { answered, makeClient } from "./client.js"
import { runInSession } from "./runInSession.js"

const stateOf = ({ state, recoverable }: Sdk.Sandbox): Machine["state"] => {
  if (state === "started") return "running"
  if (state === "stopped" || state === "archived" || state === "paused") return "stopped"
  if (state === "error") return recoverable === true ? "stopped" : "broken"
  return state === "build_failed" ? "stillborn" : "changing"
}

type Rules = Pick<Sdk.CreateSandboxBaseParams, "networkBlockAll" | "networkAllowList" | "domainAllowList">

/** Daytona takes one of the three. */
const rulesFor = ({ domains, blocks }: Firewall): Rules => {
  if (domains.length > 0) return { domainAllowList: domains.join(",") }
  return blocks.length > 0 ? { networkAllowList: blocks.join(",") } : { networkBlockAll: true }
}

const confine = async (sandbox: Sdk.Sandbox, firewall: Firewall): Promise<void> => {
  const rules = rulesFor(firewall)
  const holds = (): boolean =>
    (["networkBlockAll", "networkAllowList", "domainAllowList"] as const).every(
      (key) => (sandbox[key] || undefined) === rules[key]
    )
  if (!holds()) await answered(sandbox.updateNetworkSettings(rules))
  if (!holds()) throw new Refusal(400, "it reports other rules than it was given")
}

const machineOf = (sandbox: Sdk.Sandbox, firewall?: Firewall): Machine => ({
  name: sandbox.name,
  labels: sandbox.labels ?? {},
  state: stateOf(sandbox),
  fault: sandbox.errorReason,
  createdAt: sandbox.createdAt === undefined ? undefined : Date.parse(sandbox.createdAt),
  wake: async () => {
    await answered(sandbox.state === "error" ? sandbox.recover(startSeconds) : sandbox.start(startSeconds))
    return true
  },
  renew: () => answered(sandbox.refreshActivity()),
  confine: async () => firewall && confine(sandbox, firewall),
  run: (argv) => runInSession(sandbox.process, argv),
  download: async (path, signal) => (await answered(sandbox.fs.downloadFileStream(path, { signal }))) as Readable,
  upload: (path, bytes, signal) => answered(sandbox.fs.uploadFileStream(bytes, path, { signal })),
  // 409: another process is already stopping it.
  stop: () => answered(sandbox.stop(stopSeconds), 404, 409),
  remove: () => answered(sandbox.delete(requestSeconds), 404)
})

const accountOf = (client: Sdk.Daytona, { image, resources, lifetime, firewall }: DaytonaSpec): Account => ({
  find: async (name) => {
    const found = await answered(client.get(name), 404)
    return found === undefined || found.state === "destroyed" ? undefined : machineOf(found, firewall)
  },
  create: async (name, labels) => {
    const ending = { autoStopInterval: leaseMinutes, autoDeleteInterval: lifetime === "persistent" ? -1 : 0 }
    await answered(
      client.create(
        { name, image, resources, labels: { ...labels }, ...ending, ...(firewall && rulesFor(firewall)) },
        { timeout: startSeconds }
      )
    )
  },
  list: async (installation) => {
    const found: Array<Machine> = []
    const readPages = async (): Promise<void> => {
      for await (const sandbox of client.list({ labels: { [installationLabel]: installation } })) {
        if (sandbox.state !== "destroyed" && sandbox.state !== "destroying") found.push(machineOf(sandbox))
      }
    }
    await answered(readPages())
    return found
  }
})

const connect = (spec: DaytonaSpec): Effect.Effect<Service, BackendFailed> =>
  Effect.gen(function* () {
    const { backend, address, image, credentials } = spec
    if (credentials === undefined) {
      const fix = "Set DAYTONA_API_KEY in its .env, or DAYTONA_JWT_TOKEN and DAYTONA_ORGANIZATION_ID."
      return yield* failed(spec, `the profile has no Daytona credentials. ${fix}`)
    }
    const sdk = yield* loadSdk<typeof Sdk>(backend)
    const client = yield* Effect.try({
      try: () => makeClient(sdk, spec, credentials),
      catch: (error) => failed(spec, `its SDK does not start (${causeOf(error)}).`)
    })
    const login = Redacted.value(credentials)
    return {
      backend,
      vendor: "Daytona",
      address,
      addressVariable: "DAYTONA_API_URL",
      credentialVariables: "apiKey" in login ? "DAYTONA_API_KEY" : "DAYTONA_JWT_TOKEN and DAYTONA_ORGANIZATION_ID",
      shapeSettings: "terminal.daytona_image, the terminal.container_* limits and DAYTONA_TARGET",
      secret: "apiKey" in login ? login.apiKey : login.jwtToken,
      image,
      account: accountOf(client, spec)
    }
  })

export const backend: Backend<DaytonaSpec> = hostedBackend(connect)
