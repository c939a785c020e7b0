/** One argv: who runs, what it touches, what it runs in its turn and what it prints. */

import type { Texts } from "../../text/marks.js"
import { anyOf, blur, isExact, marks, nothing } from "../../text/marks.js"
import { baseName } from "../../text/paths.js"
import { quotePosix } from "../../text/shellWords.js"
import { escapesIn, isDatabaseClient, queriesOf, statementsOf } from "../commands/databases.js"
import { feeders } from "../commands/feeders.js"
import type { FileOperation } from "../commands/files.js"
import { touchesOf } from "../commands/files.js"
import { interpreters } from "../commands/interpreters.js"
import type { Launch, LauncherContext } from "../commands/Launch.js"
import { asScript, fromOperand, together, wordAt } from "../commands/Launch.js"
import { guessedLaunches, launchers } from "../commands/launchers.js"
import { byName, has, parseOptions } from "../commands/options.js"
import { outputOf } from "../commands/output.js"
import { remoteLaunchers } from "../commands/remote.js"
import { programOf, syntaxOf } from "../commands/syntax.js"
import type { Call, Word } from "../Fact.js"
import { absolute } from "../places.js"
import { builtinFor } from "./builtins.js"
import { chained } from "./Choices.js"
import { followEnvironment, listEnvironment } from "./environment.js"
import { ownEnvironment } from "./Files.js"
import { callFunction } from "./functions.js"
import { maxCalls, TooComplex } from "./limits.js"
import { actualValues, childShell, directories, functionsNamed, onlyDirectory } from "./lookup.js"
import { runFile, runLaunch } from "./scripts.js"
import { keys } from "./Variables.js"
import type { Context } from "./Walk.js"
import { deeper } from "./Walk.js"

const launcherFor = byName({ ...launchers, ...remoteLaunchers, ...feeders, ...interpreters })

const onlyInBash = /^(declare|typeset|printf|let|mapfile|readarray|source|pushd|popd|builtin)$/

const one = (texts: Texts): string => (texts.length === 1 ? (texts[0] ?? "") : blur(texts))

const callOf = (name: Word, words: ReadonlyArray<Word>, context: Context): Call => {
  const args = words.map(({ text }) => text)
  const program = programOf(name.text)
  const { elevated, remote, displaced, feeder, wrapper } = context
  return {
    name: name.text,
    program,
    words,
    args,
    options: parseOptions(args, syntaxOf(program, args)),
    cwd: onlyDirectory(context) ?? blur(directories(context)),
    stdin: one(context.stdin),
    start: name.start,
    end: Math.max(name.end, words.at(-1)?.end ?? 0),
    elevated,
    remote,
    displaced,
    feeder,
    wrapper
  }
}

const knowledgeOf = (call: Call, context: Context): LauncherContext => ({
  variable: (name) => one(actualValues(name, context).map(([text = ""]) => text)),
  read: (path) => context.walk.files.read(context.walk.files.resolve(path, call.cwd))[0] ?? marks.anyText
})

const launchesOf = (call: Call, context: Context): ReadonlyArray<Launch> => {
  const launches = launcherFor(call.program)?.(call, knowledgeOf(call, context)) ?? guessedLaunches(call)
  if (!isDatabaseClient(call)) return launches
  const queries = queriesOf(call, knowledgeOf(call, context))
  for (const statement of queries.flatMap(statementsOf)) context.walk.observer.statement(statement, call)
  return [...launches, ...queries.flatMap(escapesIn).map((code) => asScript(wordAt(code, call)))]
}

const noteContent = (
  { content, append }: FileOperation,
  path: string,
  printed: Texts,
  call: Call,
  { walk: { files } }: Context
): void => {
  if (content === "output") files.write(path, printed, append)
  else if (content !== undefined && "copyOf" in content)
    files.write(path, files.read(files.resolve(content.copyOf, call.cwd)))
  else if (content !== undefined) files.link(path, absolute(content.linkTo, `${path}/..`))
}

/** Tells of the files that a call touches, and gives what it prints. */
const touchFiles = (call: Call, context: Context): Texts => {
  const touches = touchesOf(call)
  const mayShowEnvironment =
    context.walk.listing.isMade || call.stdin.includes(marks.environment) || call.args.includes(ownEnvironment)
  const isRead = context.isTaken || mayShowEnvironment
  return touches.length === 0 && !isRead ? nothing : noteTouches(touches, isRead, call, context)
}

/** `isRead` says whether anything reads what the call prints. */
const noteTouches = (touches: ReadonlyArray<FileOperation>, isRead: boolean, call: Call, context: Context): Texts => {
  const { files, observer, surroundings } = context.walk
  const { start, end } = call
  const paths = touches.map(({ action, path, content }) => {
    const isOfTheName =
      action === "delete" ||
      action === "deleteTree" ||
      action === "move" ||
      (typeof content === "object" && "linkTo" in content)
    // The shell leaves the tilde in `@~/file`, and some programs expand it themselves.
    return files.resolve(
      action === "upload" ? path.replace(/^~(?=\/)/, () => surroundings.home) : path,
      call.cwd,
      !isOfTheName
    )
  })
  const isWanted = isRead || touches.some(({ content }) => content === "output")
  const contents: Array<string> = []
  touches.forEach(({ action }, at) => {
    if (isWanted && (action === "read" || action === "copy")) contents.push(one(files.read(paths[at] ?? "")))
  })
  const printed = isWanted ? outputOf(call, { around: surroundings, contents }) : nothing
  touches.forEach((touch, at) => {
    const path = paths[at] ?? ""
    context.walk.spend(1 + (path.length >> 5))
    observer.file({ action: touch.action, path, given: touch.path, cwd: call.cwd, call, inCode: false, start, end })
    noteContent(touch, path, printed, call, context)
  })
  return printed
}

/** `printed` is what the launcher itself prints. */
const runLaunches = (launches: ReadonlyArray<Launch>, printed: Texts, call: Call, context: Context): Texts => {
  const { words } = call
  const first = launches.find((launch) => "argv" in launch)?.argv[0]
  const own = first === undefined ? [] : words.slice(0, Math.max(words.indexOf(first), 0))
  // Unknown text without quotes among a launcher's own words could hold the command.
  if (own.some(({ splits }) => splits) && call.program !== "find" && launches[0]?.elsewhere === undefined)
    context.walk.observer.hazard("unknown command", call, call)
  const outputs = launches.map((launch) => runLaunch(launch, call, context))
  const only = launches[0]
  const isPlain = launches.length === 1 && only?.feeder === undefined && only?.elsewhere === undefined
  const passesOn = isPlain && (first !== undefined || /^(ba|da|z)?sh$/.test(call.program))
  return passesOn ? (outputs[0] ?? nothing) : followEnvironment(call, context, [blur(chained([printed, ...outputs]))])
}

const runProgram = (name: Word, words: ReadonlyArray<Word>, context: Context, inShell: boolean): Texts => {
  const { walk } = context
  const call = callOf(name, words, context)
  walk.spend(1 + (words.length >> 1) + ((call.stdin.length + call.cwd.length) >> 8))
  // Each call keeps its directory too, so one longer than real ones counts for more.
  walk.calls += 1 + (call.cwd.length >> 8)
  if (walk.calls > maxCalls) throw new TooComplex()
  walk.observer.call(call)
  // `tests/*.sh` can only be scripts on disk.
  const isKnown =
    isExact(name.text) || isExact(baseName(name.text)) || /\/[\w\ufdd7-]*\.(sh|bash|py|js|rb|pl)$/.test(name.text)
  if (!isKnown || name.splits) {
    const hazard = name.text.includes(marks.downloaded) ? "substituted download" : "unknown command"
    walk.observer.hazard(hazard, call, call)
    return [blur([call.stdin, name.text, ...call.args])]
  }
  if (call.program === "command" || call.program === "builtin") {
    const rest = has(call.options, "-v -V") ? [] : fromOperand(call, 0)
    if (rest.length > 0) return walk.run(rest, deeper(context, { wrapper: call }), "builtins")
  }
  const point = context.shell.variables.now
  // A launcher that is not known to skip the shell may hand its words to one.
  const builtin = inShell || name.text === "eval" ? builtinFor(name.text)?.(call, context) : undefined
  if (context.shell.mayBePlain && onlyInBash.test(name.text)) context.shell.variables.mayStopSince(point)
  if (builtin !== undefined) return listEnvironment(call, context) ?? builtin
  if (name.text.includes("/")) runFile(name, call, deeper(context, { shell: childShell(context.shell, false) }))
  const printed = touchFiles(call, context)
  const launches = launchesOf(call, context)
  if (launches.length === 0) return listEnvironment(call, context) ?? followEnvironment(call, context, printed)
  return runLaunches(launches, printed, call, context)
}

/** The name may be an alias or a function, as well as a program. */
const runDefined = (name: Word, words: ReadonlyArray<Word>, context: Context): Texts => {
  const rest = words.slice(1)
  const asProgram = (): Texts => runProgram(name, rest, context, true)
  const { variables } = context.shell
  const aliases = context.walk.hasAliases ? variables.find(keys.alias(name.text)) : undefined
  if (aliases === undefined) return callFunction(words, context, asProgram)
  const printed = aliases.flat().flatMap((text) => {
    const point = variables.now
    variables.set(keys.alias(name.text), [[]])
    const code = [text, ...rest.map((word) => quotePosix(word.text))].join(" ")
    const own = context.walk.script({ ...together(words), text: code }, deeper(context), "other shell")
    variables.mayStopSince(point)
    return own
  })
  return anyOf([...callFunction(words, context, asProgram), ...printed])
}

export const run = (words: ReadonlyArray<Word>, context: Context, inShell: boolean | "builtins"): Texts => {
  const name = words[0]
  if (name === undefined) return nothing
  return inShell === true && (context.walk.hasAliases || functionsNamed(name.text, context) !== undefined)
    ? runDefined(name, words, context)
    : runProgram(name, words.slice(1), context, inShell !== false)
}
