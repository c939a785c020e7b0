import * as Redacted from "effect/Redacted"
import { isFixed } from "../../config/resolve.js"
import { harmlessHostVariable, variableText } from "../../config/secrets/variables.js"
import type { PolicyInput } from "../../terminal/PolicyInput.js"
import { workingDirectory } from "../../terminal/PolicyInput.js"
import { resolvePath } from "../../text/paths.js"
import type { DockerClient } from "./DockerSpec.js"

/** Docker's own, rootless Docker's, Docker Desktop's, then Podman's for this user and for root. */
const usualSockets = ({ resolution, host }: PolicyInput): Array<string> => {
  const isClosed = isFixed(resolution, "DOCKER_HOST")
  const runtime = (!isClosed && variableText(resolution.variables, "XDG_RUNTIME_DIR")) || `/run/user/${host.uid}`
  return [
    "/var/run/docker.sock",
    `${runtime}/docker.sock`,
    `${isClosed ? host.accountHome : host.home}/.docker/run/docker.sock`,
    `${runtime}/podman/podman.sock`,
    "/run/podman/podman.sock"
  ]
}

/** A helper needs PATH, a keyring's bus or a cloud profile's name. It gets no secret, and nothing from a project. */
const helperEnvironment = ({ resolution }: PolicyInput): Record<string, string> =>
  Object.fromEntries(
    Array.from(resolution.variables)
      .filter(([, { secrecy, source }]) => secrecy === "plain" && source !== "project")
      .map(([name, { value }]) => [name, Redacted.value(value)] as const)
      .filter(([name, value]) => harmlessHostVariable.test(name) || !resolution.holdsProviderKey(value))
  )

export const dockerClient = (input: PolicyInput): DockerClient => {
  const { resolution, host } = input
  const text = (name: string): string | undefined => variableText(resolution.variables, name) || undefined
  const isManaged = (name: string): boolean => resolution.variables.get(name)?.source === "managed"
  const address = isManaged("DOCKER_CONTEXT") && !isManaged("DOCKER_HOST") ? undefined : text("DOCKER_HOST")
  const configDirectory = resolvePath(
    text("DOCKER_CONFIG") ?? "~/.docker",
    isManaged("DOCKER_CONFIG")
      ? { cwd: resolution.managed.directory, home: host.accountHome }
      : { cwd: workingDirectory(input), home: host.home }
  )
  // With no context named, the user's config.json would name one.
  const followsUser = !isFixed(resolution, "DOCKER_CONTEXT") || isManaged("DOCKER_CONFIG")
  const context = text("DOCKER_CONTEXT") ?? (followsUser ? undefined : "default")
  return {
    address,
    certificates: text("DOCKER_CERT_PATH") ?? (text("DOCKER_TLS_VERIFY") === undefined ? undefined : configDirectory),
    context: address === undefined ? context : undefined,
    configDirectory,
    sockets: address === undefined ? usualSockets(input) : [],
    helperEnvironment: Redacted.make(helperEnvironment(input))
  }
}
