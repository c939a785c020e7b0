/** The verdict of one's own rules. It is reached apart from that of the built-in rules, and can only make it stricter. */
import { visible } from "../text/visible.js"
import type { ApprovalPolicy } from "./ApprovalPolicy.js"
import type { Analysis } from "./analyse.js"
import type { Concern, Decision } from "./decide.js"
import type { OwnMatch } from "./matchOwnRules.js"
import { matchOwnRules } from "./matchOwnRules.js"
import type { Decider } from "./Verdict.js"

const concernOf = ({ rule: { id, key, reason, source }, start, end, isSure }: OwnMatch): Concern => ({
  rule: id,
  key,
  reason: visible(reason),
  safer: isSure ? undefined : "Write out the subcommand and the directory. The rule applies while they are unknown.",
  source,
  start,
  end
})

export const isOwn = ({ source }: Concern): boolean => source?.key === "approvals.rules" || source?.layer === "project"

/** Only a person's answer lifts an administrator's rule: no mode, allowlist or fallback does. */
export const isManaged = (concern: Concern): boolean => isOwn(concern) && concern.source?.layer === "managed"

/** What an approval for the session is kept under. */
export const grantFor = (concern: Concern): string => (isOwn(concern) ? concern.key : concern.rule)

/** `waivedBy` is the mode that spares the session its questions. A container is none: `npm publish` reaches past it. */
export const decideOwn = (
  analysis: Analysis,
  policy: ApprovalPolicy,
  grants: ReadonlySet<string>,
  waivedBy: () => Decider | undefined
): Decision | undefined => {
  const matches = matchOwnRules(policy.ownRules, analysis, policy.projects)
  if (matches.length === 0) return undefined
  const blocking = matches.filter(({ rule }) => rule.verdict === "block").map(concernOf)
  const asking = matches.filter(({ rule }) => rule.verdict === "ask")
  const concerns = [...blocking, ...asking.map(concernOf)]
  if (blocking.length > 0) return { verdict: "block", by: "own_rule", concerns, open: blocking, needsPerson: false }

  const mode = waivedBy()
  const isListed = policy.allowlist(analysis)
  const liftedBy = ({ rule: { id, key, reason, owner }, start, end, calls }: OwnMatch): Decider | undefined => {
    const rule = { id, key, reason, match: [], noMatch: [] }
    const byUser = mode ?? (isListed({ rule, start, end, calls }) ? "allowlist" : undefined)
    return (owner === "managed" ? undefined : byUser) ?? (grants.has(key) ? "session" : undefined)
  }
  const lifts = asking.map(liftedBy)
  const open = concerns.filter((_, at) => lifts[at] === undefined)
  return open.length > 0
    ? { verdict: "ask", by: "nobody", concerns, open, needsPerson: true }
    : { verdict: "allow", by: lifts[0] ?? "session", concerns, open, needsPerson: false }
}

const rank = ({ verdict }: Decision): number => ["allow", "ask", "block"].indexOf(verdict)

export const withOwn = (builtIn: Decision, own: Decision | undefined): Decision => {
  if (own === undefined) return builtIn
  const ownLeads = rank(own) > rank(builtIn) || builtIn.concerns.length === 0
  const [first, second] = ownLeads ? [own, builtIn] : [builtIn, own]
  const tied = rank(first) === rank(second) ? [first, second] : [first]
  return {
    ...builtIn,
    verdict: first.verdict,
    by: first.by,
    concerns: [...first.concerns, ...second.concerns],
    open: tied.flatMap(({ open }) => open),
    needsPerson: tied.some(({ needsPerson }) => needsPerson)
  }
}
