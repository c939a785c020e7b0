/** The analysis and the decision for use outside a profile. They are pure, and hide the shapes that may change. */

import * as Either from "effect/Either"
import type { ApprovalPolicy } from "../approvals/ApprovalPolicy.js"
import { approvalPolicy } from "../approvals/ApprovalPolicy.js"
import type { Analysis as FullAnalysis } from "../approvals/analyse.js"
import { analyse as analyseIn } from "../approvals/analyse.js"
import type { Concern } from "../approvals/decide.js"
import { concernOf, decide as decideOn } from "../approvals/decide.js"
import type { Verdict } from "../approvals/Verdict.js"
import { defaultProfile } from "../host/Profile.js"
import type { PolicyUnavailable } from "../terminal/PolicyUnavailable.js"
import { unavailable } from "../terminal/PolicyUnavailable.js"
import type { Texts } from "./fromTexts.js"
import { imaginedEnvironment, imaginedHost, inputFrom, managedFrom } from "./fromTexts.js"
import { noApprovals } from "./judge.js"

const inner: unique symbol = Symbol("hermes")

export interface Analysis {
  readonly command: string
  /** Every rule that matches, whatever a policy makes of it. */
  readonly findings: ReadonlyArray<Concern>
  /** @internal */
  readonly [inner]: FullAnalysis
}

export interface Policy {
  readonly mode: ApprovalPolicy["mode"]
  /** @internal */
  readonly [inner]: ApprovalPolicy
}

export interface Decision {
  readonly verdict: Verdict
  /** Every match, the strictest first. */
  readonly findings: ReadonlyArray<Concern>
}

export interface Shell {
  /** Default: `/home/user/project`. */
  readonly cwd?: string | undefined
  /** All of the shell's variables. Default: only `HOME`, `PATH` and `USER`. */
  readonly variables?: Readonly<Record<string, string>> | undefined
}

/** What a command would do in that shell. It never runs it, and never throws. */
export const analyse = (
  command: string,
  { cwd = imaginedHost.cwd, variables = imaginedEnvironment }: Shell = {}
): Analysis => {
  const home = variables.HOME || imaginedHost.home
  const analysis = analyseIn(command, {
    cwd,
    home,
    variables: new Map(Object.entries(variables)),
    complete: true,
    hasInput: false,
    policyDirectories: { root: variables.HERMES_HOME || `${home}/.hermes`, managed: "/etc/hermes" },
    own: { pids: [], commandLines: ["hermes gateway run", "node"] }
  })
  return { command, findings: analysis.findings.map(concernOf), [inner]: analysis }
}

/** The policy that a profile with these files has, under a managed directory with those. */
export const policyOf = ({
  managed,
  ...texts
}: Texts & { readonly managed?: Texts | undefined } = {}): Either.Either<Policy, PolicyUnavailable> => {
  const input = inputFrom(defaultProfile, texts, managedFrom(managed))
  const [problem] = input.resolution.problems
  if (problem !== undefined) return Either.left(unavailable(defaultProfile, problem))
  const policy = approvalPolicy(input)
  return Either.right({ mode: policy.mode, [inner]: policy })
}

/** The verdict before any model or person is asked. With no policy, it is that of an empty profile. */
export const decide = (
  analysis: Analysis,
  policy: Policy = Either.getOrThrow(policyOf()),
  { yolo = false }: { readonly yolo?: boolean } = {}
): Decision => {
  const { verdict, concerns } = decideOn(analysis[inner], policy[inner], { ...noApprovals, yolo })
  return { verdict, findings: concerns }
}
