import * as Either from "effect/Either"
import { variableText } from "../config/secrets/variables.js"
import type { SshSpec } from "../sandbox/SshSpec.js"
import type { Built, PolicyInput } from "./PolicyInput.js"
import { hostPath, problemWith } from "./PolicyInput.js"

export const sshSpec = (input: PolicyInput): Built<SshSpec> => {
  const { settings, variables } = input.resolution
  const host = settings["terminal.ssh_host"]
  const user = settings["terminal.ssh_user"]
  const key = settings["terminal.ssh_key"]
  if (host === undefined || user === undefined) {
    const missing = host === undefined ? "ssh_host" : "ssh_user"
    const message = `the ssh backend needs terminal.${missing}. Set it, or TERMINAL_${missing.toUpperCase()} in the profile's .env.`
    return problemWith(input, "terminal.backend", message)
  }
  if (!/^[\w.:%-]+$/.test(host)) {
    return problemWith(
      input,
      "terminal.ssh_host",
      "terminal.ssh_host must be a host name or an address, with no user or port."
    )
  }
  return Either.right({
    backend: "ssh",
    host,
    user,
    port: settings["terminal.ssh_port"],
    key: key ? hostPath(input, "terminal.ssh_key", key) : undefined,
    agent: variableText(variables, "SSH_AUTH_SOCK") || undefined,
    directory: `${input.host.home}/.ssh`
  })
}
