/** `doctor`: everything that stands between the policy as written and the policy that runs. */

import * as Effect from "effect/Effect"
import { misspeltToolsets } from "../../domain/agent/toolsets.js"
import type { Check } from "../../domain/config/Check.js"
import { checks } from "../../domain/config/Check.js"
import { placeOf } from "../../domain/config/ConfigLayer.js"
import { describePlace, describeProblem } from "../../domain/config/files/Problem.js"
import { changesSandbox, ignoredRestrictions, lostToPins } from "../../domain/config/ignored.js"
import { idlePins, overruled, pinnedKeys } from "../../domain/config/pins.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { historyOf } from "../../domain/config/secrets/variables.js"
import { filesOf } from "../../domain/host/Profile.js"
import { backendKind } from "../../domain/sandbox/kinds.js"
import { describeSandbox } from "../../domain/sandbox/SandboxSpec.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import type { Grants } from "../../services/approvals/Grants.js"
import type { Browsers } from "../../services/browser/Browsers.js"
import { ManagedScope } from "../../services/config/ManagedScope.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import type { ProfileServices } from "../../services/profile/Profiles.js"
import type { SandboxPool } from "../../services/sandbox/SandboxPool.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { runAdmitted, unjudged } from "../terminal/runCommand.js"
import { withSession } from "../terminal/withSession.js"
import { checkApprovals } from "./checkApprovals.js"
import { checkBrowser } from "./checkBrowser.js"
import { checkCredentials } from "./checkCredentials.js"

export interface ProbeResult {
  readonly hostname: string
  readonly user: string
  readonly cwd: string
  /** Over SSH, the port that the server answered on. */
  readonly port?: number
}

export interface Diagnosis {
  readonly profile: string
  /** `null` when the policy is unavailable. */
  readonly backend: string | null
  /** `null` when there is no managed directory. */
  readonly managed: {
    readonly directory: string
    readonly enforce: boolean
    readonly pinned: ReadonlyArray<string>
  } | null
  /** Where the probe ran, if it did. */
  readonly probe: ProbeResult | null
  readonly checks: ReadonlyArray<Check>
}

const checkManaged = Effect.fnUntraced(function* ({
  managed
}: Resolution): Effect.fn.Return<Array<Check>, never, ManagedScope | Launch> {
  const { directory, exists, enforce, problems } = managed
  if (!exists) {
    return directory === (yield* Launch).systemDirectory
      ? checks("managed", "ok", [`No managed directory at ${directory}, so nothing is pinned.`])
      : checks("managed", "warning", [
          `HERMES_MANAGED_DIR names ${directory}, which does not exist, so nothing is pinned.`
        ])
  }
  const pinned = pinnedKeys(managed)
  const count = `${pinned.length} pinned ${pinned.length === 1 ? "key" : "keys"}`
  const writable = yield* (yield* ManagedScope).writable
  return [
    ...checks("managed", "ok", [
      `${directory}${enforce ? " (enforced)" : ""}: ${count}${pinned.length > 0 ? ` (${pinned.join(", ")})` : ""}`
    ]),
    ...checks(
      "managed",
      "broken",
      problems.map((problem) => `${describeProblem(problem)} Nothing runs until it is fixed.`)
    ),
    ...checks("managed", "warning", [
      ...idlePins(managed).map(describeProblem),
      ...(enforce && pinned.length === 0 && problems.length === 0
        ? [`${directory} is enforced, but pins nothing. Put the pins in its config.yaml, each with a value.`]
        : [])
    ]),
    ...checks(
      "managed",
      "warning",
      enforce || pinned.length === 0
        ? []
        : [
            `There is no ${directory}/enforce, so a user can replace these pins with HERMES_MANAGED_DIR. Create that empty file.`
          ]
    ),
    ...checks(
      "managed",
      "warning",
      writable
        .slice(0, 1)
        .map(
          (path) =>
            `${path} is writable by this user, so its pins are only advisory. Let root own it (0755, files 0644), and do not run as root.`
        )
    )
  ]
})

const checkConfig = Effect.fnUntraced(function* (
  resolution: Resolution
): Effect.fn.Return<Array<Check>, never, ProfileConfig> {
  const { profile, envIsExposed } = yield* ProfileConfig
  const own = (problem: { readonly file: string; readonly line?: number | undefined }): boolean =>
    !resolution.managed.problems.some(({ file, line }) => file === problem.file && line === problem.line)
  const overridden = overruled(resolution, "env").map(
    ({ loser, winner }) =>
      `${describePlace(placeOf(loser))}: ${loser.via} is overridden by ${describePlace(placeOf(winner))}. Remove the line.`
  )
  const hasSecrets = [...resolution.variables.values()]
    .flatMap(historyOf)
    .some(({ source, secrecy }) => source === "env" && secrecy !== "plain")
  const { env } = filesOf(profile.directory)
  const found = [
    ...checks("config", "broken", resolution.problems.filter(own).map(describeProblem)),
    ...checks("config", "warning", [
      ...[...resolution.warnings.filter(own), ...ignoredRestrictions(resolution)].map(describeProblem),
      ...lostToPins(resolution)
        .filter((lost) => !changesSandbox(lost))
        .map(describeProblem),
      ...misspeltToolsets(resolution),
      ...overridden,
      ...(hasSecrets && (yield* envIsExposed)
        ? [`${env} holds secrets, and other users can read it. Run chmod 600 on it.`]
        : [])
    ])
  ]
  return found.length > 0 ? found : checks("config", "ok", ["config.yaml and .env are in order."])
})

const probeCommand = `printf '%s\\0' "$HOSTNAME" "$(id -un 2>/dev/null || :)" "$UID" "$PWD" "\${SSH_CONNECTION-}"`

type Probed = Pick<Diagnosis, "backend" | "probe" | "checks">

const probeBackend: Effect.Effect<Probed, never, ProfileServices | SandboxPool | Grants | Notices> = Effect.gen(
  function* () {
    const terminal = yield* TerminalScope
    const { backend, sandbox } = yield* terminal.policy
    const policy = Effect.map(terminal.policy, (own) => ({ ...own, sdkInstalls: "not now" as const }))
    const broken = (message: string): Probed => ({
      backend,
      probe: null,
      checks: checks("backend", "broken", [message])
    })
    const output = new OutputWindow(65_536)
    const streams = { stdout: (chunk: Uint8Array) => Effect.sync(() => output.add(chunk)), stderr: () => Effect.void }
    const result = yield* runAdmitted(probeCommand, streams, unjudged).pipe(
      Effect.provideService(TerminalScope, { ...terminal, policy }),
      withSession(),
      Effect.either
    )
    if (result._tag === "Left") return broken(result.left.message)
    if (result.right.exitCode !== 0)
      return broken(`The probe on the ${backend} backend ended with status ${result.right.exitCode}.`)
    const [hostname = "", name, uid = "", cwd = "", connection = ""] = output.text().split("\0")
    const probe = { hostname, user: name || uid, cwd }
    // An alias hides the address, so the server says which one it answered on.
    const [, , address, port] = backendKind(backend).account ? connection.split(" ") : []
    const where = port === undefined ? hostname : `${hostname} (${address} port ${port})`
    const landed = `${backend}: ${describeSandbox(sandbox)}. A probe ran on host ${where}, as ${probe.user}, in ${cwd}.`
    return {
      backend,
      probe: port === undefined ? probe : { ...probe, port: Number(port) },
      checks: checks("backend", "ok", [landed])
    }
  }
).pipe(
  Effect.catchTag("PolicyUnavailable", ({ message }) =>
    Effect.succeed({ backend: null, probe: null, checks: checks("backend", "broken", [message]) })
  )
)

export const diagnose: Effect.Effect<
  Diagnosis,
  never,
  ProfileServices | SandboxPool | Grants | ManagedScope | Launch | Notices | Browsers
> = Effect.gen(function* () {
  const config = yield* ProfileConfig
  const resolution = yield* config.resolution
  const { directory, enforce, exists } = resolution.managed
  const notices = yield* Notices
  const earlier = (yield* notices.warnings).length
  const { backend, probe, checks: probed } = yield* probeBackend
  const all = [
    ...checks("profile", "ok", [`${config.profile.name} (${config.profile.directory})`]),
    ...(yield* checkManaged(resolution)),
    ...(yield* checkConfig(resolution)),
    ...(yield* checkApprovals(resolution)),
    ...checks("backend", "warning", (yield* notices.warnings).slice(earlier)),
    ...probed,
    ...(yield* checkCredentials),
    ...(yield* checkBrowser)
  ]
  return {
    profile: config.profile.name,
    backend,
    managed: exists ? { directory, enforce, pinned: pinnedKeys(resolution.managed) } : null,
    probe: probe && { ...probe, cwd: resolution.redact(probe.cwd) },
    checks: all.map((check) => ({ ...check, message: resolution.redact(check.message) }))
  }
})
