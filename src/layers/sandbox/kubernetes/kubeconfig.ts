/** Picks the cluster and the user from kubeconfig files, as kubectl does. It needs no SDK, and dials nothing. */
import { existsSync } from "node:fs"
import { isIPv6 } from "node:net"
import { dirname, resolve } from "node:path"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { parseDocument } from "yaml"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { KubernetesSpec } from "../../../domain/sandbox/kubernetes/KubernetesSpec.js"
import { isNamespaceName } from "../../../domain/sandbox/kubernetes/KubernetesSpec.js"
import { decodeText } from "../../../domain/text/encoding.js"
import { readFile } from "../../os/readFile.js"
import { failed, quoted } from "./failed.js"

export type Fields = Readonly<Record<string, unknown>>

/** The entries that one context names, with every path in them absolute. */
export interface Target {
  readonly server: string
  readonly namespace: string
  readonly cluster: Fields
  readonly user: Fields
  /** The files that they are from. */
  readonly files: ReadonlyArray<string>
}

interface Kubeconfig {
  readonly path: string
  readonly content: Fields
}

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount"

export const textIn = (fields: Fields, name: string): string | undefined =>
  typeof fields[name] === "string" && fields[name] !== "" ? fields[name] : undefined

export const fieldsIn = (fields: Fields, name: string): Fields | undefined =>
  Predicate.isRecord(fields[name]) ? fields[name] : undefined

export const textAt = (path: string): string | undefined => {
  const read = readFile(path)
  return read.state === "read" ? decodeText(read.bytes).text.replace(/\r\n?/g, "\n") : undefined
}

/** The parser's own message would quote the line, which may hold a key. */
const parse = (path: string): Effect.Effect<Kubeconfig, BackendFailed> => {
  const text = textAt(path)
  if (text === undefined) return failed(`the kubeconfig ${path} cannot be read. Check that it is a file, and its mode.`)
  const document = parseDocument(text, { uniqueKeys: false, logLevel: "silent" })
  const [error] = document.errors
  const invalid = failed(
    `${path} is not a kubeconfig${error?.linePos ? ` (bad YAML on line ${error.linePos[0].line})` : ""}. Check it with \`kubectl config view\`.`
  )
  if (error !== undefined) return invalid
  return Effect.flatMap(Effect.try({ try: (): unknown => document.toJS() ?? {}, catch: () => invalid }), (content) =>
    Predicate.isRecord(content) ? Effect.succeed({ path, content }) : invalid
  )
}

const pathFields: ReadonlyArray<string> = ["certificate-authority", "client-certificate", "client-key", "tokenFile"]

const withAbsolutePaths = (fields: Fields, directory: string): Fields => {
  const exec = fieldsIn(fields, "exec")
  const command = exec && textIn(exec, "command")
  return {
    ...fields,
    ...Object.fromEntries(
      pathFields.flatMap((name) => [textIn(fields, name) ?? []].flat().map((path) => [name, resolve(directory, path)]))
    ),
    ...(command?.includes("/") && { exec: { ...exec, command: resolve(directory, command) } })
  }
}

/** The first file that has the name wins. */
const entry = (configs: ReadonlyArray<Kubeconfig>, kind: string, name: string | undefined): Fields | undefined =>
  configs.flatMap(({ path, content }) =>
    [content[`${kind}s`]]
      .flat()
      .filter(Predicate.isRecord)
      .filter((each) => name !== undefined && String(each.name) === name)
      .map((each) => withAbsolutePaths(fieldsIn(each, kind) ?? {}, dirname(path)))
  )[0]

const nameIn = (fields: Fields, key: string): string | undefined => String(fields[key] ?? "") || undefined

const fromFiles = (
  configs: ReadonlyArray<Kubeconfig>,
  chosen: string | undefined
): Effect.Effect<Target, BackendFailed> => {
  const files = configs.map(({ path }) => path)
  const where = files.join(" or ")
  const name = chosen ?? configs.flatMap(({ content }) => nameIn(content, "current-context") ?? [])[0]
  if (name === undefined) return failed(`there is no current context in ${where}. Set terminal.kubernetes_context.`)
  const context = entry(configs, "context", name)
  if (context === undefined)
    return failed(`there is no context '${quoted(name)}' in ${where}. Set terminal.kubernetes_context to one that is.`)
  const cluster = entry(configs, "cluster", nameIn(context, "cluster")) ?? {}
  const user = nameIn(context, "user") === undefined ? {} : entry(configs, "user", nameIn(context, "user"))
  const server = textIn(cluster, "server")?.replace(/\/+$/, "") ?? ""
  const lack = /^https?:\/\/[^\s@]+$/.test(server) && URL.canParse(server) ? undefined : "cluster with a server's URL"
  if (lack !== undefined || user === undefined)
    return failed(`the context '${quoted(name)}' names no ${lack ?? "user that exists"}. Correct it in ${where}.`)
  return Effect.succeed({ server, cluster, user, files, namespace: nameIn(context, "namespace") ?? "default" })
}

/** The address is a fact of the machine, so every profile has it. Only a server with the pod's own CA gets the token. */
const inCluster = (): Target | undefined => {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = process.env
  if (!host || !existsSync(`${serviceAccount}/token`)) return undefined
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`
  return {
    server,
    namespace: textAt(`${serviceAccount}/namespace`)?.trim() || "default",
    cluster: { server, "certificate-authority": `${serviceAccount}/ca.crt` },
    user: { tokenFile: `${serviceAccount}/token` },
    files: []
  }
}

const nowhere = ({ client: { chosenBy, files } }: KubernetesSpec): BackendFailed =>
  failed(
    {
      name: `there is no kubeconfig at ${files.join(" or ")}. Correct terminal.kubernetes_kubeconfig or KUBECONFIG.`,
      default: `no cluster is configured: there is no ${files.join()}, and this is no pod with a service account. Set terminal.kubernetes_kubeconfig.`,
      pin: "your administrator's policy closes ~/.kube/config and names no other cluster. Ask them to pin terminal.kubernetes_kubeconfig."
    }[chosenBy]
  )

export const findTarget = (spec: KubernetesSpec): Effect.Effect<Target, BackendFailed> =>
  Effect.gen(function* () {
    const { files, chosenBy, context } = spec.client
    const configs = yield* Effect.forEach(files.filter(existsSync), parse)
    const mayBeInside = chosenBy !== "name" && context === undefined
    const found = configs.length > 0 ? yield* fromFiles(configs, context) : mayBeInside ? inCluster() : undefined
    if (found === undefined) return yield* nowhere(spec)
    const namespace = spec.namespace ?? found.namespace
    if (isNamespaceName(namespace)) return { ...found, namespace }
    return yield* failed(
      `the context's namespace '${quoted(namespace)}' is no name. Set terminal.kubernetes_namespace.`
    )
  })

export const missing = (spec: KubernetesSpec): Effect.Effect<ReadonlyArray<string>, BackendFailed> =>
  Effect.as(findTarget(spec), [])
