import type { Call, FileUse, Observer, ShellContext, Span } from "../shell/Fact.js"
import type { Cause } from "../shell/targets/readTargets.js"
import { readTargets } from "../shell/targets/readTargets.js"
import type { Target } from "../shell/targets/Target.js"
import { chained } from "../shell/walk/limits.js"
import { walkLine } from "../shell/walk/walkLine.js"
import { isOversize } from "../terminal/Command.js"
import { unmarked } from "../text/marks.js"
import { onlyExplains } from "./onlyExplains.js"
import type { Rule } from "./Rule.js"
import { changes } from "./Rule.js"
import { rules, rulesForCall } from "./ruleBook.js"
import { firstInvisible } from "./rules/unicode.js"

export interface Finding extends Span {
  readonly rule: Rule
  /** Each command that gave rise to it. One of the shell's own making, such as a redirection, has `undefined`. */
  readonly calls: Array<Call | undefined>
  /** What it would destroy, if its rule `destroys`. */
  readonly targets?: ReadonlyArray<Target>
}

export interface Analysis {
  readonly command: string
  readonly home: string
  readonly findings: ReadonlyArray<Finding>
  /** Every command that would run, launchers and what they launch alike. */
  readonly calls: ReadonlyArray<Call>
  /** What the line deletes or overwrites besides. It is given only where a finding has targets. */
  readonly otherTargets?: ReadonlyArray<Target>
  /** The simple commands, pipelines and nested scripts, for patterns that match text. */
  readonly texts: ReadonlyArray<Span & { readonly text: string }>
}

const fileRules = rules.flatMap((rule) => (rule.file === undefined ? [] : { rule, matches: rule.file }))
const readRules = fileRules.filter(({ rule }) => rule.judgesReads === true)
const statementRules = rules.filter(({ statement }) => statement !== undefined)
const hazardRules = new Map(rules.map((rule) => [rule.hazard, rule]))

/** Finds what a command line would do, and the rules that this matches. It is pure, and never throws. */
export const analyse = (command: string, around: ShellContext): Analysis => {
  const findings = new Map<string, Finding>()
  const calls: Array<Call> = []
  const texts: Array<Analysis["texts"][number]> = []

  const changed: Array<FileUse> = []
  const causes = new Map<Finding, Array<Cause>>()

  const note = (rule: Rule | undefined, { start, end }: Span, call: Call | undefined, cause?: Cause): void => {
    if (rule === undefined) return
    const key = `${rule.id} ${start} ${end}`
    let finding = findings.get(key)
    if (finding === undefined) {
      finding = { rule, start, end, calls: [call] }
      findings.set(key, finding)
    } else if (finding.calls.at(-1) !== call) finding.calls.push(call)
    if (rule.destroys === true && causes.get(finding)?.push(cause) === undefined) causes.set(finding, [cause])
  }

  const observer: Observer = {
    call: (call) => {
      calls.push(call)
      for (const rule of rulesForCall(call, around)) note(rule, call, call, call)
    },
    file: (use) => {
      if (use.path === "/dev/null") return
      const isChange = changes(use)
      if (isChange) changed.push(use)
      for (const { rule, matches } of isChange ? fileRules : readRules)
        if (matches(use, around)) note(rule, use, use.call, use)
    },
    statement: (text, call) => {
      for (const rule of statementRules) if (rule.statement?.(text) && !onlyExplains(call)) note(rule, call, call)
    },
    hazard: (hazard, span, call, use) => note(hazardRules.get(hazard), span, call, use),
    text: (text, { start, end }) => texts.push({ text, start, end })
  }

  const whole = { start: 0, end: command.length }
  if (isOversize(command)) observer.hazard("too complex", whole)
  else if (command.includes("\0")) observer.hazard("malformed", whole)
  else {
    const invisible = firstInvisible(command)
    if (invisible !== undefined) observer.hazard("invisible text", invisible)
    walkLine(unmarked(command), around, observer)
  }
  // Each exception looks at the whole line, so a line with very many findings gets none.
  const stands = (finding: Finding): boolean => findings.size > 16 || !finding.rule.unless?.(finding, command, calls)
  const analysis = { command, home: around.home, findings: [...findings.values()].filter(stands), calls, texts }
  if (causes.size === 0) return analysis
  const { targetsOf, others } = readTargets({ command, around, calls, changed }, chained([...causes.values()]))
  const withTargets = (finding: Finding): Finding => {
    const { rule, start, end, calls } = finding
    const own = causes.get(finding)
    return own === undefined ? finding : { rule, start, end, calls, targets: targetsOf(own) }
  }
  return { ...analysis, findings: analysis.findings.map(withTargets), otherTargets: others }
}
