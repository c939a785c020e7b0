/**
 * The sandbox side of the channel. It needs bash 3.2, `cat` and `sleep`, and writes no file.
 *
 *     shell                      reads one request a line; when its input ends, ends the session's processes
 *     └─ supervisor              one per command; writes the end frames
 *        ├─ relay (stdout)       copies the command's own pipe to the channel
 *        ├─ relay (stderr)
 *        └─ command              a subshell in a process group of its own
 *
 * Each command writes to pipes of its own, so a child that outlives it can be cut off without being killed. A frame is
 * the byte 0xF8, the shell's random mark, a kind, a payload and a newline, written at once and short enough (512 bytes)
 * that a pipe never mixes it with other output. `docs/architecture.md` lists the kinds.
 */
import { quote } from "../../domain/terminal/shellWords.js"
import { commandTagName, sessionTagName, sweepScript } from "./sweepScript.js"

export const markLength = 16
export const keyLength = 16

/** What follows the first byte of an end frame: mark, kind, key, three digits of status and the newline. */
const endFrameRest: number = markLength + 1 + keyLength + 4

/** Reports the directory and the exports on descriptor 253, unless they are as the host knows them. */
const report: string = `
__hermes_report() {
  builtin set +aeuvx
  [[ -z $__hermes_reported ]] || builtin return 0
  __hermes_reported=1
  __hermes_state=$(builtin trap - DEBUG; builtin unset ${commandTagName}; builtin export -p
    builtin cd .; builtin printf 'cwd %q' "$PWD")
  case $__hermes_state in "$__hermes_known") builtin return 0 ;; esac
  builtin local LC_ALL=C at
  builtin printf -v __hermes_state %q "$__hermes_state"
  for ((at = 0; at < \${#__hermes_state}; at += 400)); do
    builtin printf '\\370%sS%s\\n' "$__hermes_mark" "\${__hermes_state:at:400}" >&253
  done
  builtin printf '\\370%sT\\n' "$__hermes_mark" >&253
}`

/**
 * Most streams carry nothing but the end frame, and need no `cat`. SIGUSR1 ends the `cat` of one that does. After
 * that the relay drains the pipe, so that a background child that still holds it never gets SIGPIPE.
 */
const relay: string = `
__hermes_relay() {
  exec 2>/dev/null 3>&- 4>&- 5>&-
  trap : USR1
  local LC_ALL=C lead=$'\\370' first= rest= end=
  if IFS= read -r -d '' -n 1 first; then
    [[ $first != "$lead" ]] || IFS= read -r -d '' -n ${endFrameRest} rest
    if [[ $rest == "\${__hermes_mark}E$__hermes_key"* ]]; then end=$lead$rest
    else
      printf %s "$first$rest"
      [[ -z $first || ($first == "$lead" && \${#rest} -lt ${endFrameRest}) ]] && printf '\\0'
      cat
    fi
  fi
  trap '' USR1
  printf '%s\\370%sC%s\\n' "$end" "$__hermes_mark" "$__hermes_key"
  exec >/dev/null
  read -r -d '' -n 1 first && exec cat
}`

// What follows runs outside any function and on line 1, so that a command sees what it would under `bash -c`.
const oneLine = (script: string): string => script.trim().replace(/\n\s*/g, " ")

const quietly = "</dev/null >/dev/null 2>&1"

const command: string = oneLine(`
  exec 253>&2;
  eval "$__hermes_restore" 2>/dev/null || { printf '\\370%sG\\n' "$__hermes_mark" >&2; exit 125; };
  trap '{ __hermes_report; } ${quietly}' EXIT;
  eval "$__hermes_command";
  { __hermes_status=$?; __hermes_report; } ${quietly};
  builtin exit $__hermes_status`)

/** In a subshell `$$` names the warm shell, so a command that mentions it gets a bash of its own. */
const commandInOwnShell: string = oneLine(`
  exec -a bash "$BASH" --noprofile --norc -c
    'IFS= read -r -d "" __hermes_line <&252; exec 252<&-; eval "$__hermes_line"'
  252< <(printf 'eval %q; __hermes_mark=%q __hermes_restore=%q __hermes_command=%q; %s'
    "$(declare -f __hermes_report)" "$__hermes_mark" "$__hermes_restore" "$__hermes_command" "$__hermes_body")`)

/** The command never learns the key, so nothing that it prints can pass for its end. */
const supervise: string = oneLine(`
  exec 5> >(__hermes_relay >&3); exec 6> >(__hermes_relay >&4); exec 3>&- 4>&-;
  set -m;
  (
    set +m; unset __hermes_key __hermes_line; export ${commandTagName}=$__hermes_tag;
    case $__hermes_command in *'$$'* | *'\${$'*) ${commandInOwnShell} ;; esac;
    eval "$__hermes_body"
  ) <&0 >&5 2>&6 5>&- 6>&- &
  set +m; wait $!; __hermes_status=$?; trap '' PIPE;
  printf '\\370%sE%s%03d\\n' "$__hermes_mark" "$__hermes_key" $__hermes_status >&5;
  printf '\\370%sE%s%03d\\n' "$__hermes_mark" "$__hermes_key" $__hermes_status >&6`)

const serve: string = oneLine(`
  exec 3>&1 4>&2 >/dev/null 2>&1;
  __hermes_report 253>&3; __hermes_reported= __hermes_state=;
  hash cat || { echo "cat: not found" >&4; exit 127; };
  printf '\\370%sR%s\\n' "$__hermes_mark" $$ >&3;
  trap __hermes_end_session EXIT; trap exit HUP INT PIPE TERM; set -m;
  while IFS= read -r __hermes_line; do eval "$__hermes_line"; done`)

/** It takes no user text, so it needs no more quoting than every login shell shares. */
export const shellArgv = (sessionTag: string): ReadonlyArray<string> => [
  "env",
  "BASH_ENV=",
  `${sessionTagName}=${sessionTag}`,
  "bash",
  "--noprofile",
  "--norc",
  "-c",
  'IFS= read -r __hermes_line && eval "$__hermes_line"'
]

const library: string = quote([report, relay, sweepScript].join("\n").replace(/\n\s+/g, "\n"))

/** The first line a shell reads. */
export const bootLine = (mark: string): string =>
  `unset BASH_ENV; __hermes_mark=${mark} __hermes_body=${quote(command)} __hermes_supervise=${quote(supervise)}; eval ${library}; ${serve}`

export interface RunRequest {
  readonly command: string
  readonly key: string
  readonly tag: string
  /** Absent when the shell already holds them. */
  readonly setup: { readonly restore: string; readonly known: string } | undefined
}

const assignments = ({ command: text, key, tag, setup }: RunRequest): string =>
  `__hermes_key=${key} __hermes_tag=${tag} __hermes_command=${quote(text)}` +
  (setup === undefined ? "" : ` __hermes_restore=${quote(setup.restore)} __hermes_known=${quote(setup.known)}`)

/** Runs a command with no input, and keeps the shell listening. */
export const runLine = (request: RunRequest): string =>
  `${assignments(request)}; eval "$__hermes_supervise" </dev/null & __hermes_job=$!; disown`

/** Runs one last command, whose input is the rest of the shell's own. `cat` makes that a pipe, for `/dev/stdin`. */
export const runWithInputLine = (request: RunRequest): string =>
  `${assignments(request)}; trap - EXIT HUP INT PIPE TERM; set +m; exec < <(exec cat 3>&- 4>&-); eval "$__hermes_supervise"; exit 0`

/** Stops forwarding what the last command's background children write. */
export const cutLine = 'kill -USR1 -- "-$__hermes_job"'

/** Exits, and leaves the session's processes running. */
export const detachLine = "trap - EXIT; exit 0"
