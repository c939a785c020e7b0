import * as Effect from "effect/Effect"
import type { DestinationRules } from "../../domain/network/Destination.js"
import { destinationRules } from "../../domain/network/destinationRules.js"
import type { NetworkPolicy } from "../../domain/network/NetworkPolicy.js"
import type { SharedList } from "../../domain/web/WebPolicy.js"
import { sharedFiles, webRules } from "../../domain/web/WebPolicy.js"
import type { Lookups } from "../../services/network/ConnectionGate.js"
import { listReader } from "../web/listReader.js"
import type { Network } from "../web/Network.js"
import { systemNetwork } from "../web/Network.js"

export const lookupsOn = (network: Network = systemNetwork): Lookups => {
  const readList = listReader()
  const built = new WeakMap<NetworkPolicy, readonly [ReadonlyArray<SharedList>, DestinationRules]>()
  return {
    rulesFor: (policy) => {
      const { resolution, profile, host } = policy.madeFrom()
      const shared = sharedFiles(resolution, profile.directory, host.home).map(readList)
      const [lists, known] = built.get(policy) ?? []
      if (known !== undefined && shared.every((list, at) => list === lists?.[at])) return known
      const rules = destinationRules(policy, webRules(resolution, shared))
      built.set(policy, [shared, rules])
      return rules
    },
    resolve: (host) => Effect.promise(() => network.resolve(host).catch(() => []))
  }
}
