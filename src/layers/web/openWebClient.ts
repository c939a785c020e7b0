import { domainToUnicode } from "node:url"
import * as Effect from "effect/Effect"
import { judgeAddresses, judgeUrl } from "../../domain/web/judgeUrl.js"
import { outboundOf } from "../../domain/web/Outbound.js"
import type { SharedList, WebPolicy } from "../../domain/web/WebPolicy.js"
import { sharedFiles, toSharedList, webPolicy } from "../../domain/web/WebPolicy.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { Notices } from "../../services/Notices.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { WebClient } from "../../services/web/WebClient.js"
import { readFile } from "../os/readFile.js"
import { addressesOf } from "./exchange.js"
import { guardedFetch } from "./guardedFetch.js"
import type { Network } from "./Network.js"
import { systemNetwork } from "./Network.js"
import { readPage } from "./readPage.js"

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
    const policy = webPolicy(resolution, sharedFiles(resolution, config.profile.directory, home).map(readList))
    yield* Effect.forEach(policy.warnings, notices.warn)
    if (policy.fault !== undefined)
      yield* notices.warn(`Web access is off until this blocklist is fixed: ${policy.fault}`)
    return policy
  })
  return {
    fetch: (request) =>
      Effect.gen(function* () {
        yield* (yield* TerminalScope).policy
        const outbound = outboundOf(yield* (yield* ProfileConfig).resolution)
        return yield* guardedFetch({ network, outbound, policy: yield* currentPolicy }, request)
      }),
    screen: Effect.map(
      currentPolicy,
      (policy) => (text) => judgeUrl(policy, { text, configured: false }, domainToUnicode) instanceof URL
    ),
    judge: (text) =>
      Effect.gen(function* () {
        const [policy, hop] = [yield* currentPolicy, { text, configured: false }]
        const url = judgeUrl(policy, hop, domainToUnicode)
        if (!(url instanceof URL)) return url
        const addresses = yield* Effect.promise(() => addressesOf(network, url).catch(() => []))
        // A name that this machine cannot resolve leads nowhere from here. The program's proxy or vendor may know it.
        return addresses.length === 0 ? undefined : judgeAddresses(policy, hop, url, addresses)
      }),
    read: (response) => readPage(response)
  }
}
