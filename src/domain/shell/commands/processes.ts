/** Whom a command that picks processes by name would hit. */

import { globMatcher } from "../../text/glob.js"
import { asTyped, isUnknown, marks } from "../../text/marks.js"
import { baseName } from "../../text/paths.js"
import type { Call, ShellContext } from "../Fact.js"
import { has } from "./options.js"

/** A glob that matches at least what the regular expression does. Running the expression itself could take for ever. */
const asLooseGlob = (branch: string): string => {
  const body = branch
    .replace(/^\^|\$$/g, "")
    .replace(/(\\.|\[[^\]]*\]|.)([*+?]|\{[\d,]*\})?/gs, (_, atom: string, repeat?: string) => {
      if (repeat !== undefined || /^([()]|\\\w)$/.test(atom)) return marks.star
      return atom === "." ? marks.question : atom.length > 2 ? marks.bracket + atom.slice(1) : atom.slice(-1)
    })
  return (branch.startsWith("^") ? "" : marks.star) + body + (branch.endsWith("$") ? "" : marks.star)
}

export const patternHits = (pattern: string, texts: ReadonlyArray<string>): boolean =>
  !isUnknown(pattern) &&
  asTyped(pattern.slice(0, 1024))
    .split(/\\?\|/)
    .some((branch) => texts.some(globMatcher(asLooseGlob(branch), { ignoreCase: true })))

const ownNames = ({ own }: ShellContext): Array<string> =>
  own.commandLines.map((line) => baseName(line.split(" ")[0] ?? ""))

/** Whether `pkill`, `pgrep`, `killall`, `pidof` or a Windows tool would pick `hermes` itself. */
export const picksOwnProcess = ({ program, options, args, remote }: Call, around: ShellContext): boolean => {
  const names = ownNames(around)
  if (remote) return false
  if (program === "pkill" || program === "pgrep" || has(options, "-r --regexp -m")) {
    const texts = has(options, "-f --full") ? around.own.commandLines : names
    // `pkill -TERM node` would read as flags that take values, so the last word counts too.
    const patterns = [...options.operands, ...args.slice(-1).filter((arg) => !arg.startsWith("-"))]
    return patterns.some((pattern) => patternHits(has(options, "-x --exact") ? `^${pattern}$` : pattern, texts))
  }
  return args.some((arg) =>
    asTyped(arg)
      .split(/[\s,]/)
      .some((word) =>
        names.includes(
          baseName(word)
            .toLowerCase()
            .replace(/(\.exe)?\*?$/, "")
        )
      )
  )
}

/** The ids that `kill` would signal. Its first word may be the signal, which looks like a process group. */
export const killTargets = ({ args }: Call): Array<string> => {
  const [first = "", second] = args
  const named = /^(-s|-n|--signal)$/.test(first)
  const signal = named ? second : first.startsWith("-") && first !== "--" ? first.slice(1) : undefined
  if (signal !== undefined && /^(0|l|L|-list|-table|s0|-signal=0)$/.test(signal)) return []
  return args.slice(named ? 2 : signal === undefined ? 0 : 1).filter((arg) => arg !== "--")
}
