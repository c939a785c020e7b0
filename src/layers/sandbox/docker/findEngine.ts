import { accessSync, constants, existsSync } from "node:fs"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DockerClient, DockerSpec } from "../../../domain/sandbox/docker/DockerSpec.js"
import { isWritable } from "../../os/attempt.js"
import { codeOf } from "../../os/systemError.js"
import { readContext, readDockerConfig } from "./dockerConfig.js"
import type { EngineAddress } from "./engine.js"
import { failed } from "./engine.js"

/** Dials nothing. An engine that was named and is down is an error, never a reason to try the next one. */
export const findEngine = (client: DockerClient): Effect.Effect<EngineAddress, BackendFailed> =>
  Effect.gen(function* () {
    const { address, certificates, configDirectory, sockets } = client
    if (address !== undefined) return { address, certificates, origin: "DOCKER_HOST and DOCKER_CERT_PATH" }
    const context = client.context ?? (yield* readDockerConfig(configDirectory)).currentContext
    if (context && context !== "default") return yield* readContext(configDirectory, context)
    // One that is closed to us is still the one to report, if there is no other.
    const socket = sockets.find(isWritable) ?? sockets.find((path) => existsSync(path))
    if (socket !== undefined) return { address: `unix://${socket}`, certificates: undefined, origin: "that socket" }
    return yield* failed(
      `cannot reach the Docker engine: there is no socket at ${sockets.join(", ")}. Start Docker or Podman's service, or point DOCKER_HOST at it.`
    )
  })

const socketAt = (address: string): Array<string> => {
  const path = /^unix:\/\/(.*)$/.exec(address)?.[1]
  try {
    if (path !== undefined) accessSync(path, constants.W_OK)
    return []
  } catch (error) {
    return codeOf(error) === "EACCES"
      ? [`you may not use the socket ${path}. Join its group, or use rootless Docker.`]
      : [`there is no socket at ${path}. Start Docker or Podman's service, or correct DOCKER_HOST.`]
  }
}

export const missing = ({ client }: DockerSpec): Effect.Effect<Array<string>, BackendFailed> =>
  Effect.map(findEngine(client), ({ address }) => socketAt(address))
