/** The login that `docker login` stored for an image's registry. It goes to the engine in a header, and nowhere else. */
import { execFile } from "node:child_process"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { mask } from "../../../domain/config/secrets/redact.js"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DockerClient } from "../../../domain/sandbox/docker/DockerSpec.js"
import type { Notices } from "../../../services/Notices.js"
import type { DockerConfig } from "./dockerConfig.js"
import { readDockerConfig } from "./dockerConfig.js"
import { failed } from "./engine.js"

/** In the engine's own field names. */
interface Login {
  readonly serveraddress: string
  readonly username?: string | undefined
  readonly password?: string | undefined
  readonly identitytoken?: string | undefined
  readonly registrytoken?: string | undefined
}

export type RegistryLogin = Redacted.Redacted<Login>

const hub = "docker.io"

/** Docker keeps the login for its own registry under this older address. */
const hubServer = "https://index.docker.io/v1/"

const helperSeconds = 60

/** The first part of an image's name is a registry only if it could not be an account's name. */
export const registryOf = (image: string): string => {
  const [, first = ""] = /^([^/]+)\//.exec(image) ?? []
  return /[.:A-Z]|^localhost$/.test(first) && first !== `index.${hub}` ? first : hub
}

const hostOf = (server: string): string => server.replace(/^https?:\/\//, "").replace(/\/.*/, "")

const fromFile = ({ auths = {} }: DockerConfig, server: string): Login | undefined => {
  const entries = Object.entries(auths)
  const [, stored] =
    entries.find(([key]) => key === server) ?? entries.find(([key]) => hostOf(key) === hostOf(server)) ?? []
  if (stored === undefined) return undefined
  const { auth = "", ...fields } = stored
  const [, username, password] = /^([^:]+):(.*?)\0*$/s.exec(Buffer.from(auth, "base64").toString()) ?? []
  return { ...fields, ...(username === undefined ? {} : { username, password }), serveraddress: server }
}

const decodeAnswer = Schema.decodeOption(
  Schema.parseJson(Schema.Struct({ Username: Schema.String, Secret: Schema.String }))
)

/** What a helper prints may hold a secret, so a failure tells only how it ended. */
const fromHelper = (
  name: string,
  server: string,
  { helperEnvironment }: DockerClient
): Effect.Effect<Login | undefined, BackendFailed> =>
  Effect.async((resume, signal) => {
    const program = `docker-credential-${name}`
    const broken = (how: string): void =>
      resume(failed(`the credential helper ${program} ${how}. Fix it, or take it out of Docker's config.json.`))
    if (!/^[\w.-]+$/.test(name)) return broken("is not a program's name")
    // From the root, a relative entry of PATH cannot find a program in the project.
    const options = { env: Redacted.value(helperEnvironment), cwd: "/", timeout: helperSeconds * 1000, signal }
    const child = execFile(program, ["get"], { ...options, killSignal: "SIGKILL" }, (error, stdout) => {
      if (stdout.trim() === "credentials not found in native keychain") return resume(Effect.succeed(undefined))
      if (error?.code === "ENOENT") return broken("is not on PATH")
      if (error?.killed === true) return broken(`did not answer in ${helperSeconds} s`)
      if (error !== null) return broken(`failed (${error.code ?? error.signal})`)
      const answer = decodeAnswer(stdout)
      if (Option.isNone(answer)) return broken("answered with something other than a login")
      const { Username: username, Secret: secret } = answer.value
      const fields = username === "<token>" ? { identitytoken: secret } : { username, password: secret }
      resume(Effect.succeed({ ...fields, serveraddress: server }))
    })
    child.stdin?.on("error", () => {}).end(server)
  })

/** `undefined` means a pull with no login. A broken config or helper warns, since a public image needs neither. */
export const registryLogin = (
  client: DockerClient,
  image: string,
  notices: Notices["Type"]
): Effect.Effect<RegistryLogin | undefined> =>
  Effect.gen(function* () {
    const config = yield* readDockerConfig(client.configDirectory)
    const server = registryOf(image) === hub ? hubServer : registryOf(image)
    const helper = new Map(Object.entries(config.credHelpers ?? {})).get(server) ?? config.credsStore
    const login = helper ? yield* fromHelper(helper, server, client) : fromFile(config, server)
    return login && Redacted.make(login)
  }).pipe(Effect.catchAll(({ reason }) => Effect.as(notices.warn(`Pulling with no login: ${reason}`), undefined)))

/** A registry may repeat what it was sent, and the engine passes its words on. */
export const withoutLogin = (text: string, login: RegistryLogin | undefined): string => {
  if (login === undefined) return text
  const { username, password, identitytoken, registrytoken } = Redacted.value(login)
  const basic = Buffer.from(`${username}:${password}`).toString("base64")
  return [basic, password, identitytoken, registrytoken].reduce<string>(
    (rest, secret) => (secret ? rest.replaceAll(secret, mask) : rest),
    text
  )
}
