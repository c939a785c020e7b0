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

interface Entry {
  readonly rule: Rule
  readonly pattern: Pattern
  operands: RegExp | undefined
}

const allEntries: ReadonlyArray<Entry> = rules.flatMap((rule) =>
  (rule.calls ?? []).map((pattern) => ({ rule, pattern, operands: undefined }))
)

const byProgram = new Map<string, ReadonlyArray<Entry>>()

/** The index is filled on use, since building all of it would slow every start. */
const entriesFor = (program: string): ReadonlyArray<Entry> => {
  const known = byProgram.get(program)
  if (known !== undefined) return known
  const entries = allEntries.filter(
    ({ pattern: { programs } }) => programs.includes(program) && names(programs).includes(program)
  )
  if (byProgram.size >= 4096) byProgram.clear()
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

const fits = (entry: Entry, call: Call, line: string, around: ShellContext): boolean => {
  const { operands, anyFlag, noFlag, test } = entry.pattern
  if (operands !== undefined) {
    entry.operands ??= new RegExp(`^(?:${operands})(?: |$)`)
    if (!entry.operands.test(line)) return false
  }
  return (
    (anyFlag === undefined || mayHave(call.options, anyFlag)) &&
    (noFlag === undefined || !has(call.options, noFlag)) &&
    (test === undefined || test(call, around)) &&
    !isHarmless(call, entry.rule)
  )
}

const forAnyProgram = entriesFor("*")

/** An operand that holds a space is one word, such as a message, and not two verbs. */
const lineOf = (operands: ReadonlyArray<string>): string => {
  let line = ""
  for (let at = 0; at < operands.length && at < 16; at++) {
    const operand = (operands[at] ?? "").slice(0, 128)
    line += (at === 0 ? "" : " ") + (/\s/.test(operand) ? operand.replace(/\s/g, "_") : operand)
  }
  return line
}

export const rulesForCall = (call: Call, around: ShellContext): Array<Rule> => {
  const { program } = call
  const family = program.startsWith("mkfs.") ? "mkfs" : program.startsWith("newfs_") ? "newfs" : program
  const entries = entriesFor(family)
  const line = entries.length === 0 ? "" : lineOf(call.options.operands)
  const found: Array<Rule> = []
  for (const entry of entries) if (fits(entry, call, line, around)) found.push(entry.rule)
  for (const entry of forAnyProgram) if (fits(entry, call, line, around)) found.push(entry.rule)
  if (found.length < 2) return found
  const specific = found.filter(({ lastResort }) => lastResort !== true)
  return specific.length > 0 ? specific : found.slice(0, 1)
}
