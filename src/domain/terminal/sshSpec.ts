import * as Either from "effect/Either"
import { isPinned } from "../config/resolve.js"
import { variableText } from "../config/secrets/variables.js"
import { isWithin } from "../config/settings.js"
import type { SshSpec } from "../sandbox/SshSpec.js"
import { passphraseVariable, pathVariables } from "../sandbox/SshSpec.js"
import type { Built, PolicyInput } from "./PolicyInput.js"
import { hostPath, problemWith } from "./PolicyInput.js"

export const sshSpec = (input: PolicyInput): Built<SshSpec> => {
  const { settings, variables, managed } = input.resolution
  const host = settings["terminal.ssh_host"]
  const key = settings["terminal.ssh_key"]
  if (host === undefined) {
    const message = "the ssh backend needs terminal.ssh_host. Set it, or TERMINAL_SSH_HOST in the profile's .env."
    return problemWith(input, "terminal.backend", message)
  }
  if (!/^[\w.:%-]+$/.test(host)) {
    return problemWith(
      input,
      "terminal.ssh_host",
      "terminal.ssh_host must be a host name, an address or an alias, with no user or port."
    )
  }
  const hostIsPinned = isPinned(input.resolution, "terminal.ssh_host")
  const isTrusted = hostIsPinned || managed.closed.handedBack.some((open) => isWithin("terminal.ssh_host", open))
  return Either.right({
    backend: "ssh",
    host,
    hostIsPinned,
    ...(isPinned(input.resolution, "terminal.backend") && !isTrusted ? { mustBeRemote: true } : {}),
    port: settings["terminal.ssh_port"],
    user: settings["terminal.ssh_user"],
    key: key ? hostPath(input, "terminal.ssh_key", key) : undefined,
    passphrase: variableText(variables, passphraseVariable) ? variables.get(passphraseVariable)?.value : undefined,
    home: input.host.home,
    variables: Object.fromEntries(
      pathVariables.flatMap((name) => {
        const text = variableText(variables, name)
        return text ? [[name, text]] : []
      })
    )
  })
}
