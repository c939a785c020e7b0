/** The one line that a command gets when its connections failed. */
import { commandFor } from "../host/Profile.js"
import type { NetworkPolicy } from "./NetworkPolicy.js"
import { forwardedPorts } from "./NetworkPolicy.js"

/** From the reasons that the proxy gave. */
export const summarise = ([first, ...others]: ReadonlyArray<string>, { profile }: NetworkPolicy): string | undefined =>
  first &&
  `hermes: ${first}${others.length === 0 ? "" : ` ${others.length} more failed: see \`${commandFor(profile)} network log\`.`}`

export interface Circumstances {
  readonly policy: NetworkPolicy
  /** Names that the command looked up itself, and that no connection reached the proxy for. */
  readonly lookedUp: ReadonlyArray<string>
  /** The ports on which the host has a server. */
  readonly hostPorts: () => ReadonlySet<number>
}

const wasRefused: RegExp = /connection refused|ECONNREFUSED|(failed to|could ?n[o']t) connect/i
const localPort: RegExp = /(?:localhost|127\.0\.0\.1|::1)\b.{0,24}?(?:[:/]|port[ =]|, )(\d{2,5})\b/

/** For a connection that never reached the proxy, from the last output of the command that failed. */
export const explainConnection = (
  output: string,
  { policy, lookedUp, hostPorts }: Circumstances
): string | undefined => {
  const fix = (entry: string): string =>
    policy.allowIsFixed
      ? `Only the administrator can add ${entry} to network.allow.`
      : `The user can allow it with \`${commandFor(policy.profile)} config add network.allow ${entry}\`.`
  const lines = output.split("\n").map((line) => line.slice(0, 1000))
  const refusals = lines.filter((line) => wasRefused.test(line))
  const port = Number(localPort.exec(refusals.join("\n"))?.[1])
  if (port > 0 && !forwardedPorts(policy).some((each) => each.port === port) && hostPorts().has(port))
    return `hermes: the sandbox has its own localhost, so it does not reach the host's port ${port}. ${fix(`localhost:${port}`)}`
  const [host] = lookedUp
  if (refusals.length > 0 && host !== undefined)
    return `hermes: a program that ignores the proxy variables reaches ${host} only on ports 22, 80, 443 and listed ones. ${fix(`${host}:PORT`)}`
  return lines.some((line) => /network is unreachable|ENETUNREACH/i.test(line))
    ? "hermes: the sandbox reaches an IP address only through the proxy in $ALL_PROXY, and has no UDP or ping. Use a host name, or see network.mode."
    : undefined
}
