/** What of a git config that a sandbox wrote may reach the host. */

/** Keys as `git config --list` spells them, in the file's order. */
export type GitConfig = ReadonlyArray<readonly [key: string, value: string]>

/** Reads the output of `git config --list --null`. A key with no value is true. */
export const parseGitConfig = (listing: string): GitConfig =>
  listing
    .split("\0")
    .filter((entry) => entry !== "")
    .map((entry) => {
      const at = entry.indexOf("\n")
      return at < 0 ? [entry, "true"] : [entry.slice(0, at), entry.slice(at + 1)]
    })

/** Ends the sandbox's copy. Upkeep of refs and worktrees is left to the host, where git's locks cover every process. */
export const sandboxOnlyConfig = `
[gc]
\tauto = 0
\tpackRefs = false
\treflogExpire = never
\treflogExpireUnreachable = never
\tworktreePruneExpire = never
[maintenance]
\tauto = false
`

const isRefName = (name: string): boolean =>
  name.length <= 1024 &&
  /^[^\p{Cc} ~^:?*[\\]+$/u.test(name) &&
  !/^[-/]|(^|\/)\.|\.\.|\/\/|@\{|(\.lock|[/.])$/.test(name)

const branchOf = (key: string): string | undefined => /^branch\.(.+)\.(remote|merge)$/s.exec(key)?.[1]

export interface ConfigChanges {
  /** The keys to set on the host, or with no value to unset. */
  readonly upstreams: ReadonlyArray<readonly [key: string, value: string | undefined]>
  /** The other keys that changed. */
  readonly withheld: ReadonlyArray<string>
}

/** An upstream passes if it is a ref of this repository, or of a remote that the host's config already has. */
export const configChanges = (before: GitConfig, after: GitConfig, host: GitConfig): ConfigChanges => {
  const [was, is] = [new Map(before), new Map(after)]
  const remotes = new Set([".", ...host.flatMap(([key]) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? [])])
  const passes = (key: string): boolean => {
    const branch = branchOf(key)
    if (branch === undefined || !isRefName(branch)) return false
    const [remote, merge] = [is.get(`branch.${branch}.remote`), is.get(`branch.${branch}.merge`)]
    return (
      (remote === undefined || remotes.has(remote)) &&
      (merge === undefined || (merge.startsWith("refs/") && isRefName(merge)))
    )
  }
  const changed = [...new Set([...was.keys(), ...is.keys()])].filter((key) => was.get(key) !== is.get(key))
  return {
    upstreams: changed.filter(passes).map((key) => [key, is.get(key)]),
    withheld: changed.filter((key) => !passes(key))
  }
}

const plainKey =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|sparsecheckout(cone)?)|extensions\.(objectformat|refstorage|relativeworktrees)|user\.(name|email)|init\.defaultbranch|pull\.(rebase|ff)|lfs\.repositoryformatversion|remote\..+\.(fetch|tagopt|mirror|promisor|partialclonefilter)|branch\..+\.(merge|rebase|vscode-merge-base)|submodule\.(.+\.)?active)$/

const addressKey = /^((remote|submodule)\..+\.url|branch\..+\.remote)$/

/** Whether an entry is of the kind that `git init` and `git clone` write, and names no program. */
export const isPlainEntry = ([key, value]: GitConfig[number]): boolean =>
  plainKey.test(key) || (addressKey.test(key) && !/^-|^[\w+.-]+::/.test(value))

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`

export const formatGitConfig = (config: GitConfig): string =>
  config
    .map(([key, value]) => {
      const [first, last] = [key.indexOf("."), key.lastIndexOf(".")]
      const subsection = first === last ? "" : ` ${quoted(key.slice(first + 1, last))}`
      return `[${key.slice(0, first)}${subsection}]\n\t${key.slice(last + 1)} = ${quoted(value)}\n`
    })
    .join("")
