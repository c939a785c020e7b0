/** Claude Code's login. It is only read: a refresh would use up the single-use token that Claude Code holds. */

import type { JsonObject } from "../config/AuthStore.js"
import { objectAt } from "../config/AuthStore.js"
import type { Resolution } from "../config/resolve.js"
import { variableText } from "../config/secrets/variables.js"
import { vendorNamed } from "./vendors.js"

/** Below the home. */
export const claudeLoginFile = ".claude/.credentials.json"

/** The only server that gets the login. */
export const claudeLoginOrigin = "https://api.anthropic.com"

/** Whether the file may be opened at all. A broken config may be the one that forbids it. */
export const borrowsLogin = ({ settings, variables, credentials, problems }: Resolution): boolean => {
  const vendor = vendorNamed(settings["model.provider"]?.toLowerCase() ?? "")
  return (
    settings["auth.adopt_external_logins"] &&
    problems.length === 0 &&
    vendor?.id === "anthropic" &&
    !settings["model.api_key"] &&
    !settings["model.key_env"] &&
    !vendor.keyVariables.some((name) => variableText(variables, name)) &&
    !credentials.some(({ provider, key }) => provider === vendor.id && key !== undefined)
  )
}

export const liveToken = (login: JsonObject, now: number): string | undefined => {
  const { accessToken, expiresAt } = objectAt(login.claudeAiOauth)
  const hasExpired = typeof expiresAt === "number" && expiresAt > 0 && expiresAt <= now
  return typeof accessToken === "string" && accessToken !== "" && !hasExpired ? accessToken : undefined
}
