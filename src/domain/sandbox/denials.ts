/** Tells from a failed command's last output whether the sandbox was the cause. */
import { baseName } from "../text/paths.js"

export interface Restrictions {
  /** The project's hidden files and its read-only paths, each from the project's root. */
  readonly secrets: ReadonlyArray<string>
  readonly readOnly: ReadonlyArray<string>
  /** Absent where only the project is restricted. */
  readonly host?: {
    readonly hidden: ReadonlyArray<string>
    readonly home: string
    /** False only where it has neither a route nor the proxy. */
    readonly network: boolean
    readonly pidsLimit: number
  }
}

const cannotWrite = /read-only file system|EROFS|device or resource busy|EBUSY/i
const cannotRead = /permission denied|EACCES|can only add regular files|unsupported file type/i
const isMissing = /no such file|ENOENT|not found|does not exist/i
const cannotFork =
  /(fork|spawn|thread|clone).*(resource temporarily unavailable|EAGAIN)|can(not|'t) (fork|start new thread)/i
const cannotConnect =
  /network is unreachable|ENETUNREACH|EAI_AGAIN|could not resolve host|temporary failure (in name resolution|resolving)/i
const cannotNest =
  /(unshare|namespace|mount|keyctl|bpf|perf_event).*(operation not permitted|EPERM)|no permissions? to creat/i

const names = (line: string, path: string): boolean =>
  new RegExp(`(?<![\\w.-])${path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?![\\w-]|\\.\\w)`).test(line)

const printable = (path: string): string => path.replace(/\p{Cc}/gu, "?")

const causeIn = (line: string, { secrets, readOnly, host }: Restrictions): string | undefined => {
  const isUnwritten = cannotWrite.test(line)
  const secret = (isUnwritten || cannotRead.test(line)) && secrets.find((path) => names(line, baseName(path)))
  if (secret) return `hides the secret file ${printable(secret)}. To show it, add it to terminal.project_secret_files.`
  if (isUnwritten && names(line, ".git"))
    return "keeps git's hooks, worktrees and submodules as they are, and makes no .git at the project's root. No setting allows it: run this on the host."
  const kept = isUnwritten && readOnly.find((path) => names(line, path) || names(line, baseName(path)))
  if (kept) {
    const fix =
      host === undefined ? "mount it with terminal.docker_volumes" : "add it to terminal.bubblewrap_writable_paths"
    return `keeps ${printable(kept)} read-only, because the host runs what is there. To allow changes, ${fix}.`
  }
  if (host === undefined) return undefined
  const spellings = (path: string): Array<string> =>
    path.startsWith(`${host.home}/`) ? [path, `~${path.slice(host.home.length)}`] : [path]
  const hidden =
    (isUnwritten || cannotRead.test(line) || isMissing.test(line)) &&
    host.hidden.find((path) => spellings(path).some((spelling) => names(line, spelling)))
  if (hidden)
    return `hides ${printable(hidden)}, as a credential store or by terminal.bubblewrap_hidden_paths. To pass a credential, use terminal.env_passthrough or terminal.credential_files.`
  if (/read-only file system|EROFS/i.test(line))
    return "can write only to the project, its caches and /tmp. To allow another path, add it to terminal.bubblewrap_writable_paths."
  if (host.pidsLimit > 0 && cannotFork.test(line))
    return `allows ${host.pidsLimit} processes and threads. To allow more, raise terminal.bubblewrap_pids_limit.`
  if (!host.network && cannotConnect.test(line))
    return "has no network. To allow it, see network.mode and terminal.bubblewrap_network."
  return cannotNest.test(line)
    ? "filters system calls such as mount and unshare. To use them, choose another terminal.backend."
    : undefined
}

const notCheckedOut = /^(error|warning): unable to (unlink|create file) .*/gm

/** Git exits 0 from a switch or a pull that could not write a file. These are the lines in which it says so. */
export const staleCheckouts = (output: string): string => output.match(notCheckedOut)?.join("\n") ?? ""

/** One line, without its newline. */
export const explainDenial = (output: string, restrictions: Restrictions): string | undefined => {
  for (const line of output.split("\n")) {
    const cause = causeIn(line.slice(0, 1000), restrictions)
    if (cause === undefined) continue
    const stale =
      staleCheckouts(line) && " Git left the old file, so do not commit it: run `git restore` on it on the host."
    return `hermes: the sandbox ${cause}${stale}`
  }
  return undefined
}
