import * as Effect from "effect/Effect"
import { failedExamples } from "../../domain/approvals/ownExamples.js"
import type { Check } from "../../domain/config/Check.js"
import { checks } from "../../domain/config/Check.js"
import { describeProblem } from "../../domain/config/files/Problem.js"
import type { Rules } from "../../domain/policy/judge.js"
import { shellContextOf } from "../../domain/policy/judge.js"
import type { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { ownRulesOf } from "../approvals/judgeInProjects.js"

const mostFailures = 20

/** A rule that fails its example does not stop what its author meant it to, so that is broken. */
export const checkOwnRules = (policy: Rules): Effect.Effect<Array<Check>, never, TerminalScope> =>
  Effect.match(ownRulesOf(policy), {
    onFailure: ({ file, line, reason }) =>
      checks("approvals", "broken", [
        `${describeProblem({ file, line, message: reason })} No command runs in this project until it is fixed.`
      ]),
    onSuccess: (rules) => {
      if (rules.length === 0) return []
      const around = shellContextOf(policy, { on: "host" })
      const failures = rules.flatMap((rule) => failedExamples(rule, around)).map(describeProblem)
      const examples = rules.flatMap(({ match = [], no_match = [] }) => [...match, ...no_match]).length
      const more = failures.length > mostFailures ? [`${failures.length - mostFailures} more examples fail.`] : []
      return failures.length > 0
        ? checks("approvals", "broken", [...failures.slice(0, mostFailures), ...more])
        : checks("approvals", "ok", [`Your own rules: ${rules.length}. Examples that pass: ${examples}.`])
    }
  })
