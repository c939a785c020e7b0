import type { Call, FileUse, Observer, ShellContext, Span } from "../shell/Fact.js"
import type { Cause } from "../shell/targets/readTargets.js"
import { readTargets } from "../shell/targets/readTargets.js"
import type { Target } from "../shell/targets/Target.js"
import { chained } from "../shell/walk/Choices.js"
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

interface Noted {
  readonly finding: Finding
  /** Only a rule that destroys has them. */
  readonly causes: Array<Cause> | undefined
}

/** More than any place in a text that is analysed. */
const spanBase = 2 ** 26

/** Finds what a command line would do, and the rules that this matches. It is pure, and never throws. */
export const analyse = (command: string, around: ShellContext): Analysis => {
  const noted: Array<Noted> = []
  const byRule = new Map<Rule, Map<number, Noted>>()
  const calls: Array<Call> = []
  const texts: Array<Analysis["texts"][number]> = []
  const changed: Array<FileUse> = []

  const note = (rule: Rule | undefined, { start, end }: Span, call: Call | undefined, cause?: Cause): void => {
    if (rule === undefined) return
    const bySpan = byRule.get(rule) ?? new Map<number, Noted>()
    const known = bySpan.get(start * spanBase + end)
    if (known !== undefined) {
      if (known.finding.calls.at(-1) !== call) known.finding.calls.push(call)
      known.causes?.push(cause)
      return
    }
    const first = { finding: { rule, start, end, calls: [call] }, causes: rule.destroys === true ? [cause] : undefined }
    noted.push(first)
    byRule.set(rule, bySpan.set(start * spanBase + end, first))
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
  const standing =
    noted.length > 16 ? noted : noted.filter(({ finding }) => !finding.rule.unless?.(finding, command, calls))
  const { home } = around
  const allCauses = chained(noted.map(({ causes }) => causes ?? []))
  if (allCauses.length === 0) return { command, home, findings: standing.map(({ finding }) => finding), calls, texts }
  const { targetsOf, others } = readTargets({ command, around, calls, changed }, allCauses)
  const findings = standing.map(({ finding, causes }): Finding => {
    const { rule, start, end } = finding
    return causes === undefined ? finding : { rule, start, end, calls: finding.calls, targets: targetsOf(causes) }
  })
  return { command, home, findings, calls, texts, otherTargets: others }
}
