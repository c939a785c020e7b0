/** Turns the decisions that every surface shares into what a hook says and records. */

import type { ApprovalPolicy } from "../approvals/ApprovalPolicy.js"
import { approvalPolicy } from "../approvals/ApprovalPolicy.js"
import type { Decision, SessionApprovals } from "../approvals/decide.js"
import { refusalFor } from "../approvals/refusal.js"
import type { Decider, Verdict } from "../approvals/Verdict.js"
import type { RuleSource } from "../config/RuleSource.js"
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { isInside } from "../text/paths.js"
import type { Agent } from "./Agent.js"
import { terminalTools } from "./Agent.js"

export interface HookVerdict {
  /** What the audit log shows. */
  readonly command: string
  readonly cwd: string
  readonly verdict: Verdict
  readonly by: Decider
  readonly rules: ReadonlyArray<string>
  readonly source?: RuleSource | undefined
  /** Empty when it is allowed. */
  readonly reason: string
}

/** The agent runs its commands itself, on the host, so no sandbox spares them a question. */
export const hostApprovals = (input: PolicyInput): ApprovalPolicy => {
  const settings = { ...input.resolution.settings, "terminal.backend": "local" }
  return approvalPolicy({ ...input, resolution: { ...input.resolution, settings } })
}

/** A hook remembers no answer, and no setting answers for a person. */
export const sessionApprovals: SessionApprovals = { yolo: false, grants: new Set(), fallbackMode: undefined }

const question = ({ open }: Decision): string =>
  ["hermes asks for approval.", ...new Set(open.map(({ key, reason }) => `${key}: ${reason}`))].slice(0, 4).join(" ")

export const hookVerdictOn = (decision: Decision, canAsk: boolean): Omit<HookVerdict, "command" | "cwd"> => {
  const { verdict, by, concerns } = decision
  const rules = [...new Set(concerns.map(({ rule }) => rule))]
  if (verdict === "allow") return { verdict, by, rules, reason: "" }
  if (verdict === "ask" && canAsk) return { verdict, by: "agent", rules, reason: question(decision) }
  const next = verdict === "ask" ? " Ask the user to do it, or to add it to command_allowlist." : ""
  return {
    verdict,
    by,
    rules,
    source: by === "deny" ? decision.open[0]?.source : undefined,
    reason: refusalFor(decision, by).reason + next
  }
}

export const goesAhead = ({ verdict, by }: HookVerdict): boolean => verdict === "allow" || by === "agent"

/** The first that refuses, else the first that asks, else the first that some rule matched. */
export const strictest = (first: HookVerdict, others: ReadonlyArray<HookVerdict>): HookVerdict => {
  const weight = (ruling: HookVerdict): number =>
    ruling.verdict === "block" ? 3 : ruling.verdict === "ask" ? 2 : Math.min(1, ruling.rules.length)
  return others.reduce((most, ruling) => (weight(ruling) > weight(most) ? ruling : most), first)
}

export const shellDeniedLead = "BLOCKED. Shell commands do not run on the host"

/** Why the agent's own shell is closed, if it is. `places` are where the agent works. */
export const whyShellIsDenied = (
  agent: Agent,
  resolution: Resolution,
  places: ReadonlyArray<string>,
  sandboxed: ReadonlyArray<string>
): string | undefined => {
  const backend = resolution.settings["terminal.backend"]
  const use = `Use the hermes MCP server's tool \`${terminalTools[agent]}\` instead.`
  if (backend !== "local" && isPinned(resolution, "terminal.backend"))
    return `${shellDeniedLead}: your administrator pins the ${backend} backend. ${use} If you lack it, ask the user to run \`hermes guard install ${agent} --sandbox\`.`
  const project = sandboxed.find((directory) => places.some((place) => isInside(place, directory)))
  return project === undefined ? undefined : `${shellDeniedLead} in ${project}. ${use}`
}
