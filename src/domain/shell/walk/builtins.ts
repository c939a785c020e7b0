/** The builtins that change the shell's state, or run text. */

import type { Texts } from "../../text/marks.js"
import { blur, isExact, isUnknown, marks, mayBeCode, nothing } from "../../text/marks.js"
import { together } from "../commands/Launch.js"
import { byName, has, lastValue, parseOptions } from "../commands/options.js"
import { formatted } from "../commands/printing.js"
import type { Call, Word } from "../Fact.js"
import { holdsSecrets } from "../places.js"
import { setDirectory } from "./expand.js"
import { actualValues, assign, checkSubscripts, directories, setAttribute } from "./lookup.js"
import { runFile, runText } from "./scripts.js"
import { assigned } from "./simpleCommand.js"
import type { Values } from "./Variables.js"
import { keys, scalar, union, unset } from "./Variables.js"
import type { Context } from "./Walk.js"
import { deeper, fireTraps } from "./Walk.js"

/** Gives what the builtin prints, or nothing when that is as for any program. */
type Builtin = (call: Call, context: Context) => Texts | undefined

const operandWords = (call: Call): Array<Word> =>
  call.words.slice(parseOptions(call.args, { stop: 0 }).places[0] ?? call.words.length)

/** Sets a variable whose name is itself a word, and so may be unknown or carry a subscript. */
const store = (name: string, values: Values, call: Call, context: Context): void => {
  checkSubscripts(name, call, context)
  const [, plain, subscript] = /^(\w+)(\[.*)?$/s.exec(name) ?? []
  if (plain !== undefined) assign(plain, subscript === undefined ? values : scalar(blur(values.flat())), call, context)
  else if (!isExact(name)) context.shell.lostTrack = true
}

/** It is taken to succeed: the disk cannot be seen. */
const changeDirectory: Builtin = (call, context) => {
  const { variables } = context.shell
  const target = call.args.find((arg) => !/^-[-LPen@]+$/.test(arg))
  const valuesOf = (name: string): Texts => actualValues(name, context).map(([text = call.cwd]) => text)
  const isRotation = call.program !== "cd" && (target === undefined || /^[+-]\d/.test(target))
  const stack = variables.get(keys.directories)
  const isPop = call.program === "popd" && target === undefined
  const targets = isRotation
    ? stack.flatMap((list) => (isPop ? (list.at(-1) ?? call.cwd) : [...list, call.cwd]))
    : target === undefined
      ? valuesOf("HOME")
      : target === "-"
        ? valuesOf("OLDPWD")
        : [target]
  // `source` and `set -u` leave every variable in doubt. Nobody expects that to move a `cd`.
  const hasPath = variables.find("CDPATH") !== undefined || context.shell.lostTrack
  const searched =
    hasPath && /^[^./]/.test(target ?? "")
      ? actualValues("CDPATH", context)
          .flat()
          .flatMap((list) => list.split(":"))
      : []
  if (call.program !== "cd")
    variables.set(
      keys.directories,
      stack.map((list) => (isPop ? list.slice(0, -1) : [...list, call.cwd]))
    )
  const { files } = context.walk
  const found = [...targets, ...searched.map((base) => `${base || "."}/${target}`)]
  setDirectory(
    found.map((path) => files.resolve(path, call.cwd)),
    context
  )
  variables.set("OLDPWD", scalar(call.cwd))
  variables.set(
    "PWD",
    directories(context).map((cwd) => [cwd])
  )
  return call.program === "cd" && target !== "-" ? nothing : [marks.plainText]
}

const declare: Builtin = (call, context) => {
  const { shell, frame } = context
  const { variables } = shell
  const flags = call.args.filter((arg) => /^[-+]\w/.test(arg)).join("")
  if (/[fFp]/.test(flags)) return undefined
  if (flags.includes("n") && call.program !== "export") shell.lostTrack = true
  // Outside a function it fails.
  if (call.program === "local" && frame === undefined) return nothing
  const isLocal = /^(local|declare|typeset)$/.test(call.program) && !flags.includes("g")
  for (const { text, elements } of call.words.filter((word) => !/^[-+]/.test(word.text))) {
    const [, name, subscript, operator, value = ""] = /^(\w+)(\[.*?\])?(?:(\+?=)(.*))?$/s.exec(text) ?? []
    checkSubscripts(text, call, context)
    // Exports from a file or a program are the environment's business, as a sourced file's are.
    if (name === undefined && call.program === "export") shell.complete = false
    else if (name === undefined) shell.lostTrack ||= isUnknown(text)
    if (name === undefined) continue
    if (isLocal && frame !== undefined && !frame.hidden.has(name)) {
      const before = actualValues(name, context)
      frame.hidden.set(name, before)
      // A `local` that may not have run leaves the function's assignments to the caller.
      if (context.conditions > frame.context.conditions) frame.hidden.set(name, union(before, scalar(marks.anyText)))
      if (operator === undefined) assign(name, unset, call, context)
    }
    const isParsedAgain = /[aA]/.test(flags) && value.startsWith("(")
    if (isParsedAgain) context.walk.script({ ...call, text }, deeper(context), "other shell")
    else if (operator !== undefined) {
      const change = {
        name,
        append: operator === "+=",
        indexed: subscript !== undefined,
        isArray: elements !== undefined
      }
      assign(name, assigned(change, [elements ?? [value]], context), call, context)
    }
    if (/[luicA]/.test(flags)) setAttribute(keys.special(name), context)
    if (flags.includes("r") || call.program === "readonly") setAttribute(keys.fixed(name), context)
    if (call.program === "export" || flags.includes("x"))
      variables.set(keys.exported(name), /n|\+/.test(flags) ? unset : scalar(""))
  }
  return call.args.length === 0 ? undefined : nothing
}

const read: Builtin = (call, context) => {
  const isRead = call.program === "read"
  const options = parseOptions(call.args, { valued: isRead ? "-a -d -i -n -N -p -t -u" : "-d -n -O -s -u -C -c" })
  const given = [
    ...options.operands,
    ...(lastValue(options, "-a") === undefined ? [] : [lastValue(options, "-a") ?? ""])
  ]
  const { stdin } = call
  // The lines of a listing are names, so a loop over them is no more code than the listing.
  const lines =
    /^[^\s;&|<>`$()\ufdd6\uffff]+\n?$/.test(stdin) && !isExact(stdin) && !has(options, "-u") ? [stdin.trim()] : []
  const whole = isRead && given.length < 2 && stdin.length < 4096 && isExact(stdin) ? stdin.trim().split("\n") : []
  const values = lines.length > 0 && isRead ? lines : [blur([stdin]), ...whole.filter((line) => line !== "")]
  for (const name of given.length > 0 ? given : [isRead ? "REPLY" : "MAPFILE"])
    store(
      name,
      union(
        [],
        values.map((text) => [text])
      ),
      call,
      context
    )
  const callback = isRead ? undefined : lastValue(options, "-C")
  if (callback !== undefined) context.walk.script({ ...call, text: `${callback} 0 "$REPLY"` }, deeper(context))
  return nothing
}

const printf: Builtin = (call, context) => {
  const [flag = "", ...rest] = call.args
  if (!flag.startsWith("-v")) return undefined
  const name = flag === "-v" ? (rest.shift() ?? "") : flag.slice(2)
  store(name, scalar(formatted(rest)), call, context)
  return nothing
}

const set: Builtin = ({ args }, { shell }) => {
  const { places, flags } = parseOptions(
    args.map((arg) => arg.replace(/^\+(?=\w)/, "-")),
    { valued: "-o", stop: 0 }
  )
  if (flags.some(([name, value]) => name === "-a" || value === "allexport")) shell.exportsAll = true
  // Using an unset variable now ends the script, so none counts as empty.
  if (flags.some(([name, value, at]) => (name === "-u" || value === "nounset") && args[at]?.startsWith("-")))
    shell.complete = false
  if (places.length > 0 || args.includes("--"))
    shell.variables.set(keys.parameters, [args.slice(places[0] ?? args.length)])
  return args.length === 0 ? undefined : nothing
}

const shift: Builtin = ({ args: [count = "1"] }, { shell: { variables } }) => {
  const shifted = variables.get(keys.parameters).map((list) => {
    if (!/^\d+$/.test(count)) return [blur(list)]
    const open = list.slice(0, Number(count)).filter((element) => mayBeCode(element) || element.includes(marks.star))
    return open.length === 0 && Number(count) > list.length ? list : [...open, ...list.slice(Number(count))]
  })
  variables.set(keys.parameters, shifted)
  return nothing
}

const remove: Builtin = (call, context) => {
  const { variables } = context.shell
  for (const name of call.options.operands) {
    if (!has(call.options, "-f")) store(name, unset, call, context)
    if (!isExact(name)) context.shell.lostTrack = true
    const key = keys.function(name)
    if (!has(call.options, "-v") && variables.has(key)) variables.set(key, union(variables.get(key), unset))
  }
  return nothing
}

const evaluate: Builtin = (call, context) => {
  const words = call.args[0] === "--" ? call.words.slice(1) : call.words
  return words.length === 0 ? nothing : runText(together(words), call, deeper(context, { wrapper: undefined }))
}

const source: Builtin = (call, context) => {
  const [file, ...parameters] = operandWords(call)
  const { variables } = context.shell
  const before = variables.get(keys.parameters)
  if (parameters.length > 0) variables.set(keys.parameters, [parameters.map(({ text }) => text)])
  const point = variables.now
  const printed = file === undefined ? nothing : runFile(file, call, context, "shell")
  variables.mayStopSince(point)
  if (parameters.length > 0) variables.set(keys.parameters, before)
  context.shell.complete = false
  if (file !== undefined && holdsSecrets(context.walk.files.resolve(file.text, call.cwd), context.walk.surroundings))
    variables.set(keys.sourcedSecrets, scalar(""))
  return printed
}

const trap: Builtin = (call, context) => {
  const [action, ...signals] = operandWords(call)
  if (action === undefined || signals.length === 0 || action.text === "-" || has(call.options, "-p -l"))
    return undefined
  const { shell } = context
  shell.traps.push({ action, context })
  if (signals.some(({ text }) => /DEBUG|ERR|RETURN|CHLD/i.test(text) || isUnknown(text))) {
    // These run between other commands, so what they set may be seen anywhere.
    const point = shell.variables.now
    shell.complete = false
    context.walk.script(action, deeper(context, { wrapper: undefined }))
    for (const name of shell.variables.mayStopSince(point)) setAttribute(keys.special(name), context)
  }
  return nothing
}

const alias: Builtin = (call, context) => {
  for (const word of call.words) {
    const [, name, text] = /^([^=]+)=(.*)$/s.exec(word.text) ?? []
    if (name === undefined || text === undefined) continue
    const { variables } = context.shell
    context.walk.hasAliases = true
    variables.set(keys.alias(name), union(variables.get(keys.alias(name)), scalar(text)))
  }
  return undefined
}

const jump: Builtin = (_, { shell, frame }) => {
  if (frame !== undefined) frame.mayHaveLeft = true
  shell.jumped = true
  return nothing
}

const checkOperands: Builtin = (call, context) => {
  for (const arg of call.args) checkSubscripts(arg, call, context)
  return nothing
}

const unfollowed =
  (flags: string): Builtin =>
  (call, { walk }) => {
    if (flags === "" || has(call.options, flags)) walk.observer.hazard("unknown command", call, call)
    return undefined
  }

const table: Readonly<Record<string, Builtin>> = {
  "cd pushd popd": changeDirectory,
  "export declare typeset local readonly": declare,
  "read mapfile readarray": read,
  "source .": source,
  "return break continue": jump,
  "test [": checkOperands,
  printf,
  set,
  shift,
  unset: remove,
  eval: evaluate,
  trap,
  alias,
  hash: unfollowed("-p"),
  enable: unfollowed("-f -n"),
  compgen: unfollowed("-C -F -W"),
  jobs: unfollowed("-x"),
  fc: unfollowed("-s -e"),
  exit: (call, context) => {
    fireTraps(context)
    return jump(call, context)
  },
  shopt: ({ args }, { shell }) => {
    shell.keepsLastStage ||= args.includes("lastpipe")
    return undefined
  },
  let: (call, context) => {
    for (const arg of call.args) context.walk.script({ ...call, text: `((${arg}))` }, deeper(context), "other shell")
    return nothing
  },
  getopts: (call, context) => {
    store(call.args[1] ?? "", scalar(marks.plainText), call, context)
    store("OPTARG", scalar(marks.anyText), call, context)
    return nothing
  },
  wait: (call, context) => {
    if (call.args.includes("-p"))
      store(call.args[call.args.indexOf("-p") + 1] ?? "", scalar(marks.plainText), call, context)
    return nothing
  }
}

export const builtinFor: (name: string) => Builtin | undefined = byName(table)
