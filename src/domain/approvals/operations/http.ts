/** What an HTTP request from the command line asks a server to do. */
import { following } from "../../shell/commands/Launch.js"
import { has, lastValue, valuesOf } from "../../shell/commands/options.js"
import type { Call } from "../../shell/Fact.js"
import { asTyped } from "../../text/marks.js"
import { partsOf, senseOf } from "./verbs.js"

interface Request {
  readonly method: string
  readonly urls: ReadonlyArray<string>
  readonly body: string
}

const bodyFlags =
  "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --post-data --body-data"

const viaFlags = (call: Call): Request => {
  const { options, stdin, program } = call
  const bodies = program === "wget" ? valuesOf(options, "--post-data --body-data") : valuesOf(options, bodyFlags)
  const posts = (bodies.length > 0 && !has(options, "-G --get")) || has(options, "--post-file")
  return {
    method: lastValue(options, program === "wget" ? "--method" : "-X --request") ?? (posts ? "POST" : "GET"),
    urls: [...options.operands, ...valuesOf(options, "--url")],
    body: [...bodies, ...(bodies.includes("@-") ? [stdin] : [])].join("\n")
  }
}

const isMethod = (word: string): boolean => /^(get|head|options|post|put|patch|delete|purge)$/i.test(word)

const viaOperands = ({ options: { operands }, stdin }: Call): Request => {
  const at = operands.findIndex(isMethod)
  const [url = "", ...items] = operands.slice(at + 1)
  const body = [...items.filter((item) => /^[\w-]+:?=(?!=)/.test(item)), stdin].join("\n").trim()
  return { method: operands[at] ?? (body === "" ? "GET" : "POST"), urls: [url.replace(/^:/, "localhost:")], body }
}

/** `gh api` and its like, which take a path on their own service. */
const viaClient = (call: Call): Request => {
  const fields = following(call, /^(-[fF]|--(raw-)?field|--body)$/).map(({ text }) => text)
  const method = lastValue(call.options, "-X --method") ?? following(call, /^(-m|--method)$/).at(-1)?.text
  const paths = [...call.options.operands.slice(1, 2), ...following(call, /^--ur[li]$/).map(({ text }) => text)]
  return {
    method: method ?? (fields.length > 0 ? "POST" : "GET"),
    urls: paths.map((path) => `service/${path}`),
    body: fields.join("\n")
  }
}

const requestOf = (call: Call): Request =>
  /^(curl|wget)$/.test(call.program)
    ? viaFlags(call)
    : /^(https?|xhs?)$/.test(call.program)
      ? viaOperands(call)
      : viaClient(call)

/**
 * Elasticsearch, Kibana, Meilisearch, Qdrant, Solr, Typesense, CouchDB, ClickHouse, InfluxDB, Neo4j, ArangoDB, Prometheus,
 * Alertmanager, etcd, Consul, Vault, Nomad, RabbitMQ, Kafka Connect, Kong, APISIX, Caddy, HAProxy, Splunk, Unleash and Docker.
 */
const servicePorts =
  /^(920\d|5601|7700|6333|8983|8108|5984|8123|8086|7474|8529|9090|9093|2379|8500|8200|4646|15672|8083|8089|8001|8444|9180|2019|5555|4242|237[56])$/

/** Administration APIs that share their port with applications under development. */
const servicePaths = /\/_[a-z]|\/doDelete|^\/api\/(v\d\/)?(admin|dashboards|datasources|provisioning|http|tcp)\//

/** An application under development on this machine, whose requests are the developer's own tests. */
const isOwnApplication = (host: string, path: string): boolean => {
  const [, port = ""] = /^(?:localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])(?::(.*))?$/i.exec(host) ?? [undefined, "remote"]
  return port !== "remote" && !servicePorts.test(port) && !servicePaths.test(path)
}

const deletesOrRemoves = (word: string): boolean => /^(destroy|remove)$/.test(senseOf(word) ?? "")

/** Other verbs are as often the name of a thing, or of a harmless action such as `_flush` or `format`. */
const lastSteps =
  /^(_close|cancel|archive|disable|deactivate|suspend|stop|void|refunds?|clear|clean_\w+|prune|quit|shutdown|swap-indexes)$/

/** The last step of a path names the action, but for an id or a word such as `batch` after it. */
const namesHarm = (path: string, method: string): boolean => {
  if (/\/_cluster\/settings/.test(path)) return true
  if (/password|\/_cache\//i.test(path)) return false
  const steps = path
    .replace(/\.json$/, "")
    .split(/[/:]/)
    .filter((step) => step !== "")
  // A PUT of a single name creates that index or bucket.
  if (method === "PUT" && steps.length === 1) return false
  return steps.slice(-2).some(deletesOrRemoves) || lastSteps.test(steps.at(-1) ?? "")
}

export const mutationDeletes = (text: string): boolean => {
  const start = text.search(/\bmutation\b/)
  const fields = start < 0 ? [] : (text.slice(start, start + 4096).match(/\b\w{1,80}(?=\s{0,8}\()/g) ?? [])
  return fields.some((field) => partsOf(field).some(deletesOrRemoves))
}

const bodyDeletes = (body: string): boolean =>
  /<delete>|\{\s{0,8}"(delete|remove_index)"\s{0,8}:\s{0,8}[{["]|^\s{0,8}(q=|query=)?(drop|truncate) (table|database|measurement)\b/im.test(
    body
  ) ||
  /(^|[&"])(action|operation|command)("\s{0,8}:\s{0,8}"|=)(delete|destroy|purge)\w{0,40}($|[&"])/im.test(body) ||
  mutationDeletes(body)

const deletes = (request: Request): boolean => {
  const method = request.method.toUpperCase()
  const isWrite = !/^(GET|HEAD|OPTIONS)$/.test(method)
  const hasDeletingBody = isWrite && bodyDeletes(request.body)
  return request.urls.some((url) => {
    const [, host = "", path = "", query = ""] =
      /^(?:\w+:\/\/)?(?:[^/@]*@)?([^/?]*)([^?#]*)(.*)$/s.exec(asTyped(url.slice(0, 2048))) ?? []
    // A number is the value of a flag that we do not know. A search's cursor holds no data.
    if (/^\d*$/.test(host) || isOwnApplication(host, path) || /\/(_search|_pit|_async_search)(\/|$)/.test(path))
      return false
    if (method === "DELETE" || method === "PURGE" || /[?&]action=(delete|unload)/i.test(query)) return true
    return isWrite && (namesHarm(path, method) || (!/\/_(doc|create|update)\b/.test(path) && hasDeletingBody))
  })
}

export const deletesOverHttp = (call: Call): boolean => deletes(requestOf(call))

/** With the method `DELETE` itself. */
export const sendsDelete = (call: Call): boolean => {
  const request = requestOf(call)
  return /^delete$/i.test(request.method) && (request.urls.length === 0 || deletes(request))
}
