import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { parseDotenv } from "../../files/parseDotenv.js"
import { variableName } from "../../kinds.js"
import { harmlessHostVariable } from "../variables.js"
import type { Query, SecretManager } from "./SecretManager.js"
import { noQuery, variablesWhere } from "./SecretManager.js"

/** A value is taken as it stands: `${…}` in a password is no reference. A line that is none may be a bare secret. */
const read: Query["read"] = (output) => {
  const entries = parseDotenv("", output.replace(/^\ufeff/, "")).entries.filter(({ name }) => variableName.test(name))
  return entries.length === 0 && /^\s*[^\s#]/m.test(output)
    ? Either.left("printed no NAME=value line")
    : Either.right(entries.map(({ name, value }) => [name, value] as const))
}

export const command: SecretManager = {
  isMapped: false,
  queries: (resolution) => {
    const text = resolution.settings["secrets.command.command"]
    if (text === undefined) return noQuery("it is enabled, and has no command. Set secrets.command.command.")
    return [
      Either.right({
        label: "the command",
        argv: ["/bin/sh", "-c", text],
        // It may need a secret of its own, such as VAULT_TOKEN.
        environment: variablesWhere(
          resolution,
          (name, { secrecy, value }) =>
            harmlessHostVariable.test(name) ||
            (secrecy !== "infrastructure" && !resolution.holdsProviderKey(Redacted.value(value)))
        ),
        timeoutSeconds: resolution.settings["secrets.command.helper_timeout_seconds"],
        fix: "Run secrets.command.command in a shell to see why. It must not prompt, and has helper_timeout_seconds.",
        showsErrors: false,
        read
      })
    ]
  }
}
