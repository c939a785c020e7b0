/** All that one SSH connection needs, from the lines that apply to its host. */
import * as Either from "effect/Either"
import { resolvePath } from "../../text/paths.js"
import type { Directive, Read } from "./directives.js"
import { refuse } from "./directives.js"
import { pathVariables } from "./SshSpec.js"
import type { Selection, Target } from "./selectDirectives.js"

export interface Hop {
  /** The name that was asked for, which may be an alias. */
  readonly alias: string
  readonly host: string
  readonly port: number
  readonly user: string
  /** 0 means either. */
  readonly family: 0 | 4 | 6
  /** Empty means the usual key files. */
  readonly identityFiles: ReadonlyArray<string>
  readonly identitiesOnly: boolean
  readonly agent: string | undefined
  /** The host's name in `known_hosts`. */
  readonly label: string
  readonly knownHosts: ReadonlyArray<string>
  /** Absent means that a new host's key is not recorded. */
  readonly recordIn: string | undefined
  readonly refusesNewHosts: boolean
  readonly connectSeconds: number
  readonly aliveSeconds: number
  readonly aliveCount: number
}

/** The facts about our side that the file can refer to. */
export interface Local {
  readonly home: string
  readonly localUser: string
  readonly uid: number
  readonly hostname: string
  readonly variables: Readonly<Record<string, string>>
}

/** Each with the value that turns it off, and what to do instead. */
const unsupported: Readonly<Record<string, readonly [off: RegExp, fix: string]>> = {
  proxycommand: [/^none$/i, "Use ProxyJump, or set it to none"],
  canonicalizehostname: [/^(no|false)$/i, "Give the full name in HostName, and set it to no"],
  bindaddress: [/^$/, "Leave it out"],
  bindinterface: [/^$/, "Leave it out"],
  knownhostscommand: [/^none$/i, "Put the key in known_hosts, and set it to none"],
  revokedhostkeys: [/^none$/i, "Mark the keys @revoked in known_hosts, and set it to none"]
}

const secondsIn: Readonly<Record<string, number>> = { "": 1, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 }

/** Timers overflow at 24 days. */
const maxSeconds = 86_400

const durationOf = (text: string): number | undefined =>
  /^\d+([smhdw]\d+)*[smhdw]?$/.test(text)
    ? Array.from(text.matchAll(/(\d+)(\D?)/g)).reduce(
        (sum, [, n, unit = ""]) => sum + Number(n) * (secondsIn[unit] ?? 1),
        0
      )
    : undefined

export const portOf = (text: string): number | undefined =>
  /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65_535 ? Number(text) : undefined

const oneOf =
  <A>(choices: Readonly<Record<string, A>>) =>
  (text: string): A | undefined =>
    Object.hasOwn(choices, text) ? choices[text] : undefined

const flags = { yes: true, true: true, no: false, false: false }

const isNone = (line: Directive | undefined): boolean => line?.values[0]?.toLowerCase() === "none"

/** Replaces each `%x` and `${NAME}`, both of which are keys of `known` as they are written. */
export const expand = (line: Directive, text: string, known: Readonly<Record<string, string>>): Read<string> => {
  const reference = /%.?|\$\{[^}]*\}/g
  const unknown = text.match(reference)?.find((each) => known[each] === undefined)
  if (unknown === undefined) return Either.right(text.replace(reference, (each) => known[each] ?? each))
  const hint = unknown.startsWith("$") ? ` It knows ${pathVariables.join(", ")}, if the profile has them.` : ""
  return refuse(line, `uses ${unknown}, which hermes cannot expand.${hint} Write the value out.`)
}

export const hostTokens = ({
  alias,
  host,
  port,
  user
}: Pick<Hop, "alias" | "host" | "port" | "user">): Record<string, string> => ({
  "%%": "%",
  "%h": host,
  "%n": alias,
  "%p": String(port),
  "%r": user
})

export const toHop = (target: Target, { hostName: host, first, identityFiles }: Selection, local: Local): Read<Hop> =>
  Either.gen(function* () {
    const { home, variables } = local
    for (const line of first.values()) {
      const rule = oneOf(unsupported)(line.keyword)
      if (rule !== undefined && !rule[0].test(line.values[0] ?? ""))
        yield* refuse(
          line,
          `is not supported, and ignoring it could reach the wrong host. ${rule[1]} for ${target.host}.`
        )
    }
    const value = <A>(
      keyword: string,
      parse: (text: string) => A | undefined,
      expected: string
    ): Read<A | undefined> => {
      const line = first.get(keyword)
      const parsed = line && parse(line.values.join(" ").toLowerCase())
      return line !== undefined && parsed === undefined ? refuse(line, `must be ${expected}.`) : Either.right(parsed)
    }
    // Without a limit, a silent server would hold commands for ever, so 0 means ours.
    const seconds = (keyword: string): Read<number> =>
      Either.map(
        value(keyword, (text) => (text === "none" ? 0 : durationOf(text)), "a time, such as 30 or 1m"),
        (found) => Math.min(found || 15, maxSeconds)
      )

    const port = target.port ?? (yield* value("port", portOf, "a port from 1 to 65535")) ?? 22
    const place = {
      alias: target.host,
      host,
      port,
      user: target.user ?? first.get("user")?.values[0] ?? local.localUser
    }
    const keyAlias = first.get("hostkeyalias")?.values[0]?.toLowerCase()
    const known = {
      ...hostTokens(place),
      "%d": home,
      "%i": String(local.uid),
      "%k": keyAlias ?? target.host,
      "%L": local.hostname.replace(/\..*/, ""),
      "%l": local.hostname,
      "%u": local.localUser,
      ...Object.fromEntries(Object.entries(variables).map(([name, text]) => [`\${${name}}`, text]))
    }
    const paths = (line: Directive | undefined): Read<Array<string>> =>
      line === undefined || isNone(line)
        ? Either.right([])
        : Either.all(
            line.values.map((text) =>
              Either.map(expand(line, text, known), (path) => resolvePath(path, { cwd: home, home }))
            )
          )

    const agent = first.get("identityagent")
    const usesOwnAgent = agent === undefined || /^(\$?SSH_AUTH_SOCK|\$\{SSH_AUTH_SOCK\})$/.test(agent.values[0] ?? "")
    const userFiles = first.has("userknownhostsfile")
      ? yield* paths(first.get("userknownhostsfile"))
      : [`${home}/.ssh/known_hosts`, `${home}/.ssh/known_hosts2`]
    // Nobody is there to ask.
    const strictness = oneOf({ ...flags, ask: true, off: false, "accept-new": false })
    return {
      ...place,
      family: (yield* value("addressfamily", oneOf({ any: 0, inet: 4, inet6: 6 } as const), "any, inet or inet6")) ?? 0,
      identityFiles: [...new Set((yield* Either.all(identityFiles.map(paths))).flat())],
      identitiesOnly: (yield* value("identitiesonly", oneOf(flags), "yes or no")) ?? false,
      agent: usesOwnAgent
        ? variables.SSH_AUTH_SOCK
        : (yield* paths({ ...agent, values: agent.values.map((text) => text.replace(/^\$(\w+)$/, "${$1}")) }))[0],
      label: keyAlias ?? (port === 22 ? host : `[${host}]:${port}`),
      knownHosts: [...userFiles, ...(yield* paths(first.get("globalknownhostsfile")))],
      recordIn: userFiles[0] === "/dev/null" ? undefined : userFiles[0],
      refusesNewHosts: (yield* value("stricthostkeychecking", strictness, "yes, accept-new, ask or no")) ?? false,
      connectSeconds: yield* seconds("connecttimeout"),
      aliveSeconds: yield* seconds("serveraliveinterval"),
      aliveCount:
        (yield* value("serveralivecountmax", (text) => (/^\d+$/.test(text) ? Number(text) : undefined), "a number")) ||
        3
    }
  })
