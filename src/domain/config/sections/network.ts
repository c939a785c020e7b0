import { closest, didYouMean } from "../../text/closest.js"
import { visible } from "../../text/visible.js"
import type { ConfigNode } from "../files/ConfigNode.js"
import { isNull } from "../files/ConfigNode.js"
import * as kinds from "../kinds.js"
import { isPort, mostNetworkEntries, parseNetworkEntry } from "../networkEntry.js"
import { networkPresets } from "../networkPresets.js"
import { tokenShape } from "../secrets/classify.js"
import { usualHosts } from "../usualHosts.js"
import { setting } from "./Setting.js"

const presets: ReadonlyArray<string> = Object.keys(networkPresets).map((name) => `@${name}`)

/** `whyInvalid` completes "'ENTRY' …". */
const checkedTexts = (
  expected: string,
  whyInvalid: (entry: string) => string | undefined
): kinds.Kind<ReadonlyArray<string>> => ({
  ...kinds.textOrTexts,
  expected,
  schema: {
    json: { ...kinds.texts.schema.json, maxItems: mostNetworkEntries },
    is: (value): value is ReadonlyArray<string> =>
      kinds.texts.schema.is(value) && value.length <= mostNetworkEntries && !value.some(whyInvalid)
  },
  faultIn: (node) => {
    const items = node.kind === "list" ? node.items : [node]
    if (items.length > mostNetworkEntries)
      return { line: node.line, message: `it has ${items.length} entries, and the limit is ${mostNetworkEntries}.` }
    return items.flatMap((item) => {
      const entry = item.kind === "scalar" ? item.text : null
      const why = entry === null ? undefined : whyInvalid(entry)
      // A URL may hold a password.
      const shown = entry !== null && /^[^\s@]{0,100}$/.test(entry.slice(1)) ? `'${visible(entry)}'` : "an entry"
      return why === undefined ? [] : [{ line: item.line, message: `${shown} ${why}` }]
    })[0]
  }
})

const whyNoEntry = (entry: string): string | undefined => {
  if (parseNetworkEntry(entry).length > 0) return undefined
  if (entry.startsWith("@"))
    return `is no preset. There are ${presets.join(", ")}.${didYouMean(closest(entry, presets))}`
  if (entry.trim() === "*") return "would match every host. Use network.mode for that."
  return entry.includes("://")
    ? "is a URL. Leave out its scheme and path."
    : "is no host. Write it like example.com, *.example.com, db:5432 or 10.0.0.0/8."
}

export const networkEntries: kinds.Kind<ReadonlyArray<string>> = checkedTexts(
  'a list of presets, names, wildcards, addresses or CIDR blocks, such as ["@npm", "*.example.com", "db:5432"]',
  whyNoEntry
)

const ports: kinds.Kind<ReadonlyArray<string>> = checkedTexts("`all`, or a list of ports", (entry) =>
  entry === "all" || (/^\d+$/.test(entry) && isPort(Number(entry))) ? undefined : "is no port from 1 to 65535."
)

/** A list of names is a map in which none has hosts. */
const bindingsIn = (node: ConfigNode): ReadonlyArray<readonly [name: string, hosts: ConfigNode]> => {
  const noHosts: ConfigNode = { kind: "list", line: node.line, items: [] }
  if (node.kind === "map") return [...node.entries].map(([name, hosts]) => [name, isNull(hosts) ? noHosts : hosts])
  return (node.kind === "list" ? node.items : [node]).map((item) => [
    (item.kind === "scalar" && item.text) || "",
    noHosts
  ])
}

const faultInBinding = (name: string, node: ConfigNode): kinds.Fault | undefined => {
  const fault = (message: string): kinds.Fault => ({ line: node.line, message })
  const hosts = networkEntries.coerce(node)
  if (tokenShape.test(`${name} ${hosts}`)) return fault("it holds a secret. Put that in .env, and list its hosts here.")
  if (!kinds.variableName.test(name))
    return fault("a key is no variable name. Write it like GITHUB_TOKEN: [github.com].")
  if (!networkEntries.schema.is(hosts)) return networkEntries.faultIn?.(node) ?? fault(`${name} needs a list of hosts.`)
  return hosts.length > 0 || usualHosts.has(name)
    ? undefined
    : fault(`${name} has no usual hosts. List those that may get it.`)
}

const faultInBindings = (node: ConfigNode): kinds.Fault | undefined =>
  bindingsIn(node).flatMap(([name, hosts]) => faultInBinding(name, hosts) ?? [])[0]

const bindings: kinds.Kind<Readonly<Record<string, ReadonlyArray<string>>>> = {
  schema: {
    is: (value): value is Record<string, ReadonlyArray<string>> => typeof value === "object" && value !== null,
    json: { type: "object", required: [], properties: {}, additionalProperties: networkEntries.schema.json }
  },
  expected: 'a map of variable names to hosts, such as {"GITHUB_TOKEN": ["api.github.com"]}',
  shape: "map",
  holdsLists: true,
  coerce: (node) =>
    faultInBindings(node) === undefined
      ? Object.fromEntries(bindingsIn(node).map(([name, hosts]) => [name, networkEntries.coerce(hosts)]))
      : undefined,
  faultIn: faultInBindings
}

export const networkSettings = {
  "network.mode": setting(kinds.choice("off", "allowlist", "public", "open"), {
    default: "public",
    help: "What a sandboxed command can reach. Left unset, it is `open` on a backend that has no proxy."
  }),
  "network.allow": setting(networkEntries, {
    default: [],
    help: "Hosts that a sandbox may reach, as in `@npm`, `*.example.com`, `10.0.0.0/8` or `localhost:5432`."
  }),
  "network.deny": setting(networkEntries, {
    default: [],
    grows: true,
    help: "Hosts that a sandbox may not reach, with their subdomains. All layers are combined."
  }),
  "network.credentials": setting(bindings, {
    default: {},
    help: "Secrets that a sandbox gets as placeholders, each with the hosts to which the proxy sends its value."
  }),
  "network.publish": setting(ports, {
    help: "Ports of the sandbox that open on the host's loopback, or `all`. Unset means none on `docker`, and else all."
  })
}
