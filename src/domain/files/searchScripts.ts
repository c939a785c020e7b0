/** Searching with the sandbox's own `find` and `grep`. Files are named first, so that none is quoted before it is judged. */
import { quote } from "../text/shellWords.js"
import type { Found } from "./Survey.js"
import { checks, script, words } from "./scripts.js"

export const mostCandidates = 2000

const skipped: ReadonlyArray<string> = [".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv"]

const longestPattern = 4096
const mostAlternatives = 256

/** `*.{ts,js}` as `find` needs it. It stops once there are too many. */
const alternatives = (glob: string): Array<string> => {
  const [open, done] = [[glob], [] as Array<string>]
  for (let each = open.pop(); each !== undefined && done.length <= mostAlternatives; each = open.pop()) {
    const group = /\{[^{},]*,[^{}]*\}/.exec(each)
    if (group === null) done.push(each)
    else {
      const [head, tail] = [each.slice(0, group.index), each.slice(group.index + group[0].length)]
      open.push(
        ...group[0]
          .slice(1, -1)
          .split(",")
          .map((choice) => head + choice + tail)
      )
    }
  }
  return done
}

/** Words that follow the path and say why this search cannot be made, if it cannot. */
export const searchFault = ({ pattern = "", globs }: Search): string | undefined => {
  if ([pattern, ...globs].some((text) => text.length > longestPattern || text.includes("\0")))
    return `cannot be searched: a pattern or a glob is over ${longestPattern} characters long, or holds a NUL.`
  if (pattern.includes("\n"))
    return "cannot be searched: a pattern matches within one line, so it cannot hold a newline."
  return globs.some((glob) => alternatives(glob).length > mostAlternatives)
    ? `cannot be searched: a glob has more than ${mostAlternatives} alternatives.`
    : undefined
}

const matching = (glob: string): string => {
  const tests = alternatives(glob).flatMap((each) => {
    const plain = each.replace(/^(\.\/|\*\*\/)+/, "")
    if (!plain.includes("/")) return [`-name ${quote(plain)}`]
    const deep = plain.replaceAll("**/", "*")
    return [`-path ${quote(`./${deep}`)}`, `-path ${quote(`./*/${deep}`)}`]
  })
  return `\\( ${tests.join(" -o ")} \\)`
}

/** An escape, a class, or a sign that one of the rewrites below looks for. */
const token = /\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?:|[*+?}]\?|[$^]/gs

/** `read_file` shows neither a BOM nor the CR of a line ending, so the anchors pass over them. A new group would renumber those that are referred to. */
const asRead = (pattern: string): string =>
  pattern.includes("\\Q")
    ? pattern
    : pattern.replace(token, (part, at: number) => {
        const isStart = part === "^" && "(|:".includes(pattern.charAt(at - 1)) && !/\\[1-9]/.test(pattern)
        return part === "$" ? "\r?$" : isStart ? "^(?:\ufeff)?" : part
      })

/** The commonest Perl syntax, for a grep that has only POSIX's. */
const asExtended = (pattern: string): string =>
  pattern.replace(token, (part) => {
    if (part.startsWith("["))
      return part.replace(/\\[dws]/g, (name) => ({ d: "0-9", w: "[:alnum:]_", s: "[:space:]" })[name[1] as "d"])
    const plain: Readonly<Record<string, string>> = { "\\d": "[0-9]", "\\D": "[^0-9]", "\\t": "\t", "(?:": "(" }
    return plain[part] ?? (part.startsWith("\\") ? part : part.slice(0, 1))
  })

/** Leaves the command in the array `grep`. A pattern that it rejects ends the script with its words. */
const choosingGrep = (pattern: string): string => {
  const [flags, rest] = pattern.startsWith("(?i)") ? ["-i", pattern.slice(4)] : ["", pattern]
  // Bytes do for an ASCII pattern, and match in a file of any encoding. Other letters have a case and fit a class only as characters.
  const locale = /\P{ASCII}|\\[pP]\{/u.test(rest)
    ? "grep=(env LC_ALL=C.UTF-8 grep); [[ $OSTYPE == darwin* ]] && grep[1]=LC_ALL=en_US.UTF-8"
    : "grep=(grep)"
  const perl = asRead(rest)
  return `unset GREP_OPTIONS; ${locale}
    grep -P x </dev/null 2>/dev/null
    if (($? == 1)); then grep+=(-P ${flags} -e ${quote(perl)}); else grep+=(-E ${flags} -e ${quote(asExtended(perl))}); fi
    echo | "\${grep[@]}" >/dev/null; (($? < 2)) || exit 2`
}

export interface Search {
  /** Absent means that only names are looked at. */
  readonly pattern: string | undefined
  readonly globs: ReadonlyArray<string>
}

/** Prints the path of each file that matches, from the directory, one to a line. No link is followed. */
export const candidatesScript = ({ real }: Found, { pattern, globs }: Search): string => {
  const pruned = [
    ...skipped.map((name) => `-name ${name}`),
    ...(real === "/" ? ["proc", "sys", "dev"].map((name) => `-path ./${name}`) : [])
  ]
  const find = `find . -mindepth 1 \\( ${pruned.join(" -o ")} \\) -prune -o -type f ${globs.map(matching).join(" ")}`
  return script(
    `cd -P ${quote(real)} || exit`,
    pattern === undefined
      ? `${find} -print 2>/dev/null | head -n ${mostCandidates}`
      : `${choosingGrep(pattern)}
        { ${find} -print0 | xargs -0 "\${grep[@]}" -l -- /dev/null; } 2>/dev/null | head -n ${mostCandidates}`
  )
}

/** Prints each file's matching lines with their numbers, and a NUL after each file. A line is cut far behind what is shown of it. */
export const linesScript = (files: ReadonlyArray<Found>, pattern: string, most: number): string =>
  script(
    checks,
    choosingGrep(pattern),
    `lines() { open "$1" "$2" 2>/dev/null && "\${grep[@]}" -a -n -m ${most} <&3 | tr '\\000' '\\001' | cut -c 1-8000; printf '\\0'; }`,
    ...files.map(({ real, stamp }) => `lines ${words([real, stamp])}`)
  )
