import type { RuleSource } from "../config/RuleSource.js"
import { describeSource } from "../config/RuleSource.js"
import { CommandRefused } from "../terminal/errors.js"
import { visible } from "../text/visible.js"
import type { ApprovalOutcome } from "./Approval.js"
import type { Concern, Decision } from "./decide.js"
import { isOwn } from "./decideOwn.js"
import type { Decider } from "./Verdict.js"

const final = "Do not retry it or rephrase it."

const advice: Readonly<Partial<Record<Decider, string>>> = {
  floor: `No approval or mode lifts this. ${final}`,
  guard: `No approval or mode lifts this inside a supervised gateway. ${final}`,
  deny: final,
  own_rule: final,
  model: `The approval model refused it. ${final}`,
  human: `The user refused it. ${final}`,
  timeout:
    "Nobody answered in time, which is not a no. Do not retry it by yourself: wait for the user to ask for it again.",
  nobody: "It needs approval, and there is nobody to ask."
}

const mostReasons = 3

/** The reason of one's own rule is quoted, since a project's may be a stranger's words. */
export const describeConcern = (concern: Concern): string => {
  const { rule, key, reason, source } = concern
  if (source !== undefined && isOwn(concern))
    return `${key} (${visible(describeSource(source))}) says: "${reason.replaceAll('"', "'")}"`
  return rule === "deny" ? reason : `${key}: ${reason}`
}

const nobodyToAsk = (by: Decider, source: RuleSource | undefined): string =>
  `It needs approval, there is nobody to ask, and approvals.${by} is deny${source ? ` (${describeSource(source)})` : ""}. Ask the user to run it from a terminal.`

/** What the agent, or the person at the keyboard, is told: why, and what to do next. */
export const refusalFor = ({ open, by: decider }: Decision, answer?: ApprovalOutcome): CommandRefused => {
  const { by, source } = answer ?? { by: decider }
  if (by === "paths" || by === "web" || by === "sandbox")
    return new CommandRefused({ reason: open[0]?.reason ?? "", by, rules: open.map(({ rule }) => rule) })
  const distinct = [...new Map(open.map((concern) => [`${concern.rule} ${concern.key}`, concern])).values()]
  const reasons = distinct.slice(0, mostReasons).map(describeConcern)
  const safer = distinct[0]?.safer === undefined ? [] : [`Instead: ${distinct[0].safer}`]
  const next =
    distinct[0]?.rule === "floor.malformed" || distinct[0]?.rule === "floor.too-complex"
      ? []
      : [advice[by] ?? nobodyToAsk(by, source)]
  return new CommandRefused({
    reason: ["BLOCKED.", ...reasons, ...next, ...safer].join(" "),
    by,
    rules: [...new Set(distinct.map(({ rule }) => rule))]
  })
}
