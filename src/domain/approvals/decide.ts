import type { RuleSource } from "../config/RuleSource.js"
import { describeSource } from "../config/RuleSource.js"
import { pathsOf } from "../shell/targets/Target.js"
import type { ApprovalPolicy, FallbackMode } from "./ApprovalPolicy.js"
import type { Analysis, Finding } from "./analyse.js"
import { decideOwn, withOwn } from "./decideOwn.js"
import type { Denial } from "./deny.js"
import type { Decider, Verdict } from "./Verdict.js"

/** One reason to ask or to block, as people and scripts see it. */
export interface Concern {
  readonly rule: string
  /** What `command_allowlist` holds for it. For `approvals.deny`, the pattern. */
  readonly key: string
  readonly reason: string
  readonly safer: string | undefined
  /** Absent for a built-in rule. */
  readonly source?: RuleSource
  /** The files, folders or globs that it would destroy. Absent if they are unknown, or it is not about files. */
  readonly paths?: ReadonlyArray<string>
  /** What would be lost, where the disk was surveyed. `reason` ends with it. */
  readonly stake?: string
  /** The risky span of the command, in UTF-16 code units. */
  readonly start: number
  readonly end: number
}

export interface Decision {
  readonly verdict: Verdict
  /** Who has the last word, unless the verdict is to ask. */
  readonly by: Decider
  /** Every match, the strictest first. */
  readonly concerns: ReadonlyArray<Concern>
  /** Those that the verdict is about: what blocks, or what still needs an approval. */
  readonly open: ReadonlyArray<Concern>
  /** A model's word is not enough for these. */
  readonly needsPerson: boolean
}

/** What a finding would lose, by a survey of the disk. */
export interface Stake {
  /** Nothing is lost that a checkpoint cannot bring back, and no earlier work. */
  readonly isSpared: boolean
  /** A sentence for the question, if the survey has something to add. */
  readonly words?: string | undefined
}

export type Stakes = ReadonlyMap<Finding, Stake>

/** What the session brings to a decision. */
export interface SessionApprovals {
  readonly yolo: boolean
  /** The ids of the rules that were approved for the session. */
  readonly grants: ReadonlySet<string>
  /** The setting that answers in a person's place, if there is no person. */
  readonly fallbackMode: FallbackMode | undefined
}

export const concernOf = ({ rule: { id, key, reason, safer }, start, end, targets }: Finding): Concern => {
  const paths = targets && pathsOf(targets)
  return paths ? { rule: id, key, reason, safer, start, end, paths } : { rule: id, key, reason, safer, start, end }
}

const denied = ({ source, start, end }: Denial): Concern => ({
  rule: "deny",
  key: source.pattern,
  reason: `Matches "${source.pattern}" in approvals.deny (${describeSource(source)}). ${source.remedy}`,
  source,
  safer: undefined,
  start,
  end
})

/** Who spares the session every question, if anyone does. */
const waiver = (policy: ApprovalPolicy, { yolo, fallbackMode }: SessionApprovals): Decider | undefined => {
  if (policy.contained) return "container"
  if (fallbackMode !== undefined && policy.fallbackModes[fallbackMode] === "pinned deny") return undefined
  if (policy.mode === "off") return "off"
  return policy.yolo === "on" || (policy.yolo === "optional" && yolo) ? "yolo" : undefined
}

const unremarkable: Decision = { verdict: "allow", by: "rules", concerns: [], open: [], needsPerson: false }

const decideBuiltIn = (
  analysis: Analysis,
  policy: ApprovalPolicy,
  sessionApprovals: SessionApprovals,
  stakes: Stakes | undefined
): Decision => {
  const denials = policy.deny(analysis)
  if (analysis.findings.length === 0 && denials.length === 0) return unremarkable
  const blocks = ({ rule: { level } }: Finding): boolean =>
    level === "floor" || (level === "guard" && policy.supervised)
  const blocking = analysis.findings.filter(blocks)
  const risky = analysis.findings.filter((finding) => !blocks(finding))
  const fatal = [...blocking.map(concernOf), ...denials.map(denied)]
  const withStake = (finding: Finding): Concern => {
    const [concern, stake] = [concernOf(finding), stakes?.get(finding)?.words]
    return stake === undefined ? concern : { ...concern, stake, reason: `${concern.reason} ${stake}` }
  }
  const asked = risky.map(withStake)
  const concerns = [...fatal, ...asked]
  const decided = (verdict: Verdict, by: Decider, open: ReadonlyArray<Concern> = []): Decision => ({
    verdict,
    by,
    concerns,
    open,
    needsPerson: false
  })

  if (fatal.length > 0) return decided("block", blocking[0]?.rule.level ?? "deny", fatal)
  const waivedBy = waiver(policy, sessionApprovals)
  if (waivedBy !== undefined) return decided("allow", waivedBy)
  const isListed = policy.allowlist(analysis)
  const unlisted = risky.filter((finding) => !isListed(finding))
  const ungranted = unlisted.filter(({ rule }) => !sessionApprovals.grants.has(rule.id))
  if (ungranted.length === 0) return decided("allow", unlisted.length === 0 ? "allowlist" : "session")
  const sparedBy = (finding: Finding): Decider | undefined =>
    stakes?.get(finding)?.isSpared === true ? "checkpoint" : policy.spares?.(finding)
  const open = ungranted.filter((finding) => sparedBy(finding) === undefined)
  if (open.length === 0)
    return decided("allow", ungranted.map(sparedBy).includes("checkpoint") ? "checkpoint" : "container")
  return {
    ...decided("ask", "nobody", open.length === risky.length ? asked : open.map(withStake)),
    needsPerson: open.some(({ rule }) => rule.needsPerson === true)
  }
}

export const decide = (
  analysis: Analysis,
  policy: ApprovalPolicy,
  sessionApprovals: SessionApprovals,
  stakes?: Stakes
): Decision =>
  withOwn(
    decideBuiltIn(analysis, policy, sessionApprovals, stakes),
    decideOwn(analysis, policy, sessionApprovals.grants, () =>
      waiver({ ...policy, contained: false }, sessionApprovals)
    )
  )
