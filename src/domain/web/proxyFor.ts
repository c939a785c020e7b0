import { classOfHost, hostOf, isIn, parseAddress, parseRange } from "./addresses.js"
import type { Outbound, ProxySetting } from "./Outbound.js"

export const portOf = ({ port, protocol }: URL): number => Number(port || (protocol === "https:" ? 443 : 80))

const covers = (entry: string, url: URL): boolean => {
  const [, name = entry, port] = /^([^:]+|\[.*\]):(\d+)$/.exec(entry) ?? []
  if (port !== undefined && Number(port) !== portOf(url)) return false
  const host = hostOf(url)
  const [address, range] = [parseAddress(host), parseRange(name)]
  if (address !== undefined && range !== undefined) return isIn(address, range)
  return name === "*" || `.${host}`.endsWith(`.${name.replace(/^\*?\.|\.$/g, "")}`)
}

/** `undefined` means a direct connection. Loopback is always direct, since at a proxy it is another machine. */
export const proxyFor = ({ proxies }: Outbound, url: URL): ProxySetting | undefined => {
  const proxy = url.protocol === "https:" ? proxies?.https : proxies?.http
  if (proxy === undefined) return undefined
  const exceptions = proxy.except.toLowerCase().match(/[^\s,]+/g) ?? []
  return classOfHost(hostOf(url)) === "loopback" || exceptions.some((entry) => covers(entry, url)) ? undefined : proxy
}
