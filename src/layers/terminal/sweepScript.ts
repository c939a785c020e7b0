/**
 * Finds and signals a command's or a session's processes from inside the sandbox. A process is ours when it carries
 * our tag in its environment, shares a process group or (for a session) the shell's Unix session with ours, or
 * descends from one that is ours. The shell's own group is left out: its runner and relays end when their input does.
 * On Linux this starts no process, so it works when the process limit is reached.
 */

export const sessionTagName = "HERMES_SESSION_TAG"
export const commandTagName = "HERMES_COMMAND_TAG"

/**
 * The session's tag for the shell that replaces one. A tag covers those that came before it, and not those after. So a
 * lost shell that learns of its loss late spares its successors, and the latest shell still ends everything.
 */
export const nextTag = (tag: string): string => (tag.length < 1000 ? `${tag}+` : tag)

/**
 * Prints each process id that it is given, and its Unix session. On macOS `ps` shows every session as 0 and `pgrep`
 * cannot select one, so an interpreter makes the call. Ruby comes with the system, and its `python3` may be a stub.
 */
const sessions: string = `
__hermes_sessions() {
  [[ ! -x /usr/bin/ruby ]] || exec -c /usr/bin/ruby --disable-gems -e 'ARGV.each { |pid| puts "#{pid} #{Process.getsid(pid.to_i)}" rescue nil }' "$@"
  exec -c "$(type -P python3)" -IS -c $'import os, sys\\nfor pid in sys.argv[1:]:\\n try: print(pid, os.getsid(int(pid)))\\n except OSError: pass' "$@"
}`

/**
 * Fills `parent`, `group` and `born` by process id, and marks in `ours` each process that has the tag `$1`. A /proc
 * entry is never older than its process, so one that is older than `__hermes_epoch` cannot be ours and is not read.
 * Without /proc, awk cuts the lines of `ps` short: bash reads a pipe byte by byte, and sweeps would pile up. macOS
 * hides the environment of its own programs, so a job's shell has its tags as arguments too, and its Unix session counts.
 */
const list: string = `
__hermes_list() {
  local tag=$1 first=\${1%%+*} entry pid line
  if [[ -r /proc/$$/stat ]]; then
    for entry in /proc/$$ /proc/[0-9]*; do
      [[ $entry -ot $__hermes_epoch && $entry != /proc/$$ ]] && continue
      pid=\${entry#/proc/} line=
      IFS= read -r -d '' line <$entry/stat
      set -- \${line##*) }
      [[ $# -ge 20 && $1 != Z ]] || continue
      parent[pid]=$2 group[pid]=$3 born[pid]=\${20}
      [[ $3 != "\${group[$$]}" ]] || continue
      [[ $4 == $$ && $tag == ${sessionTagName}=* ]] && ours[pid]=1
      while IFS= read -r -d '' line; do [[ $line == "$first"* && $line != "$tag+"* ]] && ours[pid]=1 && break; done <$entry/environ
    done
  else
    while read -r pid entry leader line; do
      parent[pid]=$entry group[pid]=$leader born[pid]=0
      [[ $line == 1 ]] && ours[pid]=1
    done < <(exec -c ps axeww -o pid= -o ppid= -o pgid= -o state= -o command= |
      exec -c awk -v first="$first" -v tag="$tag" '$4 !~ /^Z/ { print $1, $2, $3, (index($0, " " first) && !index($0, " " tag "+")) }')
    for pid in \${!ours[@]}; do [[ \${group[pid]} != "\${group[$$]}" ]] || unset "ours[$pid]"; done
    [[ $tag == ${sessionTagName}=* || \${#ours[@]} -gt 0 ]] || return 0
    while read -r pid leader; do
      [[ \${group[pid]} != "\${group[$$]}" && $leader -gt 1 ]] || continue
      [[ -n \${ours[leader]} || ($leader == $$ && $tag == ${sessionTagName}=*) ]] && ours[pid]=1
    done < <(__hermes_sessions \${!parent[@]})
  fi
}`

/**
 * `__hermes_sweep SIGNAL TAG [SUPERVISOR]` leaves the number of processes found in `__hermes_left`. Those found are
 * remembered with their start time, since a process that loses its parent can no longer be traced to it. SIGTERM
 * goes out once: asking again only covers a command that had not started yet. A child of the runner that still shares
 * its input waits for a request, and is no command.
 */
const sweep: string = `
__hermes_sweep() {
  local LC_ALL=C pid leader grew=1 parent=() group=() born=() ours=()
  [[ $2 == "$__hermes_sweeping" ]] || { __hermes_sweeping=$2; __hermes_found=(); }
  [[ $1 == TERM && \${#__hermes_found[@]} -gt 0 ]] && set -- 0 "$2" "$3"
  __hermes_list "$2"
  for pid in \${!parent[@]}; do
    [[ \${__hermes_found[pid]} == "\${born[pid]}" ]] && ours[pid]=1
    [[ -n $3 && \${parent[pid]} == "$3" && \${group[pid]} != "\${group[$3]}" ]] || continue
    [[ $3 == "$__hermes_runner" && /proc/$pid/fd/0 -ef /proc/$3/fd/0 ]] || ours[pid]=1
  done
  while [[ -n $grew && \${#ours[@]} -gt 0 ]]; do
    grew=
    for pid in \${!parent[@]}; do
      [[ -z \${ours[pid]} && \${group[pid]} != "\${group[$$]}" ]] || continue
      [[ -n \${ours[\${parent[pid]}]}\${ours[\${group[pid]}]} ]] && ours[pid]=1 grew=1
    done
  done
  __hermes_left=0
  for pid in \${!ours[@]}; do
    __hermes_found[pid]=\${born[pid]} __hermes_left=$((__hermes_left + 1))
    [[ \${group[pid]} == "$pid" && $pid -gt 1 ]] && kill -s $1 -- -$pid
    [[ -n \${ours[\${group[pid]}]} ]] || kill -s $1 $pid
  done
}`

/** Runs when the shell exits, also because the host died. `__hermes_patience` is the grace, in twentieths of a second. */
const endSession: string = `
__hermes_end_session() {
  local tag=${sessionTagName}=$${sessionTagName} turn
  trap '' HUP INT PIPE TERM
  exec 7>&-
  __hermes_sweep TERM $tag
  for ((turn = 0; __hermes_left > 0 && turn < __hermes_patience; turn++)); do
    __hermes_sweep 0 $tag; ((__hermes_left == 0)) || sleep 0.05
  done
  for ((turn = 0; __hermes_left > 0 && turn < 20; turn++)); do __hermes_sweep KILL $tag; done
  exit 0
}`

export const sweepScript: string = [sessions, list, sweep, endSession].join("\n")

/** Shell text that answers the host with a number. */
export const replyWith = (number: string): string => `printf '\\370%sK%s\\n' "$__hermes_mark" ${number} >&3`

export type Signal = "TERM" | "KILL" | "0"

/** `supervisor` is shell text. With `reply`, the shell answers with a frame that holds the number of processes found. */
export const sweepLine = (signal: Signal, tag: string, supervisor: string, reply: boolean): string =>
  `__hermes_sweep ${signal} ${commandTagName}=${tag} ${supervisor}${reply ? `; ${replyWith("$__hermes_left")}` : ""}`

export const graceLine = (seconds: number): string => `__hermes_patience=${Math.ceil(Math.min(seconds, 3600) * 20)}`

/** For a session's first shell: no process that exists yet is the session's. The open file keeps its time. */
export const epochLine = "exec 9</proc/$$/stat && __hermes_epoch=/proc/$$/fd/9"

/**
 * Kills those of these processes that are still the session's. A shell that got SIGTERM would sweep too, and each of
 * the two would wait out the grace for the other.
 */
export const killShellsLine = (pids: ReadonlyArray<number>): string =>
  `__hermes_cull() { local LC_ALL=C pid parent=() group=() born=() ours=(); __hermes_list ${sessionTagName}=$${sessionTagName}; for pid; do [[ -z \${ours[pid]} ]] || kill -KILL $pid; done; }; __hermes_cull ${pids.join(" ")}`
