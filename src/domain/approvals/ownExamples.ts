/** Runs the examples of a rule of one's own. */
import type { Problem } from "../config/files/Problem.js"
import type { ShellContext } from "../shell/Fact.js"
import { visible } from "../text/visible.js"
import { analyse } from "./analyse.js"
import { matchOwnRules } from "./matchOwnRules.js"
import type { OwnRule } from "./OwnRule.js"

/** Examples start in the rule's project, or else in a folder that no rule names, so that they pass or fail anywhere. */
export const failedExamples = (rule: OwnRule, around: ShellContext): Array<Problem> => {
  const start = { ...around, cwd: rule.root ?? "/hermes-example", home: rule.home }
  const variables = new Map([["HOME", rule.home]])
  const matches = (command: string): boolean =>
    matchOwnRules([rule], analyse(command, { ...start, variables })).length > 0
  const problem = (what: string, example: string, hint = ""): Problem => ({
    file: rule.source.file ?? rule.source.key,
    line: rule.source.line ?? undefined,
    message: `rule '${rule.id}' ${what} \`${visible(example.slice(0, 200))}\`. Fix the rule or the example.${hint}`
  })
  const hint = rule.in === undefined ? "" : " An example reaches the rule's directory with `cd`."
  return [
    ...(rule.match ?? []).filter((each) => !matches(each)).map((each) => problem("does not match", each, hint)),
    ...(rule.no_match ?? []).filter(matches).map((each) => problem("matches its no_match example", each))
  ]
}
