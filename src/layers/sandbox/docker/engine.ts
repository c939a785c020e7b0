import { existsSync, readFileSync } from "node:fs"
import Docker from "dockerode"
import * as Effect from "effect/Effect"
import { redactShapes } from "../../../domain/config/secrets/redact.js"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { causeOf, codeOf, messageOf } from "../../os/systemError.js"

export const failed = (reason: string): BackendFailed =>
  new BackendFailed({ backend: "docker", reason: redactShapes(reason) })

/** The engine answered a request with an error status. */
export class EngineRefused {
  readonly _tag = "EngineRefused"
  constructor(
    readonly status: number,
    readonly reason: string
  ) {}
}

export interface Engine {
  readonly call: <A>(
    request: (docker: Docker, signal: AbortSignal) => Promise<A>
  ) => Effect.Effect<A, EngineRefused | BackendFailed>
}

export interface EngineAddress {
  readonly address: string
  /** The directory of `ca.pem`, `cert.pem` and `key.pem`, when TLS is on. */
  readonly certificates: string | undefined
  /** What named the address, in words that follow "check". */
  readonly origin: string
}

/** A context may hold a CA alone, or a client certificate alone. */
const readCertificates = (directory: string): Record<string, Buffer> => {
  const names = ["ca", "cert", "key"].filter((name) => existsSync(`${directory}/${name}.pem`))
  if (names.length === 0) throw new Error(`${directory} holds no ca.pem, cert.pem or key.pem`)
  return Object.fromEntries(names.map((name) => [name, readFileSync(`${directory}/${name}.pem`)]))
}

const endpoint = ({ address, certificates }: EngineAddress): Docker.DockerOptions => {
  if (address.startsWith("unix://")) return { socketPath: address.slice("unix://".length), protocol: "http" }
  const url = new URL(address.includes("://") ? address : `tcp://${address}`)
  if (!["tcp:", "http:", "https:"].includes(url.protocol)) throw new Error("only unix:// and tcp:// are supported")
  const secure = certificates !== undefined || url.protocol === "https:" || url.port === "2376"
  return {
    host: url.hostname,
    port: url.port || (secure ? 2376 : 2375),
    protocol: secure ? "https" : "http",
    ...(certificates === undefined ? {} : readCertificates(certificates))
  }
}

/** dockerode fills each option that is missing from `process.env`, which is not this profile's to use. */
const noAmbient: object = Object.fromEntries(
  ["socketPath", "host", "port", "username", "ca", "cert", "key", "timeout", "pathPrefix"].map((name) => [
    name,
    undefined
  ])
)

const callSeconds = 120

/** An engine that accepts a connection and then says nothing must not hang a command. */
const answered = <A>(request: Promise<A>): Promise<A> =>
  new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer in ${callSeconds} s`)), callSeconds * 1000).unref()
    void request.then(resolve, reject).finally(() => clearTimeout(timer))
  })

const toError = (address: string, error: unknown): EngineRefused | BackendFailed => {
  const status = (error as { readonly statusCode?: unknown } | undefined)?.statusCode
  if (typeof status === "number")
    return new EngineRefused(status, messageOf(error).replace(/^\(HTTP code \d+\) .*? - /, ""))
  const fix = codeOf(error) === "EACCES" ? "Give this user access to it" : "Start Docker, or point DOCKER_HOST at it"
  return failed(`cannot reach the Docker engine at ${address} (${codeOf(error) ?? causeOf(error)}). ${fix}.`)
}

export const connectEngine = (engine: EngineAddress): Effect.Effect<Engine, BackendFailed> =>
  Effect.try({
    try: () => new Docker({ ...noAmbient, ...endpoint(engine) }),
    catch: (error) => failed(`cannot use the engine at ${engine.address} (${causeOf(error)}). Check ${engine.origin}.`)
  }).pipe(
    Effect.map((docker) => ({
      call: (request) =>
        Effect.tryPromise({
          try: (signal) => answered(request(docker, signal)),
          catch: (error) => toError(engine.address, error)
        })
    }))
  )

/** For a request that has no error status worth handling. */
export const orFail =
  (doing: string) =>
  <A, R>(call: Effect.Effect<A, EngineRefused | BackendFailed, R>): Effect.Effect<A, BackendFailed, R> =>
    Effect.catchTag(call, "EngineRefused", ({ reason }) => failed(`the engine could not ${doing}: ${reason}`))

/** Turns one error status into `undefined`. */
export const unless =
  (status: number) =>
  <A>(
    call: Effect.Effect<A, EngineRefused | BackendFailed>
  ): Effect.Effect<A | undefined, EngineRefused | BackendFailed> =>
    Effect.catchIf(
      call,
      (error) => error._tag === "EngineRefused" && error.status === status,
      () => Effect.succeed(undefined)
    )
