/** What a command can read, write and reach, drawn from the policy and the spec that its sandbox gets. */
import type { FallbackMode } from "../approvals/ApprovalPolicy.js"
import type { OwnRule } from "../approvals/OwnRule.js"
import { entriesOf } from "../config/blocklistEntries.js"
import type { Leaf } from "../config/ConfigLayer.js"
import type { RuleSource } from "../config/RuleSource.js"
import { entrySource, settingSource } from "../config/RuleSource.js"
import { backendKind } from "../sandbox/kinds.js"
import type { SharedPath } from "../sandbox/SharedPath.js"
import type { TerminalPolicy } from "./TerminalPolicy.js"

export const policySurfaces = ["exec", "cron", "gateway", "guard", "run"] as const

export type PolicySurface = (typeof policySurfaces)[number]

export type Source = Pick<RuleSource, "key" | "layer" | "file" | "line">

export interface Sourced<A = string> {
  readonly value: A
  readonly source: Source
}

export interface PathAnswer extends Omit<SharedPath, "key" | "isWritable"> {
  readonly source: Source
}

/** It is printed as JSON as it is. */
export interface PolicyPage {
  readonly profile: string
  readonly surface: PolicySurface
  readonly backend: string
  readonly backend_source: Source
  /** Where commands run, in a few words. */
  readonly place: string
  readonly files: {
    /** What a command can do with this machine's files, the paths below aside. */
    readonly host: "all" | "read-only" | "none"
    readonly write: ReadonlyArray<PathAnswer>
    readonly read: ReadonlyArray<PathAnswer>
    /** Besides the credential stores and the profiles, which a `read-only` host always hides. */
    readonly hidden: ReadonlyArray<Sourced>
    /** The project's secret files that are not hidden. */
    readonly exposed: ReadonlyArray<Sourced>
    /** Under `hermes run`: the login and history that a known agent shares with this machine, and can change. */
    readonly agent_state: ReadonlyArray<string>
  }
  readonly network: {
    readonly mode: TerminalPolicy["network"]["mode"]
    readonly source: Source
    readonly allow: ReadonlyArray<Sourced>
    readonly deny: ReadonlyArray<Sourced>
    /** Whether a person is asked about a host that is not listed. */
    readonly asks: boolean
  }
  readonly secrets: {
    /** The variables whose real values commands have. */
    readonly granted: ReadonlyArray<Sourced>
    readonly placeholders: ReadonlyArray<Sourced & { readonly hosts: ReadonlyArray<string> }>
    readonly files: ReadonlyArray<Sourced>
  }
  readonly approvals: {
    readonly mode: string
    readonly source: Source
    /** Why a built-in rule asks nothing, if it does not. */
    readonly waived_by: "container" | "off" | "yolo" | null
    /** What happens to a question with nobody to ask. */
    readonly unattended: Sourced<"approve" | "deny"> | null
    readonly checkpoints: Sourced<boolean>
    readonly deny: ReadonlyArray<Sourced>
    readonly rules: ReadonlyArray<Sourced & { readonly verdict: string }>
    readonly allowlist: ReadonlyArray<Sourced>
  }
}

export interface PageInput {
  readonly surface: PolicySurface
  readonly policy: TerminalPolicy
  /** The repository around a project's directory, where the sandbox takes that. */
  readonly project: string | undefined
  readonly ownRules: ReadonlyArray<OwnRule>
  readonly agentState: ReadonlyArray<string>
  /** Whether a command's files are the host's, and so can be saved. */
  readonly hasHostFiles: boolean
}

const fallbacks: Readonly<Partial<Record<PolicySurface, FallbackMode>>> = {
  exec: "single_query_mode",
  cron: "cron_mode",
  gateway: "unattended_mode"
}

const plain = ({ key, layer, file, line }: RuleSource): Source => ({ key, layer, file, line })

const entries = (leaves: ReadonlyArray<Leaf>): Array<Sourced> =>
  leaves.flatMap((leaf) => entriesOf(leaf).map((value) => ({ value, source: plain(entrySource(leaf, value)) })))

export const policyPage = ({ surface, policy, project, ownRules, agentState, hasHostFiles }: PageInput): PolicyPage => {
  const { resolution } = policy.network.madeFrom()
  const { approvals, network, sandbox } = policy
  const kind = backendKind(policy.backend)
  const sourceOf = (key: string): Source => plain(settingSource(resolution, key, "", policy.profile))
  const listed = (key: string): Array<Sourced> => entries(resolution.leaves.get(key)?.counted ?? [])
  const inProject = (path: string, at: string | undefined): string =>
    at === undefined && !path.startsWith("/") ? `${project ?? "."}/${path}` : path
  const paths = (isWritable: boolean): Array<PathAnswer> =>
    (kind.sharedPaths?.(sandbox) ?? [])
      .filter((each) => each.isWritable === isWritable)
      .map(({ path, at, kind, key }) => ({
        path: kind === "project" && at === undefined ? (project ?? path) : inProject(path, at),
        ...(at !== undefined && { at }),
        kind,
        source: sourceOf(key)
      }))
  const variable = (name: string): Sourced => {
    const { source = "config", file = null, line = null } = resolution.variables.get(name) ?? {}
    return { value: name, source: { key: name, layer: source, file, line } }
  }
  const isPlaceholder = (name: string): boolean => network.credentials.some((each) => each.name === name)
  const isSecret = (name: string): boolean =>
    policy.granted.includes(name) || (resolution.variables.get(name)?.secrecy ?? "plain") !== "plain"
  const hasLists = network.mode === "allowlist" || network.mode === "public"
  const hasProject = paths(true).some((each) => each.kind === "project")
  const fallback = fallbacks[surface]
  const isFirm = fallback !== undefined && approvals.fallbackModes[fallback] === "pinned deny"
  const switchedOff = isFirm ? null : approvals.mode === "off" ? "off" : approvals.yolo === "on" ? "yolo" : null

  return {
    profile: policy.profile,
    surface,
    backend: policy.backend,
    backend_source: sourceOf("terminal.backend"),
    place: kind.describe(sandbox),
    files: {
      host: kind.runsOn === "host" ? "all" : kind.runsOn === "host files" ? "read-only" : "none",
      write: paths(true),
      read: paths(false),
      hidden: (kind.conceals?.(sandbox) ?? []).map((value) => ({
        value,
        source: sourceOf("terminal.bubblewrap_hidden_paths")
      })),
      exposed: hasProject ? listed("terminal.project_secret_files") : [],
      agent_state: agentState
    },
    network: {
      mode: network.mode,
      source: plain(network.modeSource),
      allow: hasLists ? entries(network.allow) : [],
      deny: hasLists ? entries(network.deny) : [],
      asks: network.mode === "allowlist" && network.asks && surface !== "cron"
    },
    secrets: {
      granted: [...policy.environment.keys()].filter((name) => isSecret(name) && !isPlaceholder(name)).map(variable),
      placeholders: network.credentials.map(({ name, hosts }) => ({ ...variable(name), hosts })),
      files: kind.runsOn === "host" ? [] : listed("terminal.credential_files")
    },
    approvals: {
      mode: approvals.mode,
      source: sourceOf("approvals.mode"),
      waived_by: approvals.contained ? "container" : switchedOff,
      unattended:
        fallback === undefined
          ? null
          : {
              value: approvals.fallbackModes[fallback] === "approve" ? "approve" : "deny",
              source: sourceOf(`approvals.${fallback}`)
            },
      checkpoints: { value: policy.checkpoints.isEnabled && hasHostFiles, source: sourceOf("checkpoints.enabled") },
      deny: listed("approvals.deny"),
      rules: ownRules.map(({ id, verdict, source }) => ({ value: id, verdict, source: plain(source) })),
      allowlist: listed("command_allowlist")
    }
  }
}
