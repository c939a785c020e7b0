import { domainToUnicode } from "node:url"
import * as Effect from "effect/Effect"
import { webPolicy } from "../../domain/web/judgeUrl.js"
import { outboundOf } from "../../domain/web/Outbound.js"
import { proxyFor } from "../../domain/web/proxyFor.js"
import type { SharedList, WebPolicy } from "../../domain/web/WebPolicy.js"
import { sharedFiles, toSharedList, webRules } from "../../domain/web/WebPolicy.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { Notices } from "../../services/Notices.js"
import type { WebClient } from "../../services/web/WebClient.js"
import { readFile } from "../os/readFile.js"
import { addressesOf } from "./exchange.js"
import type { Network } from "./Network.js"
import { systemNetwork } from "./Network.js"
import { readPage } from "./readPage.js"
import { send } from "./send.js"

/** A file is read for every request, and parsed again only when its bytes differ. */
const listReader = (): ((path: string) => SharedList) => {
  const known = new Map<string, { readonly bytes: Uint8Array; readonly list: SharedList }>()
  return (path) => {
    const read = readFile(path)
    if (read.state !== "read") return toSharedList(path, read)
    const last = known.get(path)
    const list = last && Buffer.compare(last.bytes, read.bytes) === 0 ? last.list : toSharedList(path, read)
    known.set(path, { bytes: read.bytes, list })
    return list
  }
}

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
