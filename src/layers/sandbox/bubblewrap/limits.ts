/** How the system-call filter and the process limit reach a process that enters the sandbox, and so inherits neither. */
import { readFileSync, renameSync, writeFileSync } from "node:fs"
import { release } from "node:os"
import type { SystemCallFilter } from "../../../domain/sandbox/bubblewrap/systemCallFilter.js"
import { isRoot } from "./idMaps.js"
import type { Programs } from "./programs.js"

/** `prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)`, and then the rest of the line. */
const loadWithPerl = `my ($call, $hex) = splice @ARGV, 0, 2; my $filter = pack "H*", $hex;
syscall($call + 0, 22, 2, pack("S x![P] P", length($filter) / 8, $filter), 0, 0) == 0 or die "seccomp: $!\\n";
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\\n"`

/**
 * Goes before the words that enter, so no process in the sandbox is ever without the filter. A recent `setpriv` can
 * load one, and the systems that are older have Perl. `folder` is out of the sandbox's reach.
 */
export const filtered = (programs: Programs, filter: SystemCallFilter | undefined, folder: string): Array<string> => {
  const setpriv = [programs.setpriv, "--no-new-privs"]
  if (filter === undefined) return [...setpriv, "--"]
  const hex = Buffer.from(filter.program).toString("hex")
  if (programs.perl !== undefined)
    return [...setpriv, "--", programs.perl, "-e", loadWithPerl, String(filter.prctl), hex]
  writeFileSync(`${folder}/filter.${process.pid}`, filter.program)
  renameSync(`${folder}/filter.${process.pid}`, `${folder}/filter`)
  return [...setpriv, "--seccomp-filter", `${folder}/filter`, "--"]
}

/** Before Linux 5.14 the limit counts the user's processes on the whole machine. */
const countsBySandbox = (): boolean => {
  const [major = 0, minor = 0] = release().split(".").map(Number)
  return major > 5 || (major === 5 && minor >= 14)
}

/** No process can raise it. */
const ownLimit = (): number =>
  Number(/^Max processes +\S+ +(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1] ?? Number.MAX_SAFE_INTEGER)

/** Goes after the words that enter. The kernel exempts root from it. */
export const limited = (programs: Programs, pidsLimit: number): Array<string> =>
  pidsLimit === 0 || isRoot() || !countsBySandbox()
    ? []
    : [programs.prlimit, `--nproc=${Math.min(pidsLimit, ownLimit())}`, "--"]

/** The kernel gives out the lowest 300 ids only once. */
const reservedIds = 300
const highestId: number = 2 ** 22

/**
 * For root: the words that, run in the sandbox's namespaces, limit its process ids. Before Linux 6.14 that setting is
 * the whole machine's. So another user writes it, whose one capability counts only in the sandbox, and there it fails.
 */
export const limitIds = (programs: Programs, pidsLimit: number): Array<string> => [
  ...[programs.setpriv, "--reuid=65534", "--inh-caps=-all,+sys_admin", "--ambient-caps=+sys_admin", "--"],
  ...[programs.bash, "--noprofile", "--norc", "-c"],
  `[ $EUID = 65534 ] && echo ${Math.min(pidsLimit + reservedIds, highestId)} >/proc/sys/kernel/pid_max`
]
