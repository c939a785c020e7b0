/** The files that Docker's own client keeps. We only read them. */
import { createHash } from "node:crypto"
import { existsSync, readFileSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { causeOf, codeOf } from "../../os/systemError.js"
import type { EngineAddress } from "./engine.js"
import { failed } from "./engine.js"

const OptionalText = Schema.optionalWith(Schema.String, { nullable: true })

const StoredLogin = Schema.Struct({
  /** `user:password` in base64. */
  auth: OptionalText,
  username: OptionalText,
  password: OptionalText,
  identitytoken: OptionalText,
  registrytoken: OptionalText
})

const DockerConfig = Schema.Struct({
  currentContext: OptionalText,
  auths: Schema.optionalWith(Schema.Record({ key: Schema.String, value: StoredLogin }), { nullable: true }),
  credHelpers: Schema.optionalWith(Schema.Record({ key: Schema.String, value: Schema.String }), { nullable: true }),
  credsStore: OptionalText
})

export type DockerConfig = typeof DockerConfig.Type

const ContextMeta = Schema.Struct({ Endpoints: Schema.Struct({ docker: Schema.Struct({ Host: Schema.String }) }) })

/** `undefined` means that the file is absent or empty. A parser's error quotes the text, so it is left out. */
const readJson = <A, I>(schema: Schema.Schema<A, I>, path: string): Effect.Effect<A | undefined, BackendFailed> =>
  Effect.try({ try: () => readFileSync(path, "utf8"), catch: (error) => error }).pipe(
    Effect.catchAll((error) =>
      codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR"
        ? Effect.succeed("")
        : failed(`cannot read ${path} (${causeOf(error)}). Make it readable, or set DOCKER_CONFIG.`)
    ),
    Effect.flatMap((text) =>
      text.trim() === ""
        ? Effect.succeed(undefined)
        : Effect.mapError(Schema.decode(Schema.parseJson(schema))(text), () =>
            failed(`${path} is not JSON of the shape that Docker writes. Fix it, or set DOCKER_CONFIG.`)
          )
    )
  )

export const readDockerConfig = (directory: string): Effect.Effect<DockerConfig, BackendFailed> =>
  Effect.map(readJson(DockerConfig, `${directory}/config.json`), (config) => config ?? {})

export const readContext = (directory: string, name: string): Effect.Effect<EngineAddress, BackendFailed> =>
  Effect.gen(function* () {
    const id = createHash("sha256").update(name).digest("hex")
    const meta = yield* readJson(ContextMeta, `${directory}/contexts/meta/${id}/meta.json`)
    if (meta === undefined)
      return yield* failed(
        `there is no Docker context "${name}" in ${directory}. Choose one from \`docker context ls\`, or set DOCKER_HOST.`
      )
    const tls = `${directory}/contexts/tls/${id}/docker`
    return {
      address: meta.Endpoints.docker.Host,
      certificates: existsSync(tls) ? tls : undefined,
      origin: `the Docker context "${name}"`
    }
  })
