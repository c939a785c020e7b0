/** Which rules of one's own the calls of a command match. What is only known once it runs could match, so it does. */
import { following } from "../shell/commands/Launch.js"
import { has, parseOptions } from "../shell/commands/options.js"
import { programOf, syntaxOf } from "../shell/commands/syntax.js"
import type { Call, Span, Word } from "../shell/Fact.js"
import { absolute } from "../shell/places.js"
import type { Matcher } from "../text/glob.js"
import { globMatcher } from "../text/glob.js"
import { asGlob, isExact, marks, unmarked } from "../text/marks.js"
import { baseName } from "../text/paths.js"
import type { Analysis } from "./analyse.js"
import type { OwnRule, Projects, RulesFile } from "./OwnRule.js"
import { noProjects, rulesInFile } from "./OwnRule.js"
import { onlyExplains } from "./onlyExplains.js"

export interface OwnMatch extends Span {
  readonly rule: OwnRule
  readonly calls: Array<Call>
  /** Otherwise it matches only because a subcommand or the directory is not known. */
  readonly isSure: boolean
}

const [no, maybe, yes] = [0, 1, 2] as const

const isSameWord = (given: string, wanted: string): boolean =>
  given.toLowerCase() === wanted || (/\.\w+$/.test(wanted) && baseName(given).toLowerCase() === baseName(wanted))

/** Whether a word that is partly unknown, or a glob, could turn out as `wanted`. */
const mayBecome = (given: string, wanted: string): boolean =>
  !isExact(given) &&
  globMatcher(given.replace(/[\ufdd0-\ufdd6\ufdda\ufddb\ufffe\uffff]/g, marks.star), { ignoreCase: true })(wanted)

/** Each operand of these is a task to run, or a variable for them all. */
const runsEveryOperand = /^(g?make|just|task|rake|gradlew?|mvnw?|ant|sbt|ninja|mage|inv(oke)?|gulp|grunt)$/

/** A word after a flag may be that flag's value, and `+nightly` picks a toolchain, so either may be passed over. */
const startsWith = (call: Call, wanted: ReadonlyArray<string>): number => {
  const {
    options: { operands, places },
    args,
    words,
    program
  } = call
  let reached: Array<number> = [yes, ...wanted.map(() => no)]
  for (const [at, operand] of operands.entries()) {
    const place = places[at] ?? 0
    const isValue = places[at - 1] !== place - 1 && /^--?[^-=][^=]*$/.test(args[place - 1] ?? "")
    const mayBePassed = isValue || operand.startsWith("+") || runsEveryOperand.test(program)
    reached = reached.map((level, count, before) => {
      const word = wanted[count - 1] ?? ""
      const fit = isSameWord(operand, word) ? yes : !isValue && count > 0 && mayBecome(operand, word) ? maybe : no
      const splits = words[place]?.splits === true && !isValue && before.slice(0, count + 1).some((each) => each > no)
      const kept = mayBePassed || count === wanted.length ? level : no
      return Math.max(kept, Math.min(before[count - 1] ?? no, fit), splits ? maybe : no)
    })
    if (reached.at(-1) === yes || reached.every((level) => level === no)) break
  }
  return reached.at(-1) ?? no
}

const withoutDashes = (flag: string): string => (flag.length > 2 ? flag.replace(/^--?/, "--") : flag)

/** Also in a cluster such as `-fu`, cut short, with one dash for two, or after the program's own flags have ended. */
const hasFlag = ({ options, args }: Call, flag: string): boolean => {
  const [wanted = "", wantedValue] = flag.split(/=(.*)/s)
  const given = [
    ...options.flags.map(([name, value, , to]) => ({ name, value, to })),
    ...[...new Set(options.flags.map(([, , from]) => from)), ...options.places].map((to) => {
      const [name = "", value] = (args[to] ?? "").split(/=(.*)/s)
      return { name, value, to }
    })
  ]
  return given.some(({ name, value, to }) => {
    const isCutShort = /^--.{2}/.test(name) && wanted.startsWith(name) && wanted[name.length] !== "-"
    if (!name.startsWith("-") || (withoutDashes(name) !== withoutDashes(wanted) && !isCutShort)) return false
    const text = value ?? args[to + 1] ?? ""
    return wantedValue === undefined ? value !== "false" : text === wantedValue || mayBecome(text, wantedValue)
  })
}

const directoryFlags = /^(-C|--?chdir|--(cwd|dir|directory|prefix|project-directory|(terragrunt-)?working-dir))$/

/** Where it starts, and where a flag such as `git -C` or `terraform -chdir` sends it. */
export const directoriesOf = (call: Call): Array<string> => {
  const directories = [call.cwd]
  if (call.options.flags.length > 0)
    for (const { text } of following(call, directoryFlags).slice(0, 8))
      directories.push(absolute(text, directories.at(-1) ?? call.cwd))
  return directories
}

const foldersOf = (path: string): Array<string> => path.split("/").filter((name) => name !== "" && name !== ".")

type Step = Matcher | "any folders"

const stepsOf = ({ in: glob = "", root, home }: OwnRule): Array<Step> => {
  const [start, rest] = /^~(\/|$)/.test(glob)
    ? [home, glob.slice(1)]
    : [glob.startsWith("/") || glob.startsWith("**") ? "" : root, glob]
  const step = (name: string): Matcher => globMatcher(name, { ignoreCase: true })
  return [
    ...(start === undefined ? ["any folders" as const] : foldersOf(unmarked(start)).map(step)),
    ...foldersOf(unmarked(rest)).map((name) => (name === "**" ? "any folders" : step(asGlob(name))))
  ]
}

/** Whether the steps lead to the directory, or to a folder above it. */
const liesIn = (directory: string, steps: ReadonlyArray<Step>): number => {
  const withSkips = (counts: Set<number>): Set<number> => {
    for (const count of counts) if (steps[count] === "any folders") counts.add(count + 1)
    return counts
  }
  let taken = withSkips(new Set([0]))
  for (const name of foldersOf(directory)) {
    if (taken.has(steps.length) || taken.size === 0) break
    if (!isExact(name) && name !== marks.ownTemp) return maybe
    const next = [...taken].flatMap((count) => {
      const step = steps[count]
      return step === "any folders" ? count : step?.(name) ? count + 1 : []
    })
    taken = withSkips(new Set(next))
  }
  return taken.has(steps.length) ? yes : no
}

const interpreters = /^((ba|da|z|k)?sh|source|\.|python|pypy|node|nodejs|tsx|ts-node|ruby|perl|php)$/

/** `bash deploy.sh prod` is also a call of `deploy.sh`. */
const scriptOf = (call: Call): Array<Call> => {
  const [place] = call.options.places
  if (place === undefined || !interpreters.test(call.program) || has(call.options, "-c -m -n")) return []
  const [name = "", ...args] = call.args.slice(place)
  return [
    { ...call, name, program: programOf(name), args, words: call.words.slice(place + 1), options: parseOptions(args) }
  ]
}

const packageManagers = /^(npm|pnpm|yarn|bun)$/

/** `npm run-script a` is also `npm run a`, and `yarn a` and `yarn run a` are each other. */
const spellingsOf = (call: Call): Array<Call> => {
  const [place] = call.options.places
  if (place === undefined || !packageManagers.test(call.program)) return []
  const word = call.words[place] as Word
  const isRun = /^(run(-script)?|rum|urn)$/.test(word.text)
  const run = { ...word, text: "run" }
  const forms = call.program === "npm" ? (isRun ? [[run]] : []) : isRun ? [[run], []] : [[run, word]]
  return forms.map((form) => {
    const words = call.words.toSpliced(place, 1, ...form)
    const args = words.map(({ text }) => text)
    return { ...call, words, args, options: parseOptions(args, syntaxOf(call.program, args)) }
  })
}

/** A rule on `python manage.py flush` is one on `manage.py flush`, however that is started. */
const wordsOf = ({ command }: OwnRule): Array<string> => {
  const words = command.toLowerCase().split(" ")
  return interpreters.test(programOf(words[0] ?? "")) && /[./]/.test(words[1] ?? "") ? words.slice(1) : words
}

interface Entry {
  readonly rule: OwnRule
  readonly subcommands: ReadonlyArray<string>
  steps?: ReadonlyArray<Step>
}

type Index = ReadonlyMap<string, ReadonlyArray<Entry>>

const indexOf = (rules: ReadonlyArray<OwnRule>): Index => {
  const index = new Map<string, Array<Entry>>()
  for (const rule of rules) {
    const [name = "", ...subcommands] = wordsOf(rule)
    const entries = index.get(programOf(name)) ?? []
    entries.push({ rule, subcommands })
    index.set(programOf(name), entries)
  }
  return index
}

const levelOf = (entry: Entry, call: Call, { aliases }: Projects): number => {
  const { flags = [], in: glob } = entry.rule
  const named = startsWith(call, entry.subcommands)
  if (named === no || (flags.length > 0 && !flags.some((flag) => hasFlag(call, flag)))) return no
  if (onlyExplains(call) && !flags.some((flag) => /help|dry-?run|simulate|what-if|version/.test(flag))) return no
  if (glob === undefined) return named
  entry.steps ??= stepsOf(entry.rule)
  const { steps } = entry
  const directories = directoriesOf(call).flatMap((directory) => [directory, ...(aliases.get(directory) ?? [])])
  return Math.min(named, Math.max(...directories.map((directory) => liesIn(directory, steps))))
}

const matchesIn = (index: Index, { calls }: Analysis, projects: Projects): Array<OwnMatch> => {
  const matches = new Map<string, OwnMatch>()
  for (const call of index.size === 0 ? [] : calls)
    for (const as of [call, ...scriptOf(call), ...spellingsOf(call)])
      for (const entry of index.get(as.program) ?? []) {
        const level = levelOf(entry, as, projects)
        if (level === no) continue
        const { start, end } = call
        const key = `${entry.rule.key} ${entry.rule.source.file} ${start} ${end}`
        const known = matches.get(key)
        const all = known?.calls ?? []
        if (all.at(-1) !== call) all.push(call)
        matches.set(key, { rule: entry.rule, start, end, calls: all, isSure: level === yes || known?.isSure === true })
      }
  return [...matches.values()]
}

const indexes = new WeakMap<RulesFile | ReadonlyArray<OwnRule>, Index>()

const remembered = (key: RulesFile | ReadonlyArray<OwnRule>, rules: () => ReadonlyArray<OwnRule>): Index => {
  const index = indexes.get(key) ?? indexOf(rules())
  indexes.set(key, index)
  return index
}

export const matchOwnRules = (
  rules: ReadonlyArray<OwnRule>,
  analysis: Analysis,
  projects: Projects = noProjects
): Array<OwnMatch> =>
  rules.length === 0 && projects.files.length === 0
    ? []
    : [
        remembered(rules, () => rules),
        ...projects.files.map((file) => remembered(file, () => rulesInFile(file, projects.home)))
      ].flatMap((index) => matchesIn(index, analysis, projects))
