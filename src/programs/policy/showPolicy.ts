/** The policy of one surface as a page, and the test of that page in the real sandbox. */

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { SettingPinned } from "../../domain/config/pins.js"
import type { PolicyPage, PolicySurface } from "../../domain/policy/PolicyPage.js"
import { policyPage } from "../../domain/policy/PolicyPage.js"
import type { ProbeTargets } from "../../domain/policy/probes.js"
import { probeScript, probesFor } from "../../domain/policy/probes.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { toPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { RunPolicy } from "../../domain/run/RunPolicy.js"
import { runPolicy } from "../../domain/run/RunPolicy.js"
import { backendKind, hostBackend } from "../../domain/sandbox/kinds.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import type { PolicyInput } from "../../domain/terminal/PolicyInput.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { ownRulesOf } from "../approvals/judgeInProjects.js"
import { startOnHost } from "../checkpoints/assess.js"
import { availableResolution } from "../config/readSettings.js"
import type { CommandError, CommandServices } from "../terminal/runCommand.js"
import { runAdmitted, unjudged } from "../terminal/runCommand.js"

/** Another agent runs its commands itself, on this machine, whatever the backend. */
const onTheHost = (input: PolicyInput): Either.Either<TerminalPolicy, PolicyUnavailable> => {
  const { resolution } = input
  const settings = {
    ...resolution.settings,
    "terminal.backend": hostBackend,
    "terminal.cwd": ".",
    "network.mode": "open" as const
  }
  const leaves = new Map([...resolution.leaves].filter(([key]) => key !== "terminal.backend" && key !== "network.mode"))
  return toPolicy({ ...input, resolution: { ...resolution, settings, leaves } })
}

type Policy = TerminalPolicy & Pick<Partial<RunPolicy>, "folders">

type Built = Either.Either<Policy, PolicyUnavailable | SettingPinned>

const policies: Readonly<Record<PolicySurface, (input: PolicyInput, program: string | undefined) => Built>> = {
  exec: toPolicy,
  gateway: toPolicy,
  cron: (input) => Either.flatMap(toPolicy(input), (policy) => policy.forJob(undefined)),
  guard: onTheHost,
  run: (input, program) => runPolicy(input, { program })
}

export interface PolicyRequest {
  readonly surface: PolicySurface
  /** For `run`: a known agent gets more than another program. */
  readonly program: string | undefined
  readonly exists: (path: string) => boolean
}

export interface Shown {
  readonly page: PolicyPage
  readonly policy: TerminalPolicy
}

/** For `gateway` and `cron`, the process must have been launched as a service. */
export const showPolicy = Effect.fnUntraced(function* ({
  surface,
  program,
  exists
}: PolicyRequest): Effect.fn.Return<
  Shown,
  PolicyUnavailable | SettingPinned,
  TerminalScope | Checkpoints | ProfileConfig | Launch
> {
  const [{ profile }, { host }, resolution] = [yield* ProfileConfig, yield* Launch, yield* availableResolution]
  const policy = yield* policies[surface]({ resolution, profile, host, isLaunchProfile: true, exists }, program)
  const agentState = (policy.folders ?? []).flatMap(({ onHost, folder: { history = [], logins = [] } }) =>
    [...history, ...logins].map((name) => `${onHost}/${name}`.replace(/\/$/, ""))
  )
  const directory = startOnHost(policy)
  const project = directory && (yield* (yield* Checkpoints).projectAt(directory, policy.checkpoints.surroundings))
  const ownRules = yield* ownRulesOf(policy)
  return {
    policy,
    page: policyPage({ surface, policy, project, ownRules, agentState, hasHostFiles: directory !== undefined })
  }
})

export interface Verified {
  readonly claim: string
  readonly holds: boolean
}

export const verifyPolicy = Effect.fnUntraced(function* (
  { page, policy }: Shown,
  targets: ProbeTargets
): Effect.fn.Return<Array<Verified>, CommandError, CommandServices> {
  const { network, environment } = policy
  const secrets = [...network.madeFrom().resolution.variables].filter(([, { secrecy }]) => secrecy !== "plain")
  const { networkControl } = backendKind(policy.backend)
  const probes = probesFor(page, targets, {
    isolation: networkControl?.isolation,
    hasProxy: networkControl?.by === "proxy" && network.mode !== "off" && network.mode !== "open",
    withheld: secrets.map(([name]) => name).filter((name) => !environment.has(name) && !/PROXY/i.test(name)),
    placeholders: new Map(network.credentials.map(({ name, placeholder }) => [name, placeholder]))
  })
  const output = new OutputWindow(65_536)
  const streams = { stdout: (chunk: Uint8Array) => Effect.sync(() => output.add(chunk)), stderr: () => Effect.void }
  yield* runAdmitted(probeScript(probes), streams, unjudged).pipe(
    Effect.provideService(TerminalScope, { ...(yield* TerminalScope), policy: Effect.succeed(policy) })
  )
  const answers = output.text()
  return probes.map(({ claim }, at) => ({ claim, holds: answers[at] === "y" }))
})
