/** The settings that Telegram, Discord and Slack have in common. No message quotes a value. */
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import type { Resolution } from "../../config/resolve.js"
import type { Outbound, ProxySetting } from "../../web/Outbound.js"
import { outboundOf } from "../../web/Outbound.js"

type PlainProxy = Omit<ProxySetting, "address"> & { readonly address: string }

/** An `Outbound` as plain JSON, so that a change of proxy is a change of spec. */
export interface Egress {
  readonly http: PlainProxy | undefined
  readonly https: PlainProxy | undefined
  readonly extraCaFile: string | undefined
}

/** `own` beats the profile's proxy, unless that is pinned. */
export const egressOf = (resolution: Resolution, own?: PlainProxy): Egress => {
  const { proxies, extraCaFile } = outboundOf(resolution)
  const chosen = (proxy: ProxySetting | undefined): PlainProxy | undefined =>
    own === undefined || resolution.variables.get(proxy?.name ?? "")?.source === "managed"
      ? proxy && { ...proxy, address: Redacted.value(proxy.address) }
      : own
  return { http: chosen(proxies?.http), https: chosen(proxies?.https), extraCaFile }
}

export const toOutbound = ({ http, https, extraCaFile }: Egress): Outbound => {
  const hidden = (proxy: PlainProxy | undefined): ProxySetting | undefined =>
    proxy && { ...proxy, address: Redacted.make(proxy.address) }
  return { proxies: { http: hidden(http), https: hidden(https) }, extraCaFile }
}

/** A token goes into a URL or a header as it is, so it may hold nothing that means something there. */
export const checkToken = (token: string, variable: string): Either.Either<string, string> =>
  /^[\w:.-]+$/.test(token)
    ? Either.right(token)
    : Either.left(`${variable} holds a character that no token has. Set it to one token, with no quotes or spaces.`)
