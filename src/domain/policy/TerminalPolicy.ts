import * as Either from "effect/Either"
import type * as Redacted from "effect/Redacted"
import type { ApprovalPolicy } from "../approvals/ApprovalPolicy.js"
import { approvalPolicy } from "../approvals/ApprovalPolicy.js"
import type { CheckpointPolicy } from "../checkpoints/CheckpointPolicy.js"
import { checkpointPolicy } from "../checkpoints/CheckpointPolicy.js"
import { describeProblem } from "../config/files/Problem.js"
import { changesSandbox, inertSettings, lostToPins } from "../config/ignored.js"
import { proxyKeyWarnings } from "../config/proxyKeys.js"
import { isPinned } from "../config/resolve.js"
import type { FilePolicy } from "../files/FilePolicy.js"
import { filePolicy } from "../files/FilePolicy.js"
import { bindingsOf } from "../network/BoundCredential.js"
import type { NetworkPolicy } from "../network/NetworkPolicy.js"
import { networkPolicy, networkWarnings, whyNoProxy } from "../network/NetworkPolicy.js"
import type { SkillVariable } from "../sandbox/childEnvironment.js"
import { childEnvironment, whyRefused } from "../sandbox/childEnvironment.js"
import type { CredentialFiles } from "../sandbox/credentialFiles.js"
import { grantFiles, noCredentialFiles } from "../sandbox/credentialFiles.js"
import { chosenBackend, sandboxSpec, seesHostFiles, startDirectory } from "../sandbox/kinds.js"
import { profileHome } from "../sandbox/local/commandHome.js"
import { whyUnenforceable } from "../sandbox/networkMode.js"
import type { PreviewUnavailable } from "../sandbox/preview/Preview.js"
import type { PreviewSpec } from "../sandbox/preview/PreviewSpec.js"
import { previewSpec } from "../sandbox/preview/PreviewSpec.js"
import type { SandboxSpec } from "../sandbox/SandboxSpec.js"
import type { SdkInstalls } from "../sandbox/SdkInstalls.js"
import { strandedData } from "../sandbox/strandedData.js"
import type { Built, PolicyInput } from "../terminal/PolicyInput.js"
import { problemWith } from "../terminal/PolicyInput.js"
import type { PolicyUnavailable } from "../terminal/PolicyUnavailable.js"
import { unavailable } from "../terminal/PolicyUnavailable.js"
import { bindCredentials } from "./bindCredentials.js"
import { jobPolicy } from "./jobPolicy.js"

/** Where and how one profile's commands run. */
export interface TerminalPolicy {
  readonly profile: string
  /** As `terminal.backend` names it. */
  readonly backend: string
  readonly sandbox: SandboxSpec
  /** It is no part of the spec, so a change to it keeps the sandbox. */
  readonly sdkInstalls: SdkInstalls
  /** Who may share the sandbox: one profile, or all that name the same shared key. */
  readonly owner: string
  /** Where a session starts. It may be relative to, and `~` means the home in, the sandbox. */
  readonly cwd: string
  readonly timeoutSeconds: number
  readonly timeoutIsPinned: boolean
  readonly graceSeconds: number
  /** Shell start-up files in the sandbox whose PATH entries commands get. */
  readonly startupFiles: ReadonlyArray<string>
  /** What commands get on top of the sandbox's own environment. */
  readonly environment: ReadonlyMap<string, Redacted.Redacted<string>>
  /** The HOME of commands, where it is a folder of the profile that may have to be created. */
  readonly profileHome: string | undefined
  readonly credentialFiles: CredentialFiles
  /** The names in it that the settings ask for by name. */
  readonly granted: ReadonlyArray<string>
  /** What a session's skills may add. */
  readonly forSkills: { readonly variable: (name: string) => SkillVariable; readonly takesFiles: boolean }
  /** The same for a scheduled job with that `workdir`. */
  readonly forJob: (workdir: string | undefined) => Either.Either<TerminalPolicy, PolicyUnavailable>
  /** The sandbox in which to preview a command that would run in `cwd`. */
  readonly forPreview: (cwd: string) => Either.Either<PreviewSpec, PreviewUnavailable>
  readonly approvals: ApprovalPolicy
  readonly files: FilePolicy
  readonly checkpoints: CheckpointPolicy
  /** It is no part of the spec, so a change counts from the next connection. */
  readonly network: NetworkPolicy
  /** What the settings ask for and commands will not get. */
  readonly warnings: ReadonlyArray<string>
}

const startupFiles = ({ resolution, isLaunchProfile }: PolicyInput): ReadonlyArray<string> => {
  const { settings, variables } = resolution
  // A pinned PATH is the whole PATH.
  if (variables.get("PATH")?.source === "managed" || isPinned(resolution, "terminal.docker_env.PATH")) return []
  if (settings["terminal.shell_init_files"].length > 0) return settings["terminal.shell_init_files"]
  if (!settings["terminal.auto_source_bashrc"]) return []
  // The shell that launched us has read the system's profile already.
  const system = seesHostFiles(settings["terminal.backend"]) && isLaunchProfile ? [] : ["/etc/profile"]
  return [...system, "~/.profile", "~/.bash_profile", "~/.bashrc"]
}

const policyFor = (input: PolicyInput, sandbox: SandboxSpec): TerminalPolicy => {
  const { resolution, profile } = input
  const { variables, granted, refused, forSkill } = childEnvironment(input)
  const backend = chosenBackend(input)
  const sharedKey = backend.sharedKey?.(input)
  const network = networkPolicy(input)
  const bindings = bindingsOf(resolution, whyNoProxy(input))
  const policy: TerminalPolicy = {
    profile: profile.name,
    backend: resolution.settings["terminal.backend"],
    sandbox,
    sdkInstalls: resolution.settings["security.allow_lazy_installs"] ? "on" : "off",
    owner: sharedKey ? `shared:${sharedKey}` : profile.name,
    cwd: startDirectory(input),
    timeoutSeconds: resolution.settings["terminal.timeout"],
    timeoutIsPinned: isPinned(resolution, "terminal.timeout"),
    graceSeconds: resolution.settings["terminal.daemon_term_grace_seconds"],
    startupFiles: startupFiles(input),
    environment: variables,
    granted,
    forSkills: { variable: forSkill, takesFiles: !isPinned(resolution, "terminal.credential_files") },
    profileHome: backend.runsOn === "host" ? profileHome(input) : undefined,
    credentialFiles: noCredentialFiles(input),
    forJob: (workdir) => jobPolicy(input, workdir, toPolicy),
    forPreview: (cwd) => previewSpec(input, sandbox, cwd),
    approvals: approvalPolicy(input),
    files: filePolicy(input),
    checkpoints: checkpointPolicy(input),
    network,
    warnings: [
      ...inertSettings(resolution).map(describeProblem),
      ...lostToPins(resolution).filter(changesSandbox).map(describeProblem),
      ...(backend.warnings?.(input, sandbox) ?? []),
      ...networkWarnings(network),
      ...proxyKeyWarnings(resolution),
      ...bindings.warnings,
      ...refused.filter((name) => !bindings.credentials.some((each) => each.name === name)).map(whyRefused)
    ]
  }
  return bindCredentials(policy, bindings.credentials)
}

/** How long a command that asks for `wanted` seconds may run. */
export const timeLimit = ({ timeoutSeconds, timeoutIsPinned }: TerminalPolicy, wanted: number | undefined): number =>
  wanted === undefined || (timeoutIsPinned && wanted > timeoutSeconds) ? timeoutSeconds : wanted

const usableSpec = (input: PolicyInput): Built<SandboxSpec> =>
  Either.flatMap(sandboxSpec(input), (spec) => {
    const unenforceable = whyUnenforceable(input, chosenBackend(input))
    if (unenforceable !== undefined) return problemWith(input, "network.mode", unenforceable)
    const stranded = strandedData(input, spec, (other) => Either.getOrUndefined(sandboxSpec(other)))
    return stranded === undefined ? Either.right(spec) : Either.left(stranded)
  })

export const toPolicy = (input: PolicyInput): Either.Either<TerminalPolicy, PolicyUnavailable> => {
  const [problem] = input.resolution.problems
  return Either.mapBoth(problem === undefined ? usableSpec(input) : Either.left(problem), {
    onLeft: (found) => unavailable(input.profile.name, found),
    onRight: (sandbox) => grantFiles(policyFor(input, sandbox), input.resolution.settings["terminal.credential_files"])
  })
}
