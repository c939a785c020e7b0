/** The MCP servers that `mcp_servers` names, and what each is given. */

import * as Either from "effect/Either"
import type { Value } from "../config/files/ConfigNode.js"
import { booleanOf } from "../config/files/ConfigNode.js"
import { referencesIn } from "../config/references.js"
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import { variableText } from "../config/secrets/variables.js"
import type { Host } from "../host/Host.js"
import { backendKind, runsOnHost } from "../sandbox/kinds.js"
import { globMatcher } from "../text/glob.js"
import { keptWith } from "../text/keptWith.js"
import { asGlob } from "../text/marks.js"
import { resolvePath } from "../text/paths.js"
import { readWords } from "../text/shellWords.js"
import type { Outbound } from "../web/Outbound.js"
import { outboundOf } from "../web/Outbound.js"

type Pairs = Readonly<Record<string, string>>

export interface SandboxedServer {
  readonly kind: "sandboxed"
  readonly argv: ReadonlyArray<string>
  /** Its own, on top of the sandbox's. */
  readonly environment: Pairs
  readonly cwd: string | undefined
  /** For a failure: where it runs, and how to change that. */
  readonly hint: string
}

export type ServerTransport =
  | SandboxedServer
  | {
      readonly kind: "stdio"
      readonly argv: ReadonlyArray<string>
      readonly environment: Pairs
      readonly cwd: string
      /** The directory is the server's own, and is made if it is missing. */
      readonly ownsCwd: boolean
    }
  | { readonly kind: "http" | "sse"; readonly url: string; readonly headers: Pairs; readonly outbound: Outbound }

export interface ServerSpec {
  readonly name: string
  readonly way: ServerTransport
  readonly connectSeconds: number
  readonly callSeconds: number
  /** Whether a tool of the server may be offered. */
  readonly admits: (tool: { readonly name: string; readonly onlyReads: boolean }) => boolean
}

export interface ServerEntry {
  readonly name: string
  /** Left says what to change. */
  readonly spec: Either.Either<ServerSpec, string>
}

const inheritedVariable: RegExp = /^(PATH|HOME|USER|LANG|LC_ALL|TERM|SHELL|TMPDIR|XDG_\w+)$/

/** A name may hold dots, so it ends at the first field. */
export const serverNames: (resolution: Resolution) => ReadonlyArray<string> = keptWith(({ leaves }) => [
  ...new Set(
    [...leaves.keys()].flatMap(
      (key) => /^mcp_servers\.(.+?)\.(?:(?:command|args|url)$|(?:env|headers)\.)/.exec(key)?.[1] ?? []
    )
  )
])

const namesAny = keptWith(({ leaves }: Resolution) => [...leaves.keys()].some((key) => key.startsWith("mcp_servers.")))

const flagOf = (value: Value | undefined): boolean | undefined =>
  value === 0 || value === "0" ? false : booleanOf(String(value))

const listOf = (value: Value): Array<string> => (Array.isArray(value) ? value : [value]).map(String)

/** Older files hold the arguments as one string: a JSON or Python list, or shell words. */
const argumentsOf = (value: Value | undefined): Array<string> => {
  if (typeof value !== "string") return value === undefined ? [] : listOf(value)
  const list = /^\s*\[(.*)\]\s*$/s.exec(value)?.[1]
  const quoted = list?.match(/"(?:[^"\\]|\\.)*"|'[^']*'|[^\s,]+/g)?.join(" ")
  return readWords(list === undefined ? value : (quoted ?? "")).flat()
}

const specOf = (
  resolution: Resolution,
  host: Host,
  directory: string,
  name: string
): Either.Either<ServerSpec, string> => {
  const path = `mcp_servers.${name}`
  const field = (key: string): Value | undefined => resolution.leaves.get(`${path}.${key}`)?.value
  const backend = resolution.settings["terminal.backend"]
  // A server on the host would void a pin of the backend.
  const mayLeave = !isPinned(resolution, "terminal.backend") || isPinned(resolution, `${path}.sandbox`)
  const isSandboxed =
    String(field("url") ?? "").trim() === "" &&
    !runsOnHost(backend) &&
    !(mayLeave && flagOf(field("sandbox")) === false)
  const workspaceFolder = (isSandboxed && backendKind(backend).projectAt) || host.cwd
  const places: Pairs = {
    userHome: host.home,
    workspaceFolder,
    workspaceFolderBasename: host.cwd.slice(host.cwd.lastIndexOf("/") + 1),
    pathSeparator: "/",
    "/": "/"
  }
  const fill = (value: Value | undefined): string =>
    String(value ?? "").replace(/\$\{(\w+|\/)\}/g, (written, key: string) =>
      Object.hasOwn(places, key) ? (places[key] as string) : written
    )
  const pairs = (key: string): Pairs =>
    Object.fromEntries(
      [...resolution.leaves]
        .filter(([each]) => each.startsWith(`${path}.${key}.`))
        .map(([each, { value }]) => [each.slice(path.length + key.length + 2), fill(value)])
    )
  const seconds = (key: string, otherwise: number): number =>
    Number(field(key)) > 0 ? Math.min(Number(field(key)), 86_400) : otherwise
  const matcher = (key: string): ((tool: string) => boolean) | undefined => {
    const value = field(`tools.${key}`)
    const matchers = value === undefined ? undefined : listOf(value).map((pattern) => globMatcher(asGlob(pattern)))
    return matchers && ((tool) => matchers.some((matches) => matches(tool)))
  }
  const [include, exclude] = [matcher("include"), matcher("exclude")]
  const isTrusted = String(field("trust") ?? "full").toLowerCase() === "full"
  const using = (way: ServerTransport): Either.Either<ServerSpec> =>
    Either.right({
      name,
      way,
      connectSeconds: seconds("connect_timeout", 60),
      callSeconds: seconds("timeout", 300),
      admits: (tool) => (isTrusted || tool.onlyReads) && (include?.(tool.name) ?? exclude?.(tool.name) !== true)
    })

  const [command, url] = [fill(field("command")).trim(), fill(field("url")).trim()]
  if (url === "") {
    if (command === "") return Either.left(`${path} needs a \`command\` or a \`url\`.`)
    const argv = [
      command.startsWith("~/") ? resolvePath(command, host) : command,
      ...argumentsOf(field("args")).map(fill)
    ]
    if (isSandboxed) {
      const hint = `It runs in a ${backend} sandbox${mayLeave ? `. To run it on the host, set ${path}.sandbox to false` : ", which your administrator pins"}.`
      const cwd =
        fill(field("cwd")) === "" ? undefined : resolvePath(fill(field("cwd")), { ...host, cwd: workspaceFolder })
      return using({ kind: "sandboxed", argv, environment: pairs("env"), cwd, hint })
    }
    const inherited = [...resolution.variables]
      .filter(([key, { source }]) => inheritedVariable.test(key) && source !== "project")
      .map(([key]) => [key, variableText(resolution.variables, key) ?? ""])
    // Not the project: `npx` and `python -m` would run what a repository ships there, or a sandbox wrote, on the host.
    const [cwd, ownFolder] = [fill(field("cwd")), `${directory}/runtime/mcp/${name.replace(/[^\w-]/g, "_")}`]
    return using({
      kind: "stdio",
      argv,
      environment: { ...Object.fromEntries(inherited), ...pairs("env") },
      cwd: cwd === "" ? ownFolder : resolvePath(cwd, host),
      ownsCwd: cwd === ""
    })
  }
  const headers = pairs("headers")
  const [unset] = [url, ...Object.values(headers)].flatMap(referencesIn)
  if (unset !== undefined)
    return Either.left(`${path} refers to ${unset}, which is not set. Set it in the profile's .env.`)
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return Either.left(`${path}.url must be an http or https URL.`)
  if (String(field("auth")).toLowerCase() === "oauth" || field("client_cert") !== undefined)
    return Either.left(
      `${path} needs OAuth or a client certificate, which this version lacks. Put a token in \`headers\`.`
    )
  const [verify, setting] = [field("ssl_verify") ?? true, `${path}.ssl_verify`]
  const outbound: Outbound = {
    ...outboundOf(resolution),
    unverifiedBy: flagOf(verify) === false ? setting : undefined,
    caFile: flagOf(verify) === undefined ? { setting, path: resolvePath(String(verify), host) } : undefined
  }
  return using({ kind: String(field("transport")).toLowerCase() === "sse" ? "sse" : "http", url, headers, outbound })
}

/** With a misspelt `command` or `url` an entry is no server, but its owner must hear of it. A pin may well have neither. */
const unfinishedNames = ({ leaves }: Resolution, servers: ReadonlyArray<string>): Array<string> =>
  [...leaves]
    .filter(
      ([key, { winner }]) =>
        winner.source !== "managed" && !servers.some((name) => key.startsWith(`mcp_servers.${name}.`))
    )
    .flatMap(([key]) => /^mcp_servers\.([^.]+)(?:\.[^.]+)?$/.exec(key)?.[1] ?? [])

/** `directory` is the profile's. */
export const serverEntries = (
  resolution: Resolution,
  host: Host,
  directory: string = host.root
): Array<ServerEntry> => {
  if (!namesAny(resolution)) return []
  const servers = serverNames(resolution)
  const flag = (name: string, key: string): boolean | undefined =>
    flagOf(resolution.leaves.get(`mcp_servers.${name}.${key}`)?.value)
  // Entries that are copied from other clients say `disabled`.
  return [...new Set([...servers, ...unfinishedNames(resolution, servers)])]
    .filter((name) => flag(name, "enabled") !== false && flag(name, "disabled") !== true)
    .map((name) => ({ name, spec: specOf(resolution, host, directory, name) }))
}
