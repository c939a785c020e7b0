/** The sandbox's side of a run. It needs only bash and a few core utilities, so any image will do. */
import type { TerminalSize } from "../../domain/terminal/Job.js"
import { quotePosix } from "../../domain/text/shellWords.js"

/** In memory, and the sandbox's own on every backend. */
const pipes = "/dev/shm/.hermes-run"

const inBash = (script: string, ...flags: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...["env", "BASH_ENV=", "bash", "--noprofile", "--norc", ...flags, "-c", script]
]

/** The id of the program's process group. */
const group = "-$(<program.pid)"

/**
 * The bridge. It runs each text on its input, and prints each message that is posted to `messages`, with a hook's
 * input after it. Both end with a zero byte. When its input ends, as when `hermes` dies, so does the program.
 */
export const bridgeArgv: ReadonlyArray<string> = inBash(`trap '' HUP INT TERM
umask 077; mkdir ${pipes} && cd ${pipes} && mkfifo messages start resume out err || exit
exec 3<>messages 2>/dev/null
while read -r -u 3 kind id; do printf '%s %s\\n' "$kind" "$id"; [[ -n $id ]] && cat -- "$id.call"; printf '\\0'; done &
echo $! >bridge.pid; echo prepared >messages
while IFS= read -r -d '' order; do eval "$order"; done
kill -s KILL -- ${group} "$(<bridge.pid)"`)

/** `guard AGENT`: hands the call to the bridge, and ends as the reply says. */
export const guardScript: string = `cd ${pipes} && kill -0 "$(<bridge.pid)" && cat >$$.call && mkfifo $$.reply || exit 2
exec 3<>$$.reply
echo "$1 $$" >messages
until read -r -t 1 -u 3 status; do kill -0 "$(<bridge.pid)" || exit 2; done
IFS= read -r -u 3 stdout; IFS= read -r -u 3 stderr
rm -f $$.call $$.reply
[[ -z $stdout ]] || printf '%s\\n' "$stdout"
[[ -z $stderr ]] || printf '%s\\n' "$stderr" >&2
exit "$status"
`

const oneLine = (text: string): string => quotePosix(text.replace(/\p{Cc}+/gu, " ").trim())

export interface Start {
  readonly argv: ReadonlyArray<string>
  readonly cwd: string
  readonly environment: ReadonlyArray<readonly [string, string]>
  /** Printed if the sandbox has no such program. */
  readonly notFound: string
}

/** Variables travel in the bridge's input, and so appear in no command line and on no disk. */
const startScript = ({ argv, cwd, environment, notFound }: Start): string =>
  [
    `unset BASH_ENV; cd -- ${quotePosix(cwd)} || exit 125`,
    ...environment.map(([name, value]) => `export ${quotePosix(`${name}=${value}`)} 2>/dev/null`),
    `set -- ${argv.map(quotePosix).join(" ")}`,
    `type -P -- "$1" >/dev/null || [[ $1 == */* && -e $1 ]] || { printf '%s\\n' ${oneLine(notFound)} >&2; exit 127; }`,
    'exec -- "$@"'
  ].join("\n")

const sizing = ({ rows, columns }: TerminalSize): string => `stty rows ${rows} cols ${columns}`

/** What the bridge can be told. */
export const orders = {
  start: (start: Start): string => `printf %s ${quotePosix(startScript(start))} >start &`,
  signal: (name: string): string => `kill -s ${name} -- ${group}`,
  resize: (size: TerminalSize): string => `${sizing(size)} <"$(<tty)"`,
  resume: "echo >resume",
  /** The program's next write then fails, as it would on the host. */
  closeOutput: (stream: "out" | "err"): string => `kill -s KILL "$(<${stream}.pid)"`,
  reply: (id: string, status: number, stdout: string, stderr: string): string =>
    `[[ -p ${id}.reply ]] && printf '%s\\n' ${status} ${oneLine(stdout)} ${oneLine(stderr)} 1<>${id}.reply`
}

export interface Wiring {
  /** Absent means that the program's streams are pipes. */
  readonly terminal: TerminalSize | undefined
  /** Whether its stderr goes where its stdout does. */
  readonly isMerged: boolean
}

/** Copies the stderr of a program whose other streams are a terminal. */
export const errorsArgv: ReadonlyArray<string> = inBash(`cd ${pipes} && echo $$ >err.pid && exec cat err`)

/**
 * The program is a job of this shell, so that Ctrl-Z can stop it. Off a terminal it gets real pipes, since
 * `/dev/stdout` cannot be opened on a socket. What it leaves running is ended if it would keep those open.
 * Bash gives up its script when Ctrl-C kills a job, so the exit trap ends that run.
 */
const supervise = ({ terminal, isMerged }: Wiring): string => {
  const errors = isMerged ? "2>&1" : "2>err"
  const copyErrors = isMerged ? "" : 'cat err >&2 & echo $! >err.pid; copies+=" $!"'
  return `cd ${pipes} || exit 125; trap : HUP INT QUIT TERM
${terminal ? `${sizing(terminal)}; tty >tty` : `cat out & echo $! >out.pid; copies=$!; ${copyErrors}`}
finish() {
  trap - EXIT
  for open in /proc/[0-9]*/fd/*; do
    [[ $open -ef out || $open -ef err ]] || continue
    open=\${open#/proc/}; open=\${open%%/*}
    [[ " $copies $(cat err.pid) " == *" $open "* ]] || kill -s KILL "$open"
  done
  [[ -z $copies ]] || wait $copies
  exit "$1"
}
follow() {
  local status=$?
  ((status > 128)) && [[ -n $(jobs -s) ]] || finish $status
  echo stopped >messages; read -r <resume; fg "%?start" >/dev/null; follow
}
trap 'finish 130' EXIT; set -m; exec 2>/dev/null
(${terminal ? "exec" : "exec < <(exec cat) >out"} ${errors}; echo $BASHPID >program.pid; echo started >messages; eval "$(<start)")
follow`
}

/** Only with `-m` from the start does bash keep the terminal once its stderr is closed. */
export const programArgv = (wiring: Wiring): ReadonlyArray<string> =>
  inBash(supervise(wiring), ...(wiring.terminal === undefined ? [] : ["-m"]))

/** The same on a terminal that is made inside the sandbox, so that the program never holds the caller's. */
export const onOwnTerminal = (argv: ReadonlyArray<string>): ReadonlyArray<string> =>
  inBash(`command -v script >/dev/null || { echo "hermes: a terminal needs script, from util-linux. Install it." >&2; exit 125; }
SHELL=$BASH exec script -q -e -c ${quotePosix(`exec ${argv.map(quotePosix).join(" ")}`)} /dev/null`)
