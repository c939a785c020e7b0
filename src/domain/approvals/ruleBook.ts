/** Every rule, and which of them a fact matches. */
import { has, mayHave, names } from "../shell/commands/options.js"
import type { Call, ShellContext } from "../shell/Fact.js"
import { onlyExplains } from "./onlyExplains.js"
import type { Pattern, Rule } from "./Rule.js"
import { cloud } from "./rules/cloud.js"
import { code } from "./rules/code.js"
import { containers } from "./rules/containers.js"
import { credentials } from "./rules/credentials.js"
import { deletion } from "./rules/deletion.js"
import { disks } from "./rules/disks.js"
import { downloads } from "./rules/downloads.js"
import { floor } from "./rules/floor.js"
import { gateway } from "./rules/gateway.js"
import { git } from "./rules/git.js"
import { kubernetes } from "./rules/kubernetes.js"
import { permissions } from "./rules/permissions.js"
import { policy } from "./rules/policy.js"
import { processes } from "./rules/processes.js"
import { projectFiles } from "./rules/projectFiles.js"
import { requests } from "./rules/requests.js"
import { services } from "./rules/services.js"
import { shell } from "./rules/shell.js"
import { sql } from "./rules/sql.js"
import { system } from "./rules/system.js"
import { tools } from "./rules/tools.js"
import { unicode } from "./rules/unicode.js"

export const rules: ReadonlyArray<Rule> = [
  floor,
  gateway,
  policy,
  projectFiles,
  deletion,
  disks,
  permissions,
  system,
  credentials,
  requests,
  processes,
  git,
  sql,
  containers,
  kubernetes,
  cloud,
  services,
  downloads,
  code,
  unicode,
  shell,
  tools
].flat()

/** A pattern with every field present, so that all have one shape. */
interface Entry {
  readonly rule: Rule
  readonly source: string | undefined
  readonly anyFlag: string | undefined
  readonly noFlag: string | undefined
  readonly test: Pattern["test"] | undefined
  operands: RegExp | undefined
}

interface Entries {
  readonly all: ReadonlyArray<Entry>
  /** Matches if the operands of any of them do. */
  readonly operands: RegExp | undefined
}

const operandsPattern = (source: string): RegExp => new RegExp(`^(?:${source})(?: |$)`)

const entriesOf = (program: string): Entries => {
  const all: Array<Entry> = []
  for (const rule of rules)
    for (const { programs, operands: source, anyFlag, noFlag, test } of rule.calls ?? [])
      if (programs.includes(program) && names(programs).includes(program))
        all.push({ rule, source, anyFlag, noFlag, test, operands: undefined })
  const sources = all.flatMap(({ source }) => source ?? [])
  return { all, operands: sources.length === 0 ? undefined : operandsPattern(sources.join("|")) }
}

const noEntries: Entries = { all: [], operands: undefined }

const byProgram = new Map<string, Entries>()

/** A command line names a few programs, and a long script may name thousands that no rule knows. */
const mostUnindexed = 32

let named: ReadonlySet<string> | undefined

/** The index is filled on use, since building all of it would slow every start. */
const entriesFor = (program: string): Entries => {
  const known = byProgram.get(program)
  if (known !== undefined) return known
  if (byProgram.size >= mostUnindexed) {
    named ??= new Set(rules.flatMap(({ calls = [] }) => calls.flatMap(({ programs }) => names(programs))))
    if (!named.has(program)) return noEntries
  }
  const entries = entriesOf(program)
  byProgram.set(program, entries)
  return entries
}

/** Where nothing may go wrong, the flag must be all that there is: a BSD tool takes a late one for an operand. */
const isHarmless = (call: Call, { level }: Rule): boolean => {
  if (level !== "floor") return onlyExplains(call)
  const { args, program } = call
  const flag = args[0] === "-h" && /^(mk|newfs)/.test(program) ? "--help" : (args[0] ?? "")
  return args.length === 1 && /^(--(help|version|usage)|-V)$/.test(flag)
}

/** `line` is absent if no entry's operands match. */
const fits = (entry: Entry, call: Call, line: string | undefined, around: ShellContext): boolean => {
  const { source, anyFlag, noFlag, test } = entry
  if (source !== undefined) {
    if (line === undefined) return false
    entry.operands ??= operandsPattern(source)
    if (!entry.operands.test(line)) return false
  }
  return (
    (anyFlag === undefined || mayHave(call.options, anyFlag)) &&
    (noFlag === undefined || !has(call.options, noFlag)) &&
    (test === undefined || test(call, around)) &&
    !isHarmless(call, entry.rule)
  )
}

/** An operand that holds a space is one word, such as a message, and not two verbs. */
const lineOf = (operands: ReadonlyArray<string>): string => {
  let line = ""
  for (let at = 0; at < operands.length && at < 16; at++) {
    const operand = (operands[at] ?? "").slice(0, 128)
    line += (at === 0 ? "" : " ") + (/\s/.test(operand) ? operand.replace(/\s/g, "_") : operand)
  }
  return line
}

const addMatches = (found: Array<Rule>, { all, operands }: Entries, call: Call, around: ShellContext): void => {
  const given = operands === undefined ? undefined : lineOf(call.options.operands)
  const line = given !== undefined && operands?.test(given) ? given : undefined
  for (const entry of all) if (fits(entry, call, line, around)) found.push(entry.rule)
}

export const rulesForCall = (call: Call, around: ShellContext): Array<Rule> => {
  const { program } = call
  const family = program.startsWith("mkfs.") ? "mkfs" : program.startsWith("newfs_") ? "newfs" : program
  const found: Array<Rule> = []
  addMatches(found, entriesFor(family), call, around)
  addMatches(found, entriesFor("*"), call, around)
  if (found.length < 2) return found
  const specific = found.filter(({ lastResort }) => lastResort !== true)
  return specific.length > 0 ? specific : found.slice(0, 1)
}
