/**
 * The sandbox side of a job: one bash that reads its command from its input, runs it, and frames its start and its end.
 * Whatever comes before the start frame is dropped, so neither a login banner nor a terminal's echo reaches the log.
 */

import type { TerminalSize } from "../../../domain/terminal/Job.js"
import { quote } from "../../../domain/text/shellWords.js"
import type { Setup } from "../shellScript.js"
import { commandTagName, sessionTagName } from "../sweepScript.js"

const frame = (kind: string, payload = '""'): string => `printf '\\370%s${kind}%s\\n' "$__hermes_mark" ${payload}`

const reader = `__hermes_mark=$1; set --; ${frame("R")}; while IFS= read -r __hermes_part || exit; [[ $__hermes_part != . ]]; do __hermes_line+=\${__hermes_part:1}; done; eval "$__hermes_line"`

/**
 * It holds no user text. The session's tag ends the job with its session, and its own lets it be killed alone. They are
 * arguments too, for a `ps` that shows no environment.
 */
export const jobArgv = (sessionTag: string, tag: string, mark: string): ReadonlyArray<string> => {
  const tags = [`${sessionTagName}=${sessionTag}`, `${commandTagName}=${tag}`]
  return ["env", "BASH_ENV=", ...tags, "bash", "--noprofile", "--norc", "-c", reader, "bash", mark, ...tags]
}

/**
 * BSD's `script` cannot read from a socket, so `cat` feeds it. Linux's spins at its end until it has no child left, so it
 * must not take this process's place: a backend's wrapper may have given that one a child.
 */
const makeTerminal = [
  "if command -v script >/dev/null; then",
  '[[ $OSTYPE == linux* ]] || { cat | script -q /dev/null "$@"; exit; };',
  'line=$(printf "%q " env "SHELL=$SHELL" "$@"); SHELL=$BASH script -q -c "exec $line" /dev/null; exit;',
  "elif command -v python3 >/dev/null; then",
  'exec python3 -I -c "import pty, sys; pty.spawn(sys.argv[1:])" "$@";',
  'fi; echo "a terminal needs script (from util-linux) or python3 in the sandbox" >&2; exit 127'
].join(" ")

/** The same on a terminal that is made inside the sandbox. */
export const onTerminal = (argv: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...argv.slice(0, argv.indexOf("bash")),
  ...["bash", "--noprofile", "--norc", "-c", makeTerminal, "bash", ...argv.slice(argv.indexOf("bash"))]
]

const sizing = ({ rows, columns }: TerminalSize): string => `stty rows ${rows} cols ${columns}`

export const resizeArgv = (device: string, size: TerminalSize): ReadonlyArray<string> => [
  ...["env", "BASH_ENV=", "bash", "--noprofile", "--norc", "-c", `${sizing(size)} <"$0"`, device]
]

/** A terminal takes lines of 1,024 bytes at most. */
const inShortLines = (line: string): string => `${line.replace(/.{1,900}/g, "+$&\n")}.\n`

/** The start frame names the terminal. Ctrl-C reaches this bash too, which must live to report the end. */
export const jobRequest = (command: string, { exports, enter }: Setup, terminal: TerminalSize | undefined): string =>
  inShortLines(
    [
      "exec 2>&1; unset BASH_ENV __hermes_part __hermes_line",
      terminal === undefined ? ":" : `${sizing(terminal)} 2>/dev/null; __hermes_tty=$(tty 2>/dev/null)`,
      `eval ${quote(`${exports}; ${enter}`)} 2>/dev/null || { ${frame("G")}; exit; }`,
      terminal === undefined ? ":" : "[[ ${TERM:-dumb} != dumb ]] || TERM=xterm-256color; export TERM",
      `trap : INT QUIT; ${frame("S", '"$__hermes_tty"')}`,
      `(unset __hermes_mark __hermes_tty; eval ${quote(command)})`,
      frame("E", "$?")
    ].join("; ")
  )
