/** The one decision. Every surface asks it about every action, before any model or person is asked. */

import type { ApprovalPolicy } from "../approvals/ApprovalPolicy.js"
import { approvalPolicy } from "../approvals/ApprovalPolicy.js"
import type { Analysis, Finding } from "../approvals/analyse.js"
import { analyse } from "../approvals/analyse.js"
import type { Concern, Decision, SessionApprovals, Stakes } from "../approvals/decide.js"
import { decide } from "../approvals/decide.js"
import type { CheckpointPolicy } from "../checkpoints/CheckpointPolicy.js"
import { checkpointPolicy } from "../checkpoints/CheckpointPolicy.js"
import { describeDenial } from "../files/errors.js"
import type { FilePolicy } from "../files/FilePolicy.js"
import { filePolicy } from "../files/FilePolicy.js"
import { judgeUse } from "../files/judgePath.js"
import { fileRules, sparedInContainers } from "../files/questions.js"
import type { DestinationRules } from "../network/Destination.js"
import type { ShellContext } from "../shell/Fact.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import type { WebPolicy } from "../web/WebPolicy.js"
import type { Action, CommandAction, Place } from "./Action.js"

/** What `judge` needs of a profile's policy. It needs no backend that works. */
export interface Rules {
  readonly backend: string
  readonly approvals: ApprovalPolicy
  readonly files: FilePolicy
  readonly checkpoints: CheckpointPolicy
  /** It comes from files of its own, which are read only for a connection. Without it none is allowed. */
  readonly web?: WebPolicy | undefined
  /** The same for a sandbox's connections. */
  readonly destinations?: DestinationRules | undefined
}

export const rulesOf = (input: PolicyInput): Rules => ({
  backend: input.resolution.settings["terminal.backend"],
  approvals: approvalPolicy(input),
  files: filePolicy(input),
  checkpoints: checkpointPolicy(input)
})

export interface Subject {
  readonly command: string
  readonly backend: string
  /** `null` for a connection. */
  readonly cwd: string | null
}

export interface Judgement extends Decision, Subject {
  /** For a command: what it would do. */
  readonly analysis?: Analysis
  /** For one that destroys files: the judgement once it is known what would be lost. */
  readonly reconsider?: (stakes: Stakes) => Judgement
  /** The id of the checkpoint that was saved for it. */
  readonly checkpoint?: string
}

/** A session that has approved nothing, and in which no setting answers for a person. */
export const noApprovals: SessionApprovals = { yolo: false, grants: new Set(), fallbackMode: undefined }

/** A refusal that comes from no approval rule, and which no approval lifts. */
export const blocked = (
  subject: Subject,
  by: "paths" | "web" | "network" | "sandbox",
  { rule, reason, source }: Pick<Concern, "rule" | "reason"> & { readonly source?: Concern["source"] | undefined }
): Judgement => {
  const open = [{ rule, key: rule, reason, safer: undefined, start: 0, end: 0, ...(source && { source }) }]
  return { ...subject, verdict: "block", by, concerns: open, open, needsPerson: false }
}

export const shellContextOf = (
  { approvals }: Rules,
  { on, state, gatewayPids = [], hidesDirectory = false }: Place,
  { hasInput = false, directory }: Omit<CommandAction, "kind" | "command"> = {}
): ShellContext => {
  const around = approvals.surroundings(state, { hasInput, gatewayPids, directory, isOnHost: on !== "sandbox" })
  if (on !== "agent") return around
  // The agent's shell has read start-up files, may have variables that we lack, and shows its output unmasked.
  const protection = around.protection && { ...around.protection, masksOutput: false }
  return { ...around, complete: false, distrustsVariables: true, hidesDirectory, ...(protection && { protection }) }
}

export const judge = (action: Action, rules: Rules, place: Place, session: SessionApprovals): Judgement => {
  const { command } = action
  const isInSandbox = place.on === "sandbox"
  const backend = isInSandbox ? rules.backend : "local"
  /** A container spares a question only about what is inside it. */
  const decideOn = (analysis: Analysis, isInside = isInSandbox, stakes?: Stakes): Decision =>
    decide(
      analysis,
      isInside || !rules.approvals.contained ? rules.approvals : { ...rules.approvals, contained: false },
      session,
      stakes
    )
  const finding = (found: Omit<Finding, "calls"> | undefined): Analysis => ({
    command: "",
    home: "/",
    calls: [],
    texts: [],
    findings: found === undefined ? [] : [{ ...found, calls: [undefined] }]
  })

  switch (action.kind) {
    case "command": {
      const around = shellContextOf(rules, place, action)
      const analysis = analyse(command, action.present === undefined ? around : { ...around, present: action.present })
      const reconsider = (stakes?: Stakes): Judgement => {
        // Spelt out, since spreading an object is several times slower.
        const { verdict, by, concerns, open, needsPerson } = decideOn(analysis, isInSandbox, stakes)
        return { verdict, by, concerns, open, needsPerson, command, backend, cwd: around.cwd, analysis }
      }
      return analysis.otherTargets === undefined ? reconsider() : { ...reconsider(), reconsider }
    }
    case "job input": {
      const around = shellContextOf(rules, place)
      return { ...action.weigh(around, (analysis) => decideOn(analysis)), command, backend, cwd: around.cwd }
    }
    case "tool call": {
      const around = shellContextOf(rules, place)
      const named = action.name === undefined ? undefined : { ...analyse(action.name, around), findings: [] }
      return { ...decideOn(named ?? finding(action.flagged)), command, backend, cwd: around.cwd }
    }
    case "file": {
      const { access, found, site } = action.use
      const subject = { command, backend, cwd: place.state?.cwd ?? site.cwd }
      const path = judgeUse(action.use, rules.files)
      if (path.verdict === "block") {
        const reason = describeDenial(access, found.path, path.why, rules.files)
        return blocked(subject, "paths", { rule: `file.${path.why.replace(" ", "-")}`, reason })
      }
      const question = path.verdict === "ask" ? path.why : undefined
      const asked = question && { rule: fileRules[question], start: command.indexOf(" ") + 1, end: command.length }
      return { ...decideOn(finding(asked), isInSandbox && sparedInContainers.includes(question)), ...subject }
    }
    case "destination": {
      const subject = { command, backend, cwd: null }
      const found = rules.destinations?.verdictOf(action.to, session.grants)
      if (found === undefined)
        return blocked(subject, "network", { rule: "network.unknown", reason: "no policy was read." })
      // No mode, container or YOLO spares this question: they are about commands.
      return { ...blocked(subject, "network", found), verdict: found.verdict, needsPerson: true }
    }
    case "connection": {
      const subject = { command, backend, cwd: place.state?.cwd ?? null }
      const refusal = rules.web
        ? rules.web.refusalOf(action.to)
        : { rule: "web.unknown", reason: "no web policy was read." }
      return refusal === undefined ? { ...decideOn(finding(undefined)), ...subject } : blocked(subject, "web", refusal)
    }
  }
}
