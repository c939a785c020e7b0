import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { Check } from "../../domain/config/Check.js"
import { checks } from "../../domain/config/Check.js"
import { usualHosts } from "../../domain/config/usualHosts.js"
import { commandFor } from "../../domain/host/Profile.js"
import { whyNoProxy } from "../../domain/network/NetworkPolicy.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"

/** The placeholders that commands get, and the well-known grants that could be placeholders. */
export const checkCredentials: Effect.Effect<Array<Check>, never, TerminalScope> = Effect.gen(function* () {
  const { network, granted, environment, profile } = yield* (yield* TerminalScope).policy
  if (whyNoProxy(network.madeFrom()) !== undefined) return []
  const isReal = (name: string): boolean =>
    !network.credentials.some((each) => each.name === name) &&
    Redacted.value(environment.get(name) ?? Redacted.make("")) !== ""
  return [
    ...checks(
      "backend",
      "ok",
      network.credentials.map(({ name, hosts }) => `${name} is a placeholder. Its value goes to ${hosts.join(", ")}.`)
    ),
    ...checks(
      "backend",
      "info",
      [...new Set(granted)]
        .filter((name) => usualHosts.has(name) && isReal(name))
        .map(
          (name) =>
            `Commands get the real ${name}, and can send it anywhere. For a placeholder that works only at ${usualHosts.get(name)?.join(", ")}, run: ${commandFor(profile)} config set network.credentials.${name} '[]'`
        )
    )
  ]
}).pipe(Effect.catchTag("PolicyUnavailable", () => Effect.succeed([])))
