/**
 * The sandbox side of the channel. It needs bash 3.2, `cat` and `sleep`, and writes no file.
 *
 *     shell               reads one request a line and ends processes; when its input ends, it ends the session's
 *     └─ runner           starts each command, waits for it and reports its end
 *        ├─ relay         copies the command's stdout pipe to the channel
 *        ├─ relay         the same for stderr
 *        └─ command       a subshell in a process group of its own, which may be forked before its request comes
 *
 * Each command writes to pipes that no other process holds, so a child that outlives it can be cut off without being
 * killed. A frame is the byte 0xF8, the shell's random mark, a kind, a payload and a newline, written at once and short
 * enough (512 bytes) that a pipe never mixes it with other output. `docs/internals/architecture.md` lists the kinds.
 */
import { quote } from "../../domain/text/shellWords.js"
import { commandTagName, replyWith, sessionTagName, sweepScript } from "./sweepScript.js"

export const markLength = 16
export const keyLength = 16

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
__hermes_closed() {
  printf '\\370%sC%s%s\\n' "$__hermes_mark" "$__hermes_key" "$1"
}
__hermes_drain() {
  exec >/dev/null
  read -r -d '' -n 1 && exec cat
}
__hermes_relay() {
  exec 2>/dev/null 3>&- 4>&- 5>&- 6>&- 8<&-
  __hermes_copy; __hermes_closed; __hermes_drain
}`

/** The runner's descriptor of the pipe on which a command says `+` as it starts, and then each lasting relay a digit. */
const answers = 251

/**
 * Serves one command after another. When the pipe has closed, it answers with its stream's number, or with 0 if
 * nothing came: such a stream needs no `cat`. On descriptor 7 the runner sends an empty line before each command, a
 * status to report before leaving, or `-` to leave in silence.
 */
const lastingRelay: string = `
__hermes_lasting_relay() {
  exec 2>/dev/null 3>&- 4>&- 5>&- 6>&- 8<&- 9>&- ${answers}<>/proc/self/fd/${answers}
  local LC_ALL=C order first nul
  trap '' USR1
  while read -r -u 7 order && [[ -z $order ]]; do
    IFS= read -r -d '' -n 1 first || { printf 0 >&${answers}; continue; }
    [[ -n $first ]] && nul= || nul=1
    __hermes_copy "$first" $nul || { __hermes_closed; read -r -u 7; __hermes_drain; return; }
    printf $1 >&${answers}
  done
  [[ $order == - ]] || __hermes_closed "$order"
}`

// What follows runs outside any function and on line 1, so that a command sees what it would under `bash -c`.
const oneLine = (script: string): string => script.trim().replace(/\n\s*/g, " ")

const quietly = "</dev/null >/dev/null 2>&1"

/** The command starts with a `$?` of 0, which a bare `exit` returns. */
const command: string = oneLine(`
  eval "$__hermes_exports $__hermes_enter" 2>/dev/null || { printf '\\370%sG\\n' "$__hermes_mark" >&253; exit 125; };
  if [[ -n $__hermes_reported ]]; then eval "$__hermes_command"; exit; fi;
  trap '{ __hermes_report; } ${quietly}' EXIT;
  eval "$__hermes_command";
  { __hermes_status=$?; __hermes_report; } ${quietly};
  builtin exit $__hermes_status`)

/** In a subshell `$$` names the warm shell and `$!` a relay, so a command that mentions either gets a bash of its own. */
const needsOwnShell = (text: string): boolean => /\$\{?[$!]/.test(text)

const commandInOwnShell: string = oneLine(`
  exec -a bash "$BASH" --noprofile --norc -c
    'IFS= read -r -d "" __hermes_line <&252; exec 252<&-; eval "$__hermes_line"'
  252< <(printf 'eval %q; __hermes_mark=%q __hermes_home=%q __hermes_exports=%q __hermes_enter=%q __hermes_command=%q; %s'
    "$(declare -f __hermes_report)" "$__hermes_mark" "$__hermes_home" "$__hermes_exports" "$__hermes_enter" "$__hermes_command" "$__hermes_body")`)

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

/** The command never learns the key, so nothing that it prints can pass for its end. `take` gives it its request and input. */
const startCommand = (take: string): string => `
  set -m;
  (
    exec 253>&2; set +m; unset __hermes_key; ${take};
    [[ -z $__hermes_merged ]] || exec 2>&1;
    unset __hermes_line; export ${commandTagName}=$__hermes_tag;
    [[ -z $__hermes_apart ]] || eval "$__hermes_own";
    ${command}
  ) <&0 >&5 2>&6 3>&- 4>&- 5>&- 6>&- 7>&- 9>&- &
  set +m`

const endFrame = (kind: string): string =>
  `printf '\\370%s${kind}%s%d\\n' "$__hermes_mark" "$__hermes_key" $__hermes_status`

/** Runs a command on relays of its own. A frame with no status stands in for a relay that was killed. */
const supervise: string = oneLine(`
  ${startCommand("exec <&8 8<&-")}; wait $!; __hermes_status=$?; trap : PIPE;
  ${forStreams(({ channel, pipe }) => `${endFrame("E")} >&${pipe} || __hermes_closed >&${channel}; exec ${pipe}>&-`)};
  __hermes_relays=(\${__hermes_next[@]})`)

/** bash reads a line a byte at a time, but from version 4.1 a known length at once. So `#LENGTH` may announce the next. */
const eachLine = (action: string): string => `while IFS= read -r __hermes_line; do
  [[ $__hermes_line != '#'* ]] || read -r -N \${__hermes_line:1} __hermes_line || IFS= read -r __hermes_line || break;
  ${action}; done`

/** `line` is ASCII. The length includes its newline. */
const announced = (line: string): string => `#${line.length + 1}\n${line}`

/**
 * The runner's requests come as a length, a space and the text: bash would write each line on its own. The length has
 * a leading zero, so a reader can wait for a request by taking one byte, and still leave the request to another.
 */
const readRequest: string = oneLine(`
  TMOUT= IFS= read -r -d ' ' __hermes_line &&
  { TMOUT= read -r -N $__hermes_line __hermes_line || IFS= read -r -n $__hermes_line __hermes_line; }`)

const wakeRelays: string = `exec 5>/proc/self/fd/5 6>/proc/self/fd/6 && echo >&7 && echo >&9`

const replaceRelays: string = `echo - >&7; echo - >&9; exec ${answers}< <(:); ${forStreams(
  ({ index, channel, pipe, control }) => `
    exec ${pipe}< <(:); exec ${control}> >(exec 7<&0 <&${pipe} >&${channel}; __hermes_lasting_relay ${index + 1});
    __hermes_relays[${index}]=$!`
)}; __hermes_lasting=1`

const relaysLive: string = `[[ ${streams.map(({ index }) => `-e /proc/\${__hermes_relays[${index}]}/fd/0`).join(" && ")} ]]`

/**
 * A subshell that was forked ahead takes the exports and reads its own request. It leaves if that is no command. If a
 * relay was killed while it waited, it leaves the request to the runner, which starts new ones.
 */
const takeRequest: string = `
  exec ${answers}>/proc/self/fd/${answers};
  [[ -n $__hermes_tag ]] || {
    eval "$__hermes_exports" 2>/dev/null; __hermes_exports=;
    TMOUT= read -r -N 1 __hermes_line && ${relaysLive} && ${readRequest} && eval "$__hermes_line";
    [[ -n $__hermes_tag ]] || exit; };
  printf + >&${answers}; exec <&8 8<&- ${answers}>&-`

/**
 * The time only decides whether the pipes serve again. With `-N`, a timeout can leave a byte in bash's buffer, and the
 * next request would start with it.
 */
const awaitAnswers = (count: number): string => `read -r -n ${count} -t 0.025 -u ${answers} __hermes_line`

/**
 * The runner keeps only a reading end of each pipe, and opens it again for the next command. Once both have closed, all
 * output is in the channel, and the runner reports the end there. Otherwise a background child or a slow reader holds
 * them up: the end then goes through the pipes, and the next command gets new ones.
 */
const onLastingRelays: string = `
  trap : PIPE;
  while __hermes_tag=; [[ -n $__hermes_ahead ]] || { ${readRequest}; }; do
    [[ -n $__hermes_ahead ]] || { eval "$__hermes_line"; [[ -n $__hermes_tag ]] || continue; };
    [[ -n $__hermes_lasting ]] && ${wakeRelays} || { ${replaceRelays}; ${wakeRelays}; };
    ${startCommand(takeRequest)}; exec 5</proc/self/fd/5 6</proc/self/fd/6;
    wait $!; __hermes_status=$?;
    read -r -N 1 -u ${answers} __hermes_line;
    if [[ $__hermes_line != + ]]; then
      __hermes_ahead=; ${awaitAnswers(1)} || __hermes_lasting=;
    elif ! ${awaitAnswers(2)}; then
      __hermes_ahead= __hermes_lasting=;
      ${forStreams(
        ({ channel, pipe, control }) =>
          `echo $__hermes_status >&${control} && ${endFrame("E")} >/proc/self/fd/${pipe} || __hermes_closed >&${channel}`
      )};
    elif [[ $__hermes_line == *2* ]]; then
      ${forStreams(({ channel }) => `__hermes_closed $__hermes_status >&${channel}`)};
    else ${endFrame("D")} >&3; fi;
  done`

/** An old bash would put the first job after a process substitution in the shell's own group, so `(:)` goes first. */
const onNewRelays: string = `
  ((BASH_VERSINFO > 4)) || (:); ${startRelays};
  while ${readRequest}; do
    __hermes_tag=; eval "$__hermes_line"; [[ -z $__hermes_tag ]] || { eval "$__hermes_supervise"; ${startRelays}; };
  done`

/** Relays last where a pipe that has closed can be opened again, as on Linux. Elsewhere new ones start ahead of each command. */
const runner: string = oneLine(`
  exec 7>&- 8</dev/null 9<&-;
  if [[ $BASH_VERSINFO -gt 4 && $OSTYPE == linux* && -p /proc/self/fd/0 ]]; then ${onLastingRelays}; else ${onNewRelays}; fi`)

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
      printf '0%d %s' \${#__hermes_line} " \${__hermes_line:1}" >&7 ;;
    *) eval "$__hermes_line" ;;
  esac`)}`)

const library: string = quote([report, relay, lastingRelay, sweepScript].join("\n").replace(/\n\s+/g, "\n"))

/** These wait in variables, so that each is parsed only when it runs. */
const parts: string = Object.entries({
  body: command,
  own: commandInOwnShell,
  supervise,
  loop: runner
})
  .map(([name, script]) => `__hermes_${name}=${quote(script)}`)
  .join(" ")

/** A function from the environment, such as `module`, can change the state under any name. Each command then reports. */
const findFunctions = "__hermes_no_functions=; compgen -A function >/dev/null 2>&1 || __hermes_no_functions=1"

/** The first line a shell reads. It keeps the home that it was given, which file tools protect whatever `HOME` becomes. */
export const bootLine = (mark: string, key: string): string =>
  `unset BASH_ENV; __hermes_mark=${mark} __hermes_key=${key} __hermes_home=$HOME ${parts}; ${findFunctions}; eval ${library}; ${serve}`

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

export interface Setup {
  /** Shell text that gives a fresh shell the session's exports. */
  readonly exports: string
  /** Shell text that then enters the directory, or fails. */
  readonly enter: string
  /** The report that the shell need not send. */
  readonly known: string
}

export interface RunRequest {
  readonly command: string
  readonly tag: string
  readonly merged: boolean
  readonly reportsState: boolean
  /** Absent when the shell already holds them. */
  readonly setup: Setup | undefined
}

const assignments = ({ command: text, tag, merged, reportsState, setup }: RunRequest): string =>
  `__hermes_tag=${tag} __hermes_merged=${merged ? 1 : ""} __hermes_apart=${needsOwnShell(text) ? 1 : ""} __hermes_command=${quote(text)} __hermes_reported=${reportsState ? "" : "$__hermes_no_functions"}` +
  (setup === undefined
    ? ""
    : ` __hermes_exports=${quote(`${setup.exports};`)} __hermes_enter=${quote(setup.enter)} __hermes_known=${quote(setup.known)}`)

/**
 * Runs a command with no input, and keeps the shell listening. While the setup stays, each command's subshell is forked
 * ahead. An empty request sends that subshell away if it has the wrong setup, or exports that would reach a new bash.
 */
export const runLine = (request: RunRequest): string =>
  request.setup === undefined && !needsOwnShell(request.command)
    ? announced(`>__hermes_ahead=1 ${assignments(request)}`)
    : `>\n${announced(`>${assignments(request)}`)}`

/** Podman drops the output that is still on its way when a process exits, or when input arrives after that. */
const linger = `wait \${__hermes_relays[@]}; read -r -d '' -n 1 <&8 && exec cat <&8; exit 0`

const runOn = (input: string, request: RunRequest): string =>
  `${assignments(request)}; trap - EXIT HUP INT PIPE TERM; exec 8${input}; ${startRelays}; eval "$__hermes_supervise"`

/** Runs one last command, whose input is the rest of the shell's own. `cat` makes that a pipe, for `/dev/stdin`. */
export const runWithInputLine = (request: RunRequest): string =>
  announced(`${runOn("< <(exec cat 3>&- 4>&-)", request)}; ${linger}`)

/**
 * Runs a command that reads a known length from the shell's own input. The shell goes on only if the key comes next, so
 * input that the command left unread is never taken for a request.
 */
export const runOnOwnInputLine = (request: RunRequest): string =>
  announced(
    `${runOn("<&0", request)}; IFS= read -r -n ${keyLength} __hermes_line; [[ $__hermes_line == "$__hermes_key" ]] || { ${linger}; }`
  )

export const resumeLine = (key: string): string => key + replyWith("1")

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
