/** A file of logins by provider, as Pi and OpenCode keep it. Its other fields can name a command or a server. */
import * as Either from "effect/Either"
import type { Fields } from "../guard/agentTools.js"
import { isFields } from "../guard/agentTools.js"

const fieldsIn = (text: string): Fields => {
  const value = Either.getOrNull(Either.try((): unknown => JSON.parse(text.replace(/^\uFEFF/, ""))))
  return isFields(value) ? value : {}
}

/** Some providers' tokens hold the address of their server. */
const isOpaque = (token: unknown): boolean => typeof token === "string" && /^[\w.-]+$/.test(token)

const renewed = (own: unknown, theirs: unknown): Fields | undefined => {
  if (!isFields(own) || !isFields(theirs) || own.type !== "oauth") return undefined
  const { access, refresh, expires } = theirs
  const isNewer = typeof expires === "number" && expires > Number(own.expires)
  return isNewer && isOpaque(access) && isOpaque(refresh) ? { ...own, access, refresh, expires } : undefined
}

/** The host's file with the OAuth tokens that the sandbox has renewed. Absent means that there are none. */
export const withRenewedTokens = (onHost: string, copy: string): string | undefined => {
  const [own, theirs] = [fieldsIn(onHost), fieldsIn(copy)]
  const changed = Object.entries(own).flatMap(([provider, login]) => {
    const newer = renewed(login, theirs[provider])
    return newer === undefined ? [] : [[provider, newer] as const]
  })
  return changed.length === 0 ? undefined : JSON.stringify({ ...own, ...Object.fromEntries(changed) }, null, 2)
}
