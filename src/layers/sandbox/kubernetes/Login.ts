/**
 * A kubeconfig user's credentials, as they are now. The SDK would run a credential plugin with all of this process's
 * environment and no time limit, and does not read `tokenFile`, so both are done here.
 */
import { execFile } from "node:child_process"
import * as Predicate from "effect/Predicate"
import { isDistinctive } from "../../../domain/config/secrets/redact.js"
import { attempt } from "../../os/attempt.js"
import { failed, quoted } from "./failed.js"
import type { Fields, Target } from "./kubeconfig.js"
import { fieldsIn, textAt, textIn } from "./kubeconfig.js"

const pluginSeconds = 120
const renewEarlyMillis = 10_000

const base64 = (text: string | undefined): string | undefined => text && Buffer.from(text).toString("base64")

const listIn = (fields: Fields, name: string): Array<unknown> => (Array.isArray(fields[name]) ? fields[name] : [])

/** The `ExecCredential` protocol. Nobody is there to answer a prompt. */
const runPlugin = ({ cluster }: Target, exec: Fields, environment: Fields): Promise<Fields> =>
  new Promise((resolve, reject) => {
    const command = textIn(exec, "command") ?? ""
    const authority = textIn(cluster, "certificate-authority")
    const about = {
      ...cluster,
      ...(authority && { "certificate-authority-data": base64(textAt(authority)), "certificate-authority": undefined })
    }
    const spec = { interactive: false, ...(exec.provideClusterInfo === true && { cluster: about }) }
    const own = listIn(exec, "env").filter(Predicate.isRecord)
    const env = {
      ...environment,
      ...Object.fromEntries(own.map(({ name, value }) => [name, String(value)])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec })
    }
    const refuse = (cause: string): void =>
      reject(
        failed(`the kubeconfig's credential plugin ${quoted(command)} ${cause}. Check that \`kubectl get pods\` works.`)
      )
    if (command === "") return refuse("has no command")
    const options = { env, cwd: "/", timeout: pluginSeconds * 1000, killSignal: "SIGKILL" } as const
    execFile(command, listIn(exec, "args").map(String), options, (error, stdout, stderr) => {
      if (error?.code === "ENOENT") return refuse("is not installed")
      if (error?.killed) return refuse(`gave no answer in ${pluginSeconds} s`)
      if (error !== null) return refuse(`failed (${quoted(stderr) || `status ${error.code}`})`)
      const status = attempt(() => fieldsIn(JSON.parse(stdout), "status"))
      return status === undefined ? refuse("printed no credential") : resolve(status)
    }).stdin?.end()
  })

/** What proves who we are, as opposed to the certificates and names beside it. */
const secretsIn = (user: Fields): Array<string> => {
  const provider = fieldsIn(fieldsIn(user, "auth-provider") ?? {}, "config") ?? {}
  const [keyData, keyFile] = [textIn(user, "client-key-data"), textIn(user, "client-key")]
  const key = keyData === undefined ? keyFile && textAt(keyFile) : Buffer.from(keyData, "base64").toString()
  return [
    ...["token", "password"].map((name) => textIn(user, name)),
    ...["id-token", "refresh-token", "client-secret"].map((name) => textIn(provider, name)),
    keyData ?? base64(key),
    // A copy may have other line ends. A key's first line may be its curve's alone.
    key?.match(/^[\w+/=]{40,}/gm)?.at(-1)
  ].filter(Predicate.isString)
}

export class Login {
  private issued: Promise<Fields> | undefined
  private expiresAt = Number.POSITIVE_INFINITY
  private readonly secrets = new Set<string>()

  constructor(
    private target: Target,
    private readonly environment: Fields
  ) {}

  /** The user's entry, with a plugin's or a file's credential in it. It rejects with `BackendFailed`. */
  async current(): Promise<Fields> {
    const { exec, tokenFile, ...rest } = this.target.user
    const provider = textIn(fieldsIn(rest, "auth-provider") ?? {}, "name")
    if (provider !== undefined && provider !== "oidc")
      throw failed(
        `the kubeconfig's auth-provider '${quoted(provider)}' is not supported. Use its exec plugin instead.`
      )
    const user = { ...rest, ...this.fromFile(), ...(Predicate.isRecord(exec) && (await this.fromPlugin(exec))) }
    for (const secret of secretsIn(user)) this.secrets.add(secret)
    return user
  }

  /** After the server has refused the last credential. */
  renew(target: Target): void {
    this.target = target
    this.issued = undefined
  }

  /** Whether text holds one of the credentials, or is a copy of a kubeconfig. */
  readonly isIn = (text: string): boolean => {
    const { files, user } = this.target
    const plain = text.replace(/\r\n?/g, "\n")
    const whole = [...files, textIn(user, "tokenFile") ?? []].flat().map((path) => textAt(path)?.trim() ?? "")
    return [...this.secrets, ...whole].some((secret) => isDistinctive(secret) && plain.includes(secret))
  }

  hide(text: string): string {
    return [...this.secrets].filter(isDistinctive).reduce((rest, secret) => rest.replaceAll(secret, "***"), text)
  }

  /** The kubelet replaces a service account's token before it expires. */
  private fromFile(): Fields {
    const path = textIn(this.target.user, "tokenFile")
    const token = path && textAt(path)?.trim()
    if (path !== undefined && !token) throw failed(`the token file ${path} is empty or cannot be read. Check it.`)
    return token ? { token } : {}
  }

  private async fromPlugin(exec: Fields): Promise<Fields> {
    if (this.issued === undefined || Date.now() > this.expiresAt - renewEarlyMillis) {
      this.expiresAt = Number.POSITIVE_INFINITY
      this.issued = runPlugin(this.target, exec, this.environment)
    }
    const status = await this.issued.catch((error: unknown) => {
      this.issued = undefined
      throw error
    })
    this.expiresAt = Date.parse(textIn(status, "expirationTimestamp") ?? "") || Number.POSITIVE_INFINITY
    return {
      token: textIn(status, "token"),
      "client-certificate-data": base64(textIn(status, "clientCertificateData")),
      "client-key-data": base64(textIn(status, "clientKeyData"))
    }
  }
}
