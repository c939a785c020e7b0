/** Under a pinned backend, keeps a server that the user names from being this machine. */
import { lookup } from "node:dns/promises"
import { networkInterfaces } from "node:os"
import * as Effect from "effect/Effect"
import ipaddr from "ipaddr.js"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Hop } from "../../../domain/sandbox/ssh/Hop.js"
import { failed } from "./failed.js"

export interface Network {
  readonly resolve: (host: string, family: number | undefined) => Promise<ReadonlyArray<string>>
  readonly ownAddresses: () => ReadonlyArray<string>
}

const system: Network = {
  resolve: async (host, family) => (await lookup(host, { all: true, family })).map(({ address }) => address),
  ownAddresses: () => Object.values(networkInterfaces()).flatMap((found = []) => found.map(({ address }) => address))
}

const parsed = (address: string): ipaddr.IPv4 | ipaddr.IPv6 => ipaddr.process(address.replace(/%.*/, ""))

const isLoopback = (address: string): boolean => ["loopback", "unspecified"].includes(parsed(address).range())

/**
 * The addresses of the first hop, which are the only ones to dial. Behind a jump host, loopback is that host, and a
 * name that we cannot resolve is left to it.
 */
export const remoteAddresses = (
  hops: ReadonlyArray<Pick<Hop, "host" | "family">>,
  { resolve, ownAddresses }: Network = system
): Effect.Effect<ReadonlyArray<string>, BackendFailed> =>
  Effect.gen(function* () {
    const own = new Set(ownAddresses().map((address) => parsed(address).toNormalizedString()))
    const found = yield* Effect.forEach(hops, ({ host, family }) =>
      Effect.promise(() => resolve(host, family).catch((): ReadonlyArray<string> => []))
    )
    const local = hops.find((_, at) =>
      found[at]?.some((address) => (isLoopback(address) ? at === 0 : own.has(parsed(address).toNormalizedString())))
    )
    if (local === undefined) return found[0] ?? []
    return yield* failed(
      `${local.host} is this machine, and your administrator pins the ssh backend to keep commands off it. Name another server in terminal.ssh_host, or ask them to pin this one.`
    )
  })
