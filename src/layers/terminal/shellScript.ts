/**
 * The sandbox side of the channel. It needs bash 3.2, `cat` and `sleep`, and writes no file.
 *
 *     shell               reads one request a line and ends processes; when its input ends, it ends the session's
 *     └─ runner           starts each command, waits for it and writes the end frames
 *        ├─ relay         copies the command's stdout pipe to the channel
 *        ├─ relay         the same for stderr
 *        └─ command       a subshell in a process group of its own
 *
 * Each command writes to pipes that no other process holds, so a child that outlives it can be cut off without being
 * killed. A frame is the byte 0xF8, the shell's random mark, a kind, a payload and a newline, written at once and short
 * enough (512 bytes) that a pipe never mixes it with other output. `docs/internals/architecture.md` lists the kinds.
 */
import { mayChangeState } from "../../domain/terminal/ShellState.js"
import { quote } from "../../domain/text/shellWords.js"
import { commandTagName, replyWith, sessionTagName, sweepScript } from "./sweepScript.js"

export const markLength = 16
export const keyLength = 16

/** What follows the first byte of an end frame: mark, kind, key, three digits of status and the newline. */
const endFrameRest: number = markLength + 1 + keyLength + 4

/** Stands in a report for a value that is still the one that `givenLine` named. */
export const asGiven = "__hermes_as_given"

/** Shell text that keeps these variables' values out of the reports. */
export const givenLine = (given: ReadonlyMap<string, string>): string =>
  given.size === 0 ? "" : `__hermes_given=(${[...given].flat().map(quote).join(" ")}); `

/**
 * Reports the directory and the exports on descriptor 253, unless they are as the host knows them. It cuts twice,
 * because each cut of a string costs as much as the whole string.
 */
const report: string = `
__hermes_report() {
  builtin set +aeuvx
  [[ -z $__hermes_reported ]] || builtin return 0
  __hermes_reported=1
  __hermes_state=$(builtin trap - DEBUG; builtin unset ${commandTagName}
    for ((__hermes_at = 0; __hermes_at < \${#__hermes_given[@]}; __hermes_at += 2)); do
      __hermes_name=\${__hermes_given[__hermes_at]}
      case \${!__hermes_name-${asGiven}} in ("\${__hermes_given[__hermes_at + 1]}") builtin printf -v "$__hermes_name" ${asGiven} ;; esac
    done
    builtin export -p
    builtin cd .; builtin printf 'cwd %q' "\${PWD%/.}")
  case $__hermes_state in "$__hermes_known") builtin return 0 ;; esac
  builtin local LC_ALL=C big piece at
  builtin printf -v __hermes_state %q "$__hermes_state"
  for ((big = 0; big < \${#__hermes_state}; big += 20000)); do
    piece=\${__hermes_state:big:20000}
    for ((at = 0; at < \${#piece}; at += 400)); do
      builtin printf '\\370%sS%s\\n' "$__hermes_mark" "\${piece:at:400}" >&253
    done
  done
  builtin printf '\\370%sT\\n' "$__hermes_mark" >&253
}`

/**
 * `copy` fails if SIGUSR1 ends its `cat` before the pipe has closed. The relay then drains the pipe, so that a
 * background child that still holds it never gets SIGPIPE.
 */
const relay: string = `
__hermes_copy() {
  local copier=
  trap 'kill -KILL $copier' USR1
  printf %s "$1"; [[ -z $2 ]] || printf '\\0'
  cat <&0 & copier=$!
  wait $copier || { wait; copier=; }
  trap '' USR1
  [[ -n $copier ]]
}
__hermes_drain() {
  printf '\\370%sC%s%s\\n' "$__hermes_mark" "$__hermes_key" "$1"
  exec >/dev/null
  read -r -d '' -n 1 && exec cat
}
__hermes_relay() {
  exec 2>/dev/null 3>&- 4>&- 5>&- 6>&- 8<&-
  __hermes_copy; __hermes_drain
}`

/**
 * Serves one command after another, until a background child keeps its pipe. On descriptor 7 the runner sends a newline
 * when a command starts, and a dot before its end frame: only then is it safe to wait for a frame's length. Most
 * streams carry nothing but that frame, and need no `cat`.
 */
const lastingRelay: string = `
__hermes_lasting_relay() {
  exec 2>/dev/null 3>&- 4>&- 5>&- 6>&- 8<&- 9>&-
  local LC_ALL=C lead=$'\\370' first rest end nul status empty
  trap '' USR1
  while rest= end= nul= status= empty=; read -r -u 7; do
    IFS= read -r -d '' -n 1 first || break
    if [[ $first == "$lead" ]] && read -t 0 -u 7; then
      IFS= read -r -d '' -n ${endFrameRest} rest && [[ \${#rest} -lt ${endFrameRest} ]] && nul=1
      if [[ $rest == "\${__hermes_mark}E$__hermes_key"* ]]; then
        end=$lead$rest status=\${rest: -4:3} rest=
        IFS= read -r -d '' -n 1 -t 0.1 first
        case $? in 0) ;; 1) empty=1 ;; *) break ;; esac
      fi
    fi
    [[ -n $first ]] || nul=1
    [[ -n $empty ]] || { status=; __hermes_copy "$end$first$rest" $nul || break; }
    printf '\\370%sC%s%s\\n' "$__hermes_mark" "$__hermes_key" "$status"
  done
  exec 7<&-
  __hermes_drain "$status"
}`

// What follows runs outside any function and on line 1, so that a command sees what it would under `bash -c`.
const oneLine = (script: string): string => script.trim().replace(/\n\s*/g, " ")

const quietly = "</dev/null >/dev/null 2>&1"

const command: string = oneLine(`
  eval "$__hermes_restore" 2>/dev/null || { printf '\\370%sG\\n' "$__hermes_mark" >&253; exit 125; };
  trap '{ __hermes_report; } ${quietly}' EXIT;
  eval "$__hermes_command";
  { __hermes_status=$?; __hermes_report; } ${quietly};
  builtin exit $__hermes_status`)

/** In a subshell `$$` names the warm shell and `$!` a relay, so a command that mentions either gets a bash of its own. */
const commandInOwnShell: string = oneLine(`
  exec -a bash "$BASH" --noprofile --norc -c
    'IFS= read -r -d "" __hermes_line <&252; exec 252<&-; eval "$__hermes_line"'
  252< <(printf 'eval %q; __hermes_mark=%q __hermes_home=%q __hermes_restore=%q __hermes_command=%q; %s'
    "$(declare -f __hermes_report)" "$__hermes_mark" "$__hermes_home" "$__hermes_restore" "$__hermes_command" "$__hermes_body")`)

/** For each stream, the runner's descriptors: of the channel, of the command's pipe, and to a lasting relay. */
const streams = [
  { index: 0, channel: 3, pipe: 5, control: 7 },
  { index: 1, channel: 4, pipe: 6, control: 9 }
] as const

const forStreams = (script: (stream: (typeof streams)[number]) => string): string =>
  oneLine(streams.map(script).join("; "))

const startRelays: string = forStreams(
  ({ index, channel, pipe }) => `exec ${pipe}> >(__hermes_relay >&${channel}); __hermes_next[${index}]=$!`
)

/** Between commands the runner keeps only a reading end of each pipe. A relay that no longer listens is replaced. */
const wakeRelays: string = forStreams(({ index, channel, pipe, control }) => {
  const wake = `exec ${pipe}>/proc/self/fd/${pipe} && echo >&${control}`
  return `[[ -n \${__hermes_next[${index}]} ]] && ${wake} || {
    exec ${pipe}< <(:); exec ${control}> >(exec 7<&0 <&${pipe} >&${channel}; __hermes_lasting_relay);
    __hermes_next[${index}]=$!; ${wake}; }`
})

/** Stands in for a relay that was killed. */
const closed = (descriptor: number): string => `printf '\\370%sC%s\\n' "$__hermes_mark" "$__hermes_key" >&${descriptor}`

/** The command never learns the key, so nothing that it prints can pass for its end. */
const supervise = (relays: "lasting" | "new"): string =>
  oneLine(`
  set -m;
  (
    exec 253>&2; [[ -z $__hermes_merged ]] || exec 2>&1;
    set +m; unset __hermes_key __hermes_line; export ${commandTagName}=$__hermes_tag;
    case $__hermes_command in *'$'['$!']* | *'\${'['$!']*) eval "$__hermes_own" ;; esac;
    ${command}
  ) <&8 >&5 2>&6 3>&- 4>&- 5>&- 6>&- 7>&- 8<&- 9>&- &
  set +m; wait $!; __hermes_status=$?; trap : PIPE;
  ${forStreams(({ channel, pipe, control }) => {
    const end = `printf '\\370%sE%s%03d\\n' "$__hermes_mark" "$__hermes_key" $__hermes_status >&${pipe} || ${closed(channel)}`
    return relays === "lasting"
      ? `printf . >&${control}; ${end}; exec ${pipe}</proc/self/fd/${pipe} || exec ${pipe}>&-`
      : `${end}; exec ${pipe}>&-`
  })};
  __hermes_relays=(\${__hermes_next[@]})`)

/** bash reads a line a byte at a time, but from version 4.1 a known length at once. So `#LENGTH` may announce the next. */
const eachLine = (action: string): string => `while IFS= read -r __hermes_line; do
  [[ $__hermes_line != '#'* ]] || read -r -N \${__hermes_line:1} __hermes_line || IFS= read -r __hermes_line || break;
  ${action}; done`

/** `line` is ASCII. The length includes its newline. */
const announced = (line: string): string => `#${line.length + 1}\n${line}`

const eachCommand = (script: string): string =>
  eachLine(`__hermes_tag=; eval "$__hermes_line"; [[ -z $__hermes_tag ]] || { ${script}; }`)

/**
 * Relays last where a pipe that has closed can be opened again, as on Linux. Elsewhere each command gets new ones,
 * which start ahead of it. An old bash would put the first job after a process substitution in the shell's own group,
 * so `(:)` goes first.
 */
const runner: string = oneLine(`
  exec 8</dev/null 9<&-;
  if [[ $BASH_VERSINFO -gt 4 && $OSTYPE == linux* && -p /proc/self/fd/0 ]]; then
    ${eachCommand(`${wakeRelays}; ${supervise("lasting")}`)};
  else
    ((BASH_VERSINFO > 4)) || (:); ${startRelays}; ${eachCommand(`eval "$__hermes_supervise"; ${startRelays}`)};
  fi`)

/** A line that starts with `>` is for the runner, which the first such line starts. */
const serve: string = oneLine(`
  exec 3>&1 4>&2 >/dev/null 2>&1;
  __hermes_report 253>&3; __hermes_reported= __hermes_state=;
  hash cat || { echo "cat: not found" >&4; exit 127; };
  printf '\\370%sR%s\\n' "$__hermes_mark" $$ >&3;
  trap __hermes_end_session EXIT; trap exit HUP INT PIPE TERM;
  ${eachLine(`case $__hermes_line in
    '>'*)
      [[ -n $__hermes_runner ]] || { exec 7> >(eval "$__hermes_loop"); __hermes_runner=$!; };
      printf '#%s\\n%s\\n' \${#__hermes_line} "\${__hermes_line:1}" >&7 ;;
    *) eval "$__hermes_line" ;;
  esac`)}`)

const library: string = quote([report, relay, lastingRelay, sweepScript].join("\n").replace(/\n\s+/g, "\n"))

/** These wait in variables, so that each is parsed only when it runs. */
const parts: string = Object.entries({
  body: command,
  own: commandInOwnShell,
  supervise: supervise("new"),
  loop: runner
})
  .map(([name, script]) => `__hermes_${name}=${quote(script)}`)
  .join(" ")

/** The first line a shell reads. It keeps the home that it was given, which file tools protect whatever `HOME` becomes. */
export const bootLine = (mark: string, key: string): string =>
  `unset BASH_ENV; __hermes_mark=${mark} __hermes_key=${key} __hermes_home=$HOME ${parts}; eval ${library}; ${serve}`

const bootLength: number = bootLine("0".repeat(markLength), "0".repeat(keyLength)).length

/**
 * It holds no user text, so it needs no more quoting than every login shell shares. The first line's length is
 * known too.
 */
export const shellArgv = (sessionTag: string): ReadonlyArray<string> => [
  "env",
  "BASH_ENV=",
  `${sessionTagName}=${sessionTag}`,
  "bash",
  "--noprofile",
  "--norc",
  "-c",
  `{ read -r -N ${bootLength} __hermes_line 2>/dev/null || read -r __hermes_line; } && eval "$__hermes_line"`
]

export interface RunRequest {
  readonly command: string
  readonly tag: string
  readonly merged: boolean
  /** Absent when the shell already holds them. */
  readonly setup: { readonly restore: string; readonly known: string } | undefined
}

const assignments = ({ command: text, tag, merged, setup }: RunRequest): string =>
  `__hermes_tag=${tag} __hermes_merged=${merged ? 1 : ""} __hermes_command=${quote(text)} __hermes_reported=${mayChangeState(text) ? "" : 1}` +
  (setup === undefined ? "" : ` __hermes_restore=${quote(setup.restore)} __hermes_known=${quote(setup.known)}`)

/** Runs a command with no input, and keeps the shell listening. */
export const runLine = (request: RunRequest): string => announced(`>${assignments(request)}`)

/** Podman drops the output that is still on its way when a process exits, or when input arrives after that. */
const linger = `wait \${__hermes_relays[@]}; read -r -d '' -n 1 <&8 && exec cat <&8; exit 0`

/** Runs one last command, whose input is the rest of the shell's own. `cat` makes that a pipe, for `/dev/stdin`. */
export const runWithInputLine = (request: RunRequest): string =>
  announced(
    `${assignments(request)}; trap - EXIT HUP INT PIPE TERM; exec 8< <(exec cat 3>&- 4>&-); ${startRelays}; eval "$__hermes_supervise"; ${linger}`
  )

/** Stops forwarding what the last command's background children write to a stream (0 is stdout, 1 stderr). */
export const cutLine = (stream: number): string => `>kill -USR1 \${__hermes_relays[${stream}]}`

/**
 * Writes an empty frame into a running command's pipe, where there is a /proc. `supervisor` is shell text for a process id.
 * A signal to it would not do: bash can lose a child's status when a trap interrupts `wait`.
 */
export const flushLine = (supervisor: string, stream: 0 | 1, mark: string): string => {
  const pipe = `/proc/${supervisor}/fd/${streams[stream].pipe}`
  return `[[ ! -p ${pipe} ]] || { printf '\\370%sP\\n' ${mark} >>${pipe} 3>&- 4>&- 7>&- & }`
}

/** Replies with 1 if any of the files exists, and otherwise 0. */
export const anyFileLine = (paths: ReadonlyArray<string>): string =>
  `[[ ${paths.map((path) => `! -f ${quote(path)}`).join(" && ")} ]]; ${replyWith("$?")}`

/** Shell text for the process id of the runner. */
export const runnerPid = '"$__hermes_runner"'

/** Exits, and leaves the session's processes running. */
export const detachLine = "trap - EXIT; exit 0"
