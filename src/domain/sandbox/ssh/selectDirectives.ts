/**
 * Which lines of `~/.ssh/config` apply to a host. As in OpenSSH, the first value of each keyword wins. The `ssh-config`
 * package is not used, because it skips `Include` and negated `Match` criteria, and starts programs to decide.
 */
import * as Either from "effect/Either"
import { resolvePath } from "../../text/paths.js"
import type { Directive, Read } from "./directives.js"
import { parseDirectives, refuse } from "./directives.js"
import { matchesList, matchesWildcard } from "./patterns.js"

export interface SshFiles {
  /** A missing file is empty. */
  readonly read: (path: string) => Read<string>
  /** The paths that a pattern names, in order. */
  readonly glob: (pattern: string) => ReadonlyArray<string>
}

export interface Target {
  readonly host: string
  readonly user: string | undefined
  readonly port: number | undefined
  /** Whether the way to the host is settled, as it is behind an earlier jump host. */
  readonly isRouted: boolean
  readonly isPinned: boolean
}

export interface Selection {
  /** The host after `HostName`. */
  readonly hostName: string
  /** `ProxyJump` and `ProxyCommand` exclude each other, so both are under `proxy`. */
  readonly first: ReadonlyMap<string, Directive>
  readonly identityFiles: ReadonlyArray<Directive>
  readonly warnings: ReadonlyArray<string>
}

/** Whether a block applies, or the `Match` line that only running something could decide. */
type Applies = boolean | Directive

const redirecting: ReadonlySet<string> = new Set(["hostname", "proxy", "hostkeyalias", "canonicalizehostname"])

/** These decide where we land or whom we trust, so none is skipped on a guess. */
const decisive: ReadonlySet<string> = new Set([
  ...redirecting,
  ...["user", "port", "addressfamily", "bindaddress", "bindinterface", "stricthostkeychecking"],
  ...["userknownhostsfile", "globalknownhostsfile", "knownhostscommand", "revokedhostkeys"]
])

const maxIncludeDepth = 16

const both = (one: Applies, other: Applies): Applies => (one === false || other === true ? one : other)

export const selectDirectives = (
  target: Target,
  files: SshFiles,
  { home, localUser }: { readonly home: string; readonly localUser: string }
): Read<Selection> => {
  const first = new Map<string, Directive>()
  const identityFiles: Array<Directive> = []
  const warnings: Array<string> = []
  let wantsFinalPass = false
  let finalName: string | undefined

  const hostName = (): string =>
    finalName ??
    first.get("hostname")?.values[0]?.replace(/%[%h]/g, (token) => (token === "%h" ? target.host : "%")) ??
    target.host

  const criterion = (name: string, patterns: () => string): boolean | undefined => {
    if (name === "all") return true
    if (name === "final" || name === "canonical") return finalName !== undefined
    const list = patterns()
    const among = (text: string, names: string): boolean =>
      matchesList(names.split(","), (pattern) => matchesWildcard(pattern, text))
    if (name === "host") return among(hostName().toLowerCase(), list.toLowerCase())
    if (name === "originalhost") return among(target.host.toLowerCase(), list.toLowerCase())
    if (name === "user") return among(target.user ?? first.get("user")?.values[0] ?? localUser, list)
    return name === "localuser" ? among(localUser, list) : undefined
  }

  const match = (line: Directive): Applies => {
    const words = line.values.flatMap((value) => /^(!?[a-z]+)=(.*)$/i.exec(value)?.slice(1) ?? [value])
    let applies: Applies = true
    for (let word = words.shift(); word !== undefined; word = words.shift()) {
      const name = word.toLowerCase().replace(/^!/, "")
      wantsFinalPass ||= name === "final"
      const holds = criterion(name, () => words.shift() ?? "")
      applies = both(applies, holds === undefined ? line : holds !== word.startsWith("!"))
    }
    return applies
  }

  const isSettled = (key: string): boolean =>
    first.has(key) ||
    (key === "user" && target.user !== undefined) ||
    (key === "port" && target.port !== undefined) ||
    (key === "proxy" && target.isRouted) ||
    (key === "hostname" && finalName !== undefined)

  const take = (line: Directive, applies: true | Directive): Read<void> => {
    const key = /^proxy(jump|command)$/.test(line.keyword) ? "proxy" : line.keyword
    if (isSettled(key)) return Either.void
    if (target.isPinned && redirecting.has(key)) {
      if (!["none", "no", "%h", target.host].includes(line.values[0] ?? ""))
        warnings.push(`${line.place}: ${line.name} is ignored, because terminal.ssh_host is pinned.`)
    } else if (applies !== true) {
      const cause = `depends on the Match at ${applies.place}, and hermes does not evaluate Match exec, localnetwork or tagged`
      if (decisive.has(key)) return refuse(line, `${cause}. Set it for ${target.host} in a Host block above that line.`)
      if (key.startsWith("identit")) warnings.push(`${line.place}: ${line.name} is ignored: it ${cause}.`)
    } else if (key === "identityfile") identityFiles.push(line)
    else first.set(key, line)
    return Either.void
  }

  const walk = (file: string, outer: Applies, depth: number): Read<void> =>
    Either.gen(function* () {
      let applies = outer
      for (const line of yield* parseDirectives(file, yield* files.read(file))) {
        if (line.keyword === "host") {
          const name = finalName ?? target.host
          const matches = matchesList(line.values, (pattern) => matchesWildcard(pattern, name))
          applies = both(outer, matches)
        } else if (line.keyword === "match") applies = both(outer, match(line))
        else if (applies === false) continue
        else if (line.keyword !== "include") yield* take(line, applies)
        else if (depth === maxIncludeDepth)
          yield* refuse(line, `is nested over ${maxIncludeDepth} deep. Check for a file that includes itself.`)
        else {
          const paths = line.values.flatMap((value) => files.glob(resolvePath(value, { cwd: `${home}/.ssh`, home })))
          for (const path of paths) yield* walk(path, applies, depth + 1)
        }
      }
    })

  return Either.gen(function* () {
    yield* walk(`${home}/.ssh/config`, true, 0)
    // An IPv6 address may name an interface, whose case matters.
    finalName = hostName().includes(":") ? hostName() : hostName().toLowerCase()
    if (wantsFinalPass) yield* walk(`${home}/.ssh/config`, true, 0)
    return { hostName: finalName, first, identityFiles, warnings }
  })
}
