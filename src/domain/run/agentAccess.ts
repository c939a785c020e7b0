/** What a known agent gets with no set-up: its hosts, placeholders for its keys, its variables and its folders. */
import * as Redacted from "effect/Redacted"
import type { Resolution } from "../config/resolve.js"
import { isFixed } from "../config/resolve.js"
import { historyOf } from "../config/secrets/variables.js"
import type { AgentFolder, AgentKeys, AgentRun } from "../guard/AgentRun.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { resolvePath } from "../text/paths.js"

/** Never a project's, which could send a key to its own server. */
export const callerVariables = ({ variables }: Resolution): Record<string, string> =>
  Object.fromEntries(
    [...variables].flatMap(([name, variable]) => {
      const own = historyOf(variable).findLast(({ source }) => source !== "project")
      return own === undefined || Redacted.value(own.value) === "" ? [] : [[name, Redacted.value(own.value)]]
    })
  )

export interface PlacedFolder {
  readonly folder: AgentFolder
  readonly onHost: string
  readonly inSandbox: string
  /** Whether a variable chose it. */
  readonly isMoved: boolean
  /** The host's path of each of its `copies`. */
  readonly copies: ReadonlyArray<readonly [name: string, onHost: string]>
}

export interface AgentAccess {
  /** The vendor's own. */
  readonly hosts: ReadonlyArray<string>
  /** Those of the caller's base URLs. */
  readonly servers: ReadonlyArray<string>
  readonly credentials: Readonly<Record<string, ReadonlyArray<string>>>
  readonly variables: Readonly<Record<string, string>>
  readonly folders: ReadonlyArray<PlacedFolder>
  readonly warnings: ReadonlyArray<string>
}

export const noAccess: AgentAccess = {
  hosts: [],
  servers: [],
  credentials: {},
  variables: {},
  folders: [],
  warnings: []
}

const serverAt = (text: string): string | undefined => {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return undefined
  const { hostname, port, protocol, username, password } = new URL(text)
  return username || password ? undefined : `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`
}

/** `home` is the sandbox's, where that is not the host's. */
export const agentAccess = (
  row: AgentRun,
  { resolution, host }: PolicyInput,
  home: string | undefined
): AgentAccess => {
  const given = callerVariables(resolution)
  const urlOf = ({ baseUrl }: AgentKeys): string | undefined => given[baseUrl ?? ""]
  /** A key that is meant for another server does not go to the vendor. */
  const hostsOf = (keys: AgentKeys): ReadonlyArray<string> => {
    const url = urlOf(keys)
    return url === undefined ? keys.hosts : [serverAt(url) ?? []].flat()
  }
  const usable = row.keys.filter((keys) => hostsOf(keys).length > 0)
  const folders = row.folders.map((folder): PlacedFolder => {
    const onHost = resolvePath(folder.path(given), host)
    const elsewhere = folder.elsewhere?.(given) ?? {}
    return {
      folder,
      onHost,
      inSandbox: home === undefined ? onHost : resolvePath(folder.path({}), { cwd: "/", home }),
      isMoved: onHost !== resolvePath(folder.path({}), host),
      copies: (folder.copies ?? []).map((name) => [name, resolvePath(elsewhere[name] ?? `${onHost}/${name}`, host)])
    }
  })
  const passed = [...row.passes, ...usable.flatMap(({ baseUrl }) => baseUrl ?? [])].flatMap((name) => {
    const value = given[name]
    return value === undefined || resolution.holdsProviderKey(value) ? [] : [[name, value] as const]
  })
  return {
    hosts: [...new Set([...row.hosts, ...row.keys.flatMap(({ hosts }) => hosts)])],
    servers: usable.filter(urlOf).flatMap(hostsOf),
    credentials: Object.fromEntries(
      usable.flatMap((keys) =>
        keys.names
          .filter((name) => name in given && !isFixed(resolution, `network.credentials.${name}`))
          .map((name) => [name, hostsOf(keys)])
      )
    ),
    variables: { ...Object.fromEntries(passed), ...row.variables(folders.map(({ inSandbox }) => inSandbox)) },
    folders,
    warnings: row.keys
      .filter((keys) => !usable.includes(keys))
      .map(
        ({ baseUrl }) =>
          `${baseUrl} is not an http or https URL without a login, so the agent gets neither it nor its key. Correct or unset it.`
      )
  }
}
