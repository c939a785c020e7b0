/** A container's or a pod's main process. It keeps the container up, and ends once nothing else has run there for long enough. */

/** Not empty while the container is about to stop. The engine makes /dev/shm anew at each start. */
const closing = "/dev/shm/.hermes-closing"

/** Nothing in the container drops privileges, so it has no SETUID, and apt must be told not to switch user. */
const prepareApt = `{ [ -d /etc/apt/apt.conf.d ] && echo 'APT::Sandbox::User "root";' >/etc/apt/apt.conf.d/99hermes; } 2>/dev/null`

/**
 * Plain sh. `$0` is this text, `$1` the seconds of a nap, and `$2` how many quiet naps end it, or 0 for never.
 *
 * - A command may come and go within one nap. It leaves a gap between the process ids of two naps.
 * - A shell that cannot fork exits, which at the process limit would stop the container. So it replaces itself.
 * - It says that it is closing before its last look, and a new process reads that before it does anything. So either
 *   the container stays, or the process is ended before it has started.
 */
const script: string = `${prepareApt}
exec 2>/dev/null
trap 'exec /bin/sh -c "$0" "$0" "$@"' EXIT
trap 'trap - EXIT; exit 0' TERM
alone() {
  for entry in /proc/[0-9]*; do
    case $entry in /proc/1 | /proc/$$ | /proc/$last) continue ;; esac
    read -r line <$entry/stat || continue
    case \${line##*) } in Z*) ;; *) return 1 ;; esac
  done
}
quiet=0 last=0
while :; do
  sleep $1 &
  [ $! = $((last + 1)) ] || quiet=0
  last=$!
  if [ $2 != 0 ] && [ $quiet -ge $2 ]; then
    echo 1 >${closing}
    alone && trap - EXIT && exit 0
    true >${closing}
  fi
  alone && quiet=$((quiet + 1)) || quiet=0
  wait $last || quiet=0
done`

const longestNap = 30

/** The arguments of `sh -c`. */
export const keepAlive = (idleSeconds: number): Array<string> => {
  const nap = idleSeconds === 0 ? 86_400 : Math.min(Math.ceil(idleSeconds / 10), longestNap)
  return [script, script, String(nap), String(Math.min(Math.ceil(idleSeconds / nap), 2 ** 31 - 1))]
}

export const admittedByte = 6

/** Shell text that prints `admittedByte` once the container is sure to stay up for this process. */
export const awaitAdmission: string = `[ ! -s ${closing} ] || sleep 1; printf '\\00${admittedByte}'`
