/** Reading and assigning variables, and what a new shell starts with. */
import { isSecretName } from "../../config/secrets/classify.js"
import { blur, isGlob, marks, mayBeCode, unmarked } from "../../text/marks.js"
import { wordAt } from "../commands/Launch.js"
import type { ShellContext, Span } from "../Fact.js"
import type { Value, Values } from "./Variables.js"
import { anything, keys, scalar, union, unset, Variables } from "./Variables.js"
import type { Context, Shell } from "./Walk.js"
import { apart, deeper } from "./Walk.js"

const plainText: Values = scalar(marks.plainText)

export const defaultSeparators = " \t\n"

const separators: Values = scalar(defaultSeparators)
const unseen: Values = union(plainText, unset)

/** What bash sets by itself. */
const automatic = (name: string): Values | undefined => {
  if (name === "IFS") return separators
  if (/^[a-z]/.test(name)) return undefined
  if (/^(0|BASH|SHELL)$/.test(name)) return scalar("bash")
  if (/^(_|FUNCNAME|DIRSTACK|COPROC|BASH_(?!SOURCE$|VERSI|ENV$).*)$/.test(name)) return anything
  const isSet =
    /^([$!?#-]|E?UID|PPID|S?RANDOM|SECONDS|LINENO|OPTIND|SHLVL|PIPESTATUS|GROUPS|HOSTNAME|(OS|HOST|MACH)TYPE|EPOCH\w+|BASH(PID|_SOURCE|_VERSI\w+))$/
  return isSet.test(name) ? plainText : undefined
}

/** A name in lower case, such as a loop's `key`, is the script's own business. */
const namesASecret = (name: string): boolean => name !== name.toLowerCase() && isSecretName(name)

const newShell = (inherited: (name: string) => Values | undefined, complete: boolean): Shell => ({
  variables: new Variables(inherited),
  complete,
  lostTrack: false,
  exportsAll: false,
  keepsLastStage: false,
  mayBePlain: false,
  jumped: false,
  traps: []
})

export const sessionShell = ({ cwd, home, variables, complete }: ShellContext): Shell => {
  const start = scalar(cwd)
  return newShell((name) => {
    if (name === keys.stdin) return undefined
    if (name === keys.cwd) return start
    if (name.startsWith(" "))
      return name.startsWith(" exported ") && variables.has(name.slice(10)) ? scalar("") : undefined
    const value = name === "IFS" ? undefined : variables.get(name)
    return value !== undefined ? scalar(unmarked(value)) : name === "HOME" ? scalar(home) : undefined
  }, complete)
}

/** A shell somewhere else, of which nothing is known but where it starts. */
export const distantShell = (cwd: string, home: string): Shell =>
  newShell((name) => (name === keys.cwd ? scalar(cwd) : name === "HOME" ? scalar(home) : undefined), false)

/** A shell that another starts. When `mayBeCleared`, as under `sudo`, the exports may not reach it. */
export const childShell = (parent: Shell, mayBeCleared: boolean): Shell => {
  const { variables } = parent
  const child = newShell((name) => {
    if (name === "IFS" || name === keys.parameters || name === "0") return undefined
    const values = variables.find(name)
    if (values === undefined || name === keys.cwd || name === "HOME" || name.startsWith(" exported ")) return values
    const isExported = parent.exportsAll || variables.get(keys.exported(name)).every((flag) => flag.length > 0)
    return isExported && !mayBeCleared && !name.startsWith(" ") ? values : union(values, unset)
  }, parent.complete)
  child.lostTrack = parent.lostTrack
  return child
}

export const directories = ({ shell }: Context): Array<string> =>
  shell.variables.get(keys.cwd).map((value) => value[0] ?? marks.anyText)

/** The directory, if there is no choice of several. */
export const onlyDirectory = ({ shell }: Context): string | undefined => {
  const values = shell.variables.get(keys.cwd)
  return values.length === 1 ? (values[0]?.[0] ?? marks.anyText) : undefined
}

/** The serial numbers of the definitions that a name may have. */
export const functionsNamed = (name: string, { walk, shell }: Context): Values | undefined =>
  walk.definitions.all.length === 0 ? undefined : shell.variables.find(keys.function(name))

/** An element that stands for any number of them leaves the place of the next ones open. */
export const elementAt = (value: Value, index: number): Values => {
  const open = value.slice(0, index < 0 ? undefined : index).find((element) => mayBeCode(element) || isGlob(element))
  const element = value.at(index)
  const known: Values = element === undefined ? unset : scalar(element)
  return open === undefined ? known : union(element === undefined ? scalar(open) : known, scalar(blur([open])))
}

const parameterAt = (index: number, variables: Variables): Values =>
  variables.get(keys.parameters).reduce<Values>((all, list) => union(all, elementAt(list, index)), [])

/** The values that a parameter really may have. */
export const actualValues = (name: string, context: Context): Values => {
  const { variables, complete, lostTrack } = context.shell
  if (name === "*") return actualValues(keys.parameters, context)
  if (/^[1-9]\d*$/.test(name)) return parameterAt(Number(name) - 1, variables)
  const found = variables.find(name) ?? (name === "PWD" ? variables.get(keys.cwd) : automatic(name))
  const values = found ?? (complete || name === keys.parameters ? unset : unseen)
  const isSpecial = context.walk.hasAttributes && variables.has(keys.special(name))
  return lostTrack || isSpecial ? union(values, anything) : values
}

/**
 * The values to judge a command by. Whoever names a variable expects it to be set, so one that is not counts twice:
 * as empty, which is what would run, and as unknown.
 */
export const valuesOf = (name: string, context: Context): Values => {
  const { variables, complete } = context.shell
  const values = actualValues(name, context)
  if (name === keys.parameters || name === "*") return values
  const isSecret = namesASecret(name)
  if (!complete && values.length > 1 && variables.find(name) === undefined)
    return union(scalar(isSecret ? marks.secret : marks.plainText), context.shell.lostTrack ? anything : [])
  if (isSecret) return union(values, scalar(marks.secret))
  return values.every((value) => value.length === 0) ? union(values, plainText) : values
}

/** Walks text that bash expands once more, as it does a prompt or an array subscript. */
export const expandAgain = (text: string, { start, end }: Span, context: Context): void => {
  if (!/\$[({]|`/.test(text)) return
  const code = { text: `: <<_end_\n${text}\n_end_`, start, end }
  apart(context, () => context.walk.script(code, deeper(context, { isTaken: true }), "other shell"))
}

/** Arithmetic evaluates `a[$(command)]` wherever it meets it, even in the value of a variable. */
export const checkSubscripts = (text: string, span: Span, context: Context): void => {
  if (text.includes("[") && /\w\[[^\]\n]{0,256}?(\$\(|`)/.test(text)) expandAgain(text, span, context)
}

/** Variables whose value other programs run. */
const holdsACommand =
  /^(PROMPT_COMMAND|(GIT_|GIT_SEQUENCE_|SUDO_|KUBE_)?EDITOR|VISUAL|(GIT_|MAN)?PAGER|GIT_(SSH_COMMAND|EXTERNAL_DIFF)|RSYNC_RSH)$/

/** `key` is `keys.fixed` or `keys.special` of a name. */
export const setAttribute = (key: string, { shell, walk }: Context): void => {
  walk.hasAttributes = true
  shell.variables.set(key, scalar(""))
}

export const assign = (name: string, values: Values, span: Span, context: Context): void => {
  const { shell, walk } = context
  const isExpandedAgain = /^(PS[0-4]|BASH_ENV|ENV)$/.test(name)
  const isRun = holdsACommand.test(name)
  for (const value of values) {
    for (const text of value) {
      walk.spend(1 + (text.length >> 6))
      if (isExpandedAgain) expandAgain(text, span, context)
      else checkSubscripts(text, span, context)
      if (isRun) apart(context, () => walk.script(wordAt(text, span), deeper(context), "keystrokes"))
    }
  }
  if (name === "BASH_CMDS" || name === "BASH_ALIASES") walk.observer.hazard("unknown command", span)
  const isFixed = walk.hasAttributes && shell.variables.has(keys.fixed(name))
  shell.variables.set(name, isFixed ? union(shell.variables.get(name), values) : values)
}
