/** Turns the decisions that every surface shares into what a hook says and records. */

import type { ApprovalOutcome } from "../approvals/Approval.js"
import type { Decision } from "../approvals/decide.js"
import { isManaged } from "../approvals/decideOwn.js"
import { describeConcern, refusalFor } from "../approvals/refusal.js"
import type { Verdict } from "../approvals/Verdict.js"
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import { runsOnHost } from "../sandbox/kinds.js"
import { isInside } from "../text/paths.js"
import type { Agent } from "./Agent.js"
import { guardedAgents } from "./kinds.js"

export interface HookVerdict {
  readonly verdict: Verdict
  /** Empty when it is allowed. */
  readonly reason: string
  /** For a question: it goes to the agent's own prompt, or to nobody. */
  readonly answer?: ApprovalOutcome
}

const question = ({ open }: Decision): string =>
  ["hermes asks for approval.", ...new Set(open.map(describeConcern))].slice(0, 4).join(" ")

export const hookVerdictOn = (decision: Decision, canAsk: boolean): HookVerdict => {
  const { verdict } = decision
  if (verdict === "allow") return { verdict, reason: "" }
  if (verdict === "ask" && canAsk)
    return { verdict, reason: question(decision), answer: { allowed: true, by: "agent" } }
  const { reason } = refusalFor(decision)
  if (verdict === "block") return { verdict, reason: reason.startsWith("BLOCKED") ? reason : `BLOCKED. ${reason}` }
  const advice = `Ask the user to do it${decision.open.some(isManaged) ? "" : ", or to add it to command_allowlist"}.`
  return { verdict: "block", reason: `${reason} ${advice}`, answer: { allowed: false, by: "nobody" } }
}

/** The first that refuses, else the first that asks, else the first that some rule matched. */
export const strictest = <D extends Decision>(first: D, others: ReadonlyArray<D>): D => {
  const weight = ({ verdict, concerns }: D): number =>
    verdict === "block" ? 3 : verdict === "ask" ? 2 : Math.min(1, concerns.length)
  return others.reduce((most, each) => (weight(each) > weight(most) ? each : most), first)
}

export const shellDeniedLead = "BLOCKED. Shell commands do not run on the host"

/** Why the agent's own shell is closed, if it is. `places` are where the agent works. */
export const whyShellIsDenied = (
  agent: Agent,
  resolution: Resolution,
  places: ReadonlyArray<string>,
  sandboxed: ReadonlyArray<string>
): string | undefined => {
  const { server } = guardedAgents[agent]
  if (server === undefined) return undefined
  const backend = resolution.settings["terminal.backend"]
  const use = `Use the hermes MCP server's tool \`${server.terminalTool}\` instead.`
  if (!runsOnHost(backend) && isPinned(resolution, "terminal.backend"))
    return `${shellDeniedLead}: your administrator pins the ${backend} backend. ${use} If you lack it, ask the user to run \`hermes guard install ${agent} --sandbox\`.`
  const project = sandboxed.find((directory) => places.some((place) => isInside(place, directory)))
  return project === undefined ? undefined : `${shellDeniedLead} in ${project}. ${use}`
}
