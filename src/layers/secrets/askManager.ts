/** Runs a secret manager's program on the host. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { isSecretName } from "../../domain/config/secrets/classify.js"
import type { Fetched } from "../../domain/config/secrets/fetched.js"
import type { Entries, Query } from "../../domain/config/secrets/managers/SecretManager.js"
import { insideManager, outcomeOf } from "../../domain/config/secrets/managers/SecretManager.js"
import { makeRedactor } from "../../domain/config/secrets/redact.js"
import type { ManagerSource } from "../../domain/config/secrets/variables.js"
import type { Profile } from "../../domain/host/Profile.js"
import { spawnHook } from "../hooks/spawnHook.js"

const run = (query: Query, { directory }: Profile): Effect.Effect<Either.Either<Entries, string>> => {
  const given = Object.entries(query.environment).flatMap(([name, value]) =>
    isSecretName(name) || name.startsWith("OP_SESSION") ? [value] : []
  )
  const environment = { ...query.environment, HERMES_HOME: directory, [insideManager]: "1" }
  return Effect.map(
    spawnHook({ argv: query.argv, cwd: directory, environment, input: "", timeoutSeconds: query.timeoutSeconds }),
    (ending) => outcomeOf(query, ending, makeRedactor(given))
  )
}

export const askManager = (
  source: ManagerSource,
  queries: ReadonlyArray<Either.Either<Query, string>>,
  profile: Profile
): Effect.Effect<Fetched> =>
  Effect.gen(function* () {
    const ask = (query: Either.Either<Query, string>): Effect.Effect<Either.Either<Entries, string>> =>
      Either.isLeft(query) ? Effect.succeed(Either.left(query.left)) : run(query.right, profile)
    // The first goes alone, so that a locked vault prompts once.
    const outcomes = [
      ...(yield* Effect.forEach(queries.slice(0, 1), ask)),
      ...(yield* Effect.forEach(queries.slice(1), ask, { concurrency: 8 }))
    ]
    const entries = outcomes.filter(Either.isRight).flatMap(({ right }) => right)
    return {
      source,
      values: new Map(entries.map(([name, value]) => [name, Redacted.make(value)])),
      failures: outcomes.filter(Either.isLeft).map(({ left }) => left)
    }
  })
