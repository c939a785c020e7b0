import { domainToUnicode } from "node:url"
import * as Effect from "effect/Effect"
import { webPolicy } from "../../domain/web/judgeUrl.js"
import { outboundOf } from "../../domain/web/Outbound.js"
import { proxyFor } from "../../domain/web/proxyFor.js"
import type { WebPolicy } from "../../domain/web/WebPolicy.js"
import { sharedFiles, webRules } from "../../domain/web/WebPolicy.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { Notices } from "../../services/Notices.js"
import type { WebClient } from "../../services/web/WebClient.js"
import { addressesOf } from "./connections.js"
import { listReader } from "./listReader.js"
import type { Network } from "./Network.js"
import { systemNetwork } from "./Network.js"
import { readPage } from "./readPage.js"
import { send } from "./send.js"

export const openWebClient = (
  home: string,
  notices: Notices["Type"],
  network: Network = systemNetwork
): WebClient["Type"] => {
  const readList = listReader()
  const currentPolicy: Effect.Effect<WebPolicy, never, ProfileConfig> = Effect.gen(function* () {
    const config = yield* ProfileConfig
    const resolution = yield* config.resolution
    const shared = sharedFiles(resolution, config.profile.directory, home).map(readList)
    const policy = webPolicy(webRules(resolution, shared), domainToUnicode)
    yield* Effect.forEach(policy.warnings, notices.warn)
    if (policy.fault !== undefined)
      yield* notices.warn(`Web access is off until this blocklist is fixed: ${policy.fault}`)
    return policy
  })
  const outbound = Effect.flatMap(ProfileConfig, ({ resolution }) => Effect.map(resolution, outboundOf))
  return {
    policy: currentPolicy,
    resolve: (url) => Effect.promise(() => addressesOf(network, new URL(url)).catch(() => [])),
    usesProxy: (url) => Effect.map(outbound, (now) => proxyFor(now, new URL(url)) !== undefined),
    send: (request, addresses) =>
      Effect.flatMap(outbound, (now) => send({ network, outbound: now, addresses }, request)),
    read: (response) => readPage(response)
  }
}
