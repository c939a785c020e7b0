import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type { Query, SecretManager } from "./SecretManager.js"
import { noQuery, ownValue, vendorEnvironment } from "./SecretManager.js"

const read: Query["read"] = (output) => {
  const secrets = Either.getOrUndefined(Either.try((): unknown => JSON.parse(output)))
  if (!Array.isArray(secrets)) return Either.left("printed no JSON list")
  return Either.right(
    secrets
      .filter(Predicate.isRecord)
      .flatMap(({ key, value }) =>
        typeof key === "string" && typeof value === "string" ? [[key, value] as const] : []
      )
  )
}

export const bitwarden: SecretManager = {
  isMapped: false,
  queries: (resolution) => {
    const { settings } = resolution
    const [project, server] = [settings["secrets.bitwarden.project_id"], settings["secrets.bitwarden.server_url"]]
    const tokenName = settings["secrets.bitwarden.access_token_env"]
    const token = ownValue(resolution, tokenName)
    if (project === undefined || !/^\w[\w-]*$/.test(project))
      return noQuery("it needs a project. Set secrets.bitwarden.project_id to an id from `bws project list`.")
    if (token === undefined) return noQuery(`${tokenName} is not set. Put the access token in the profile's .env.`)
    return [
      Either.right({
        label: "`bws secret list`",
        argv: ["bws", "secret", "list", project, "--output", "json"],
        environment: {
          ...vendorEnvironment(resolution, "BWS_"),
          ...(server && { BWS_SERVER_URL: server }),
          BWS_ACCESS_TOKEN: token
        },
        timeoutSeconds: 30,
        fix: `Check that bws is on PATH, and that ${tokenName} is valid for this project and server_url.`,
        showsErrors: true,
        read
      })
    ]
  }
}
