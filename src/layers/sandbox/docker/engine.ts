import { readFileSync } from "node:fs"
import Docker from "dockerode"
import * as Effect from "effect/Effect"
import { redactShapes } from "../../../domain/config/secrets/redact.js"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DockerEngine } from "../../../domain/sandbox/DockerSpec.js"
import { causeOf, codeOf, messageOf } from "../../systemError.js"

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

const endpoint = ({ address, certificates }: DockerEngine): Docker.DockerOptions => {
  if (address.startsWith("unix://")) return { socketPath: address.slice("unix://".length), protocol: "http" }
  const url = new URL(address.includes("://") ? address : `tcp://${address}`)
  if (!["tcp:", "http:", "https:"].includes(url.protocol)) throw new Error("only unix:// and tcp:// are supported")
  const read = (name: string): Buffer => readFileSync(`${certificates}/${name}.pem`)
  const secure = certificates !== undefined || url.protocol === "https:" || url.port === "2376"
  return {
    host: url.hostname,
    port: url.port || (secure ? 2376 : 2375),
    protocol: secure ? "https" : "http",
    ...(certificates === undefined ? {} : { ca: read("ca"), cert: read("cert"), key: read("key") })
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

export const connectEngine = (engine: DockerEngine): Effect.Effect<Engine, BackendFailed> =>
  Effect.try({
    try: () => new Docker({ ...noAmbient, ...endpoint(engine) }),
    catch: (error) =>
      failed(`cannot use DOCKER_HOST ${engine.address} (${causeOf(error)}). Check it and DOCKER_CERT_PATH.`)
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
