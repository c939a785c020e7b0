/** Turns the commands that a person approved into entries for `command_allowlist`. */
import { mask } from "../config/secrets/redact.js"
import type { ShellContext } from "../shell/Fact.js"
import type { ApprovalPolicy } from "./ApprovalPolicy.js"
import { allowlistOf } from "./allowlist.js"
import type { Analysis } from "./analyse.js"
import { analyse } from "./analyse.js"
import { rules } from "./ruleBook.js"

export interface Proposal {
  readonly pattern: string
  /** A `class` is a rule's key. */
  readonly kind: "glob" | "class"
  readonly count: number
  readonly classes: ReadonlyArray<string>
  readonly examples: ReadonlyArray<string>
}

const mostExamples = 3
const longestExample = 100

/** Words that name a group of verbs, some of which do far more than the one that was approved. */
const groups = /^(compose|container|pod|services|rollout|stash|adm|worktree|submodule|run-all)$/

/** The program and its verb, for a simple command that starts with those. */
const globFor = (analysis: Analysis, redacted: string, around: ShellContext): string | undefined => {
  const words = redacted.trim().split(/\s+/)
  const head = words.slice(0, groups.test(words[1] ?? "") ? 3 : 2)
  const isSimple = analysis.calls.length === 1 && analysis.texts.length === 1 && !/[<>&]/.test(redacted)
  if (!isSimple || !head.every((word) => /^\w[\w.:-]*$/.test(word) && !word.includes(mask))) return undefined
  const glob = `${head.join(" ")} *`
  const covers = allowlistOf([glob])
  // `docker compose down *` would also cover `down -v`.
  const reachesFurther = rules
    .flatMap(({ routine, match }) => (routine ? [] : match.filter((example) => example.startsWith(`${head[0]} `))))
    .map((example) => analyse(example, around))
    .some((other) => other.findings.some((finding) => !finding.rule.routine && covers(other)(finding)))
  return !reachesFurther && analysis.findings.every(covers(analysis)) ? glob : undefined
}

/** The most approved come first. A command with any destructive part, or under `sudo`, counts for nothing. */
export const proposalsFrom = (
  commands: ReadonlyArray<string>,
  policy: ApprovalPolicy,
  around: ShellContext,
  redact: (text: string) => string
): Array<Proposal> => {
  const counts = new Map<string, number>()
  for (const command of commands) counts.set(command, (counts.get(command) ?? 0) + 1)
  const proposals = new Map<string, Proposal>()
  for (const [command, count] of counts) {
    const analysis = analyse(command, around)
    const isListed = policy.allowlist(analysis)
    const classes = [...new Set(analysis.findings.filter((finding) => !isListed(finding)).map(({ rule }) => rule.key))]
    const isRoutine =
      analysis.findings.every(({ rule }) => rule.routine) && !analysis.calls.some(({ elevated }) => elevated)
    if (classes.length === 0 || !isRoutine || policy.deny(analysis).length > 0) continue
    const redacted = redact(command)
    const example = redacted.length > longestExample ? `${redacted.slice(0, longestExample - 3)}...` : redacted
    const glob = globFor(analysis, redacted, around)
    for (const pattern of glob === undefined ? classes : [glob]) {
      const earlier = proposals.get(pattern)
      proposals.set(pattern, {
        pattern,
        kind: glob === undefined ? "class" : "glob",
        count: (earlier?.count ?? 0) + count,
        classes: [...new Set([...(earlier?.classes ?? []), ...(glob === undefined ? [pattern] : classes)])].sort(),
        examples: [...new Set([...(earlier?.examples ?? []), example])].slice(0, mostExamples)
      })
    }
  }
  return [...proposals.values()].sort(
    (left, right) => right.count - left.count || (left.pattern < right.pattern ? -1 : 1)
  )
}
