import type { RuleSource } from "../config/RuleSource.js"
import { describeSource } from "../config/RuleSource.js"
import { CommandRefused } from "../terminal/errors.js"
import type { ApprovalPolicy } from "./ApprovalPolicy.js"
import { fallbackModes } from "./ApprovalPolicy.js"
import type { Decision } from "./decide.js"
import type { Decider } from "./Verdict.js"

const final = "Do not retry it or rephrase it."

const advice: Readonly<Partial<Record<Decider, string>>> = {
  floor: `No approval or mode lifts this. ${final}`,
  guard: `No approval or mode lifts this inside a supervised gateway. ${final}`,
  deny: final,
  model: `The approval model refused it. ${final}`,
  human: `The user refused it. ${final}`,
  timeout:
    "Nobody answered in time, which is not a no. Do not retry it by yourself: wait for the user to ask for it again.",
  nobody: "It needs approval, and there is nobody to ask."
}

const mostReasons = 3

/** The setting behind a refusal. A built-in rule, a model or a person has none. */
export const sourceOfRefusal = ({ open }: Decision, by: Decider, policy: ApprovalPolicy): RuleSource | undefined => {
  const fallbackMode = fallbackModes.find((name) => name === by)
  return fallbackMode === undefined ? (by === "deny" ? open[0]?.source : undefined) : policy.sourceOf(fallbackMode)
}

const nobodyToAsk = (by: Decider, source: RuleSource | undefined): string =>
  `It needs approval, there is nobody to ask, and approvals.${by} is deny${source ? ` (${describeSource(source)})` : ""}. Ask the user to run it from a terminal.`

/** What the agent, or the person at the keyboard, is told: why, and what to do next. */
export const refusalFor = ({ open }: Decision, by: Decider, source?: RuleSource): CommandRefused => {
  const distinct = [...new Map(open.map((concern) => [`${concern.rule} ${concern.key}`, concern])).values()]
  const reasons = distinct
    .slice(0, mostReasons)
    .map(({ rule, key, reason }) => (rule === "deny" ? reason : `${key}: ${reason}`))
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
