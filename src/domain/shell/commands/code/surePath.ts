/** Whether the path that a program deletes is beyond doubt, so that a checkpoint of it would hold what is lost. */

interface Program {
  /** Each string is `§index§`. */
  readonly code: string
  readonly strings: ReadonlyArray<string>
  resolved(expression: string): string
}

const joining = /^(?:(?:pathlib\.)?Path|str|(?:os\.)?path\.(?:join|abspath|resolve))\((.*)\)$/s

/** Whether anything but its one assignment may give a variable a value: a loop, a parameter, `+=` or unpacking. */
const isRebound = (code: string, name: string): boolean => {
  const word = `(?<![\\w$.])${name.replace("$", "\\$")}(?![\\w$])`
  const binders = [
    `\\b(for|foreach)\\b[^\\n=:]{0,80}?${word}[^\\n=:]{0,80}?\\b(in|of)\\b`,
    `\\b(def|lambda|function|import|global)\\b[^\\n:;{]{0,200}${word}`,
    `(\\b(as|foreach|for|my)\\s+|\\|[\\w, ]{0,80})${word}(?!\\s*=)`,
    `${word}\\s*(([-+/.%:]|\\|\\||\\?\\?)=|=~|<<|\\)?\\s*=>|(,[\\w$, ]{0,80})?[\\]})]\\s*=[^=]|,[\\w$, ]{1,80}=>)`,
    `^[ \\t]*${word}\\s*,[\\w$, ]{1,80}=[^=]|^[ \\t]*[\\w$, ]{1,80},\\s*${word}\\s*=[^=]`
  ]
  return new RegExp(binders.join("|"), "m").test(code)
}

const isFixed = (program: Program, expression: string, isFirst: boolean, depth: number): boolean => {
  const literal = /^§(\d+)§$/.exec(expression)
  // Some libraries expand a glob, and a later part that starts at the root drops those before it.
  if (literal !== null) return !(isFirst ? /[*?[{\\]/ : /^\/|[*?[{\\]/).test(program.strings[Number(literal[1])] ?? "*")
  if (depth > 3) return false
  if (/^\$?\w+$/.test(expression))
    return !isRebound(program.code, expression) && isFixed(program, program.resolved(expression), isFirst, depth + 1)
  const parts = (joining.exec(expression)?.[1]?.split(",") ?? expression.split("/")).map((part) => part.trim())
  return parts[0] !== expression && parts.every((part, at) => isFixed(program, part, isFirst && at === 0, depth + 1))
}

/** `at` is the call's place in the code. */
export const isSurePath = (program: Program, [path = "", ...more]: ReadonlyArray<string>, at: number): boolean => {
  const move = program.code.search(/\b(f?chdir|chroot|setwd|cd|dir_fd)\b/)
  const staysPut =
    move < 0 ||
    (move > at &&
      !program.code.includes("dir_fd") &&
      !/\b(def|function|sub|for|while)\b|=>/.test(program.code.slice(0, at)))
  const areOptions = more.every((argument) => /^(\{|\w+\s*[=:]|[Tt]rue$|[Ff]alse$|\(|function\b)/.test(argument))
  return staysPut && areOptions && program.code.length < 65_536 && isFixed(program, path, true, 0)
}
