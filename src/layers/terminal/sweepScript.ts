/**
 * Finds and signals a command's or a session's processes from inside the sandbox. A process is ours when it carries
 * our tag in its environment, shares a process group or (for a session) the shell's Unix session with ours, or
 * descends from one that is ours. On Linux this starts no process, so it works when the process limit is reached.
 */

export const sessionTagName = "HERMES_SESSION_TAG"
export const commandTagName = "HERMES_COMMAND_TAG"

/** Fills `parent`, `group` and `born` by process id, and marks in `ours` each process that has the tag `$1`. */
const list: string = `
__hermes_list() {
  local tag=$1 entry pid line
  if [[ -r /proc/$$/stat ]]; then
    for entry in /proc/$$ /proc/[0-9]*; do
      pid=\${entry#/proc/} line=
      IFS= read -r -d '' line <$entry/stat
      set -- \${line##*) }
      [[ $# -ge 20 && $1 != Z ]] || continue
      parent[pid]=$2 group[pid]=$3 born[pid]=\${20}
      : \${__hermes_since:=\${20}}
      [[ $pid != $$ && \${20} -ge $__hermes_since ]] || continue
      [[ $4 == $$ && $tag == ${sessionTagName}=* ]] && ours[pid]=1
      while IFS= read -r -d '' line; do [[ $line == "$tag" ]] && ours[pid]=1 && break; done <$entry/environ
    done
  else
    while read -r pid entry leader line; do
      [[ $line != Z* ]] || continue
      parent[pid]=$entry group[pid]=$leader born[pid]=0
      [[ $pid != $$ && $line == *" $tag"* ]] && ours[pid]=1
    done < <(exec -c ps axeww -o pid= -o ppid= -o pgid= -o state= -o command=)
    ours[\${parent[$$]}]=
  fi
}`

/**
 * `__hermes_sweep SIGNAL TAG [SUPERVISOR]` leaves the number of processes found in `__hermes_left`. Those found are
 * remembered with their start time, since a process that loses its parent can no longer be traced to it. SIGTERM
 * goes out once: asking again only covers a command that had not started yet.
 */
const sweep: string = `
__hermes_sweep() {
  local LC_ALL=C pid leader grew=1 parent=() group=() born=() ours=() groups=()
  [[ $2 == "$__hermes_sweeping" ]] || { __hermes_sweeping=$2; __hermes_found=(); }
  [[ $1 == TERM && \${#__hermes_found[@]} -gt 0 ]] && set -- 0 "$2" "$3"
  __hermes_list "$2"
  for pid in \${!parent[@]}; do
    [[ \${__hermes_found[pid]} == "\${born[pid]}" ]] && ours[pid]=1
    [[ -n $3 && \${parent[pid]} == "$3" && \${group[pid]} != "\${group[$3]}" ]] && ours[pid]=1
  done
  while [[ -n $grew && \${#ours[@]} -gt 0 ]]; do
    grew=
    for pid in \${!parent[@]}; do
      [[ -z \${ours[pid]} && $pid != $$ ]] || continue
      [[ -n \${ours[\${parent[pid]}]}\${ours[\${group[pid]}]} ]] && ours[pid]=1 grew=1
    done
  done
  __hermes_left=0
  for pid in \${!ours[@]}; do
    [[ -n \${ours[pid]} ]] || continue
    __hermes_found[pid]=\${born[pid]} __hermes_left=$((__hermes_left + 1))
    [[ \${group[pid]} == "$pid" ]] && kill -s $1 -- -$pid
    [[ -n \${ours[\${group[pid]}]} ]] || kill -s $1 $pid
  done
}`

/** Runs when the shell exits, also because the host died. `__hermes_patience` is the grace, in twentieths of a second. */
const endSession: string = `
__hermes_end_session() {
  local tag=${sessionTagName}=$${sessionTagName} turn
  trap '' HUP INT PIPE TERM
  __hermes_sweep TERM $tag
  for ((turn = 0; __hermes_left > 0 && turn < __hermes_patience; turn++)); do
    __hermes_sweep 0 $tag; ((__hermes_left == 0)) || sleep 0.05
  done
  for ((turn = 0; __hermes_left > 0 && turn < 20; turn++)); do __hermes_sweep KILL $tag; done
  exit 0
}`

export const sweepScript: string = [list, sweep, endSession].join("\n")

export type Signal = "TERM" | "KILL" | "0"

/** `supervisor` is shell text. With `reply`, the shell answers with a frame that holds the number of processes found. */
export const sweepLine = (signal: Signal, tag: string, supervisor: string, reply: boolean): string =>
  `__hermes_sweep ${signal} ${commandTagName}=${tag} ${supervisor}` +
  (reply ? `; printf '\\370%sK%s\\n' "$__hermes_mark" $__hermes_left >&3` : "")

/** A shell looks only at processes younger than itself, unless it inherits a session from an earlier shell. */
export const sessionLine = (graceSeconds: number, inherited: boolean): string =>
  `__hermes_patience=${Math.ceil(Math.min(graceSeconds, 3600) * 20)}${inherited ? " __hermes_since=0" : ""}`
