/** What lasts from one command of a session to the next. The host keeps it, so any shell can carry the session on. */
import { fromBytes, quote, readWords } from "../text/shellWords.js"

export type Exports = ReadonlyMap<string, string>

export interface ShellState {
  readonly cwd: string
  readonly exports: Exports
}

/** What a session's commands exported (or unset: `undefined`) on top of what the policy gave them. */
export type ExportChanges = ReadonlyMap<string, string | undefined>

/**
 * Our own variables, and those that bash manages. Carrying them would carry options along, fail as read-only, or (for
 * the integer ones) evaluate their text.
 */
const notCarried =
  /^(__hermes.*|HERMES_(SESSION|COMMAND)_TAG|_|PWD|SHLVL|IFS|SHELLOPTS|BASH(OPTS|PID|_(?!ENV$).*)?|E?UID|PPID|GROUPS|S?RANDOM|SECONDS|LINENO|OPTIND|HISTCMD|MAILCHECK|EPOCH(SECONDS|REALTIME))$/

export const isCarried = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !notCarried.test(name)

/**
 * Reads a shell's report of its state: `export -p`, then `cwd` and the quoted directory, one byte per character.
 * The report comes from the sandbox, so it is only ever data.
 */
export const parseState = (report: string): ShellState | undefined => {
  const lines = readWords(report)
  const [last, cwd] = lines.pop() ?? []
  if (last !== "cwd" || !cwd?.startsWith("/")) return undefined
  const exports = new Map<string, string>()
  for (const words of lines) {
    const isArray = words[0] === "declare" && /[aA]/.test(words[1] ?? "")
    const [, name = "", value] = /^([^=]*)=(.*)$/s.exec(words.at(-1) ?? "") ?? []
    if (!isArray && value !== undefined && isCarried(name)) exports.set(name, fromBytes(value))
  }
  return { cwd: fromBytes(cwd), exports }
}

export const changesBetween = (before: Exports, after: Exports): ExportChanges => {
  const changes = new Map<string, string | undefined>()
  for (const [name, value] of after) if (before.get(name) !== value) changes.set(name, value)
  for (const name of before.keys()) if (!after.has(name)) changes.set(name, undefined)
  return changes
}

export const withChanges = (exports: Exports, changes: ExportChanges): Exports => {
  const changed = new Map(exports)
  for (const [name, value] of changes) {
    if (value === undefined) changed.delete(name)
    else changed.set(name, value)
  }
  return changed
}

/** Shell text that turns the exports of a fresh shell into `wanted`. */
export const exportScript = (fresh: Exports, wanted: Exports): string => {
  const changes = [...changesBetween(fresh, wanted)]
  const unset = changes.filter(([, value]) => value === undefined).map(([name]) => name)
  const assignments = changes.flatMap(([name, value]) => (value === undefined ? [] : [`${name}=${quote(value)}`]))
  return `unset -v ${unset.join(" ")}; export OLDPWD ${assignments.join(" ")}`
}

/** Shell text that enters the directory, or fails. `cd` sets OLDPWD, so that is put back. */
export const enterScript = ({ cwd, exports }: ShellState): string => {
  const old = exports.get("OLDPWD")
  return `cd -- ${quote(cwd)} && ${old === undefined ? "unset -v OLDPWD && export OLDPWD" : `OLDPWD=${quote(old)}`}`
}

/** Every builtin and keyword that can set a variable or the directory, or run text that does. */
const statefulWords: ReadonlySet<string> = new Set(
  `. source eval exec builtin command trap enable alias fc bind jobs compgen complete set shopt cd pushd popd export declare
  typeset readonly local unset let read mapfile readarray printf getopts wait for select coproc`.split(/\s+/)
)

/** In an option, as in `--color=never`, the sign assigns nothing. */
const mayAssign = (word: string): boolean => word.includes("=") && !word.startsWith("-")

/**
 * False only for text that cannot change the state, such as `git log --format='%h %s' | head`: plain or quoted words, with
 * nothing that could assign, expand or hide one of the words above. The shell need not report its state then, which saves
 * it a process. `<&-` and `>&-` end a word, so `<&-cd` runs `cd`.
 */
export const mayChangeState = (command: string): boolean =>
  !/^[\w\s./:@,+%|&;<>='"-]*$/.test(command) ||
  command
    .replace(/['"]/g, "")
    .split(/&\s*-|[\s|&;<>]/)
    .some((word) => statefulWords.has(word) || mayAssign(word))
