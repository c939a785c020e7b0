/** Whether a URL may be fetched: first by its text, then by the addresses that its host has. */
import { describeSource } from "../config/RuleSource.js"
import type { Address, AddressClass } from "./addresses.js"
import { classOf, classOfHost, describedClasses, hostOf, isIn, parseAddress } from "./addresses.js"
import type { Blocklist } from "./blocklist.js"
import { ruleForAddress, ruleForHost } from "./blocklist.js"
import { UrlRefused } from "./errors.js"
import { looksLikeAnother } from "./lookAlike.js"
import type { Connection, WebPolicy, WebRules } from "./WebPolicy.js"
import { withoutSecrets } from "./withoutSecrets.js"

export interface UrlRequest {
  readonly text: string
  /** The operator wrote this URL, so it may be private and hold a key. A redirect from it never is. */
  readonly configured: boolean
}

const longestUrl: number = 8192

const refuse = (rule: string, reason: string): UrlRefused => new UrlRefused({ rule: `web.${rule}`, reason })

const judgeClass = (policy: WebRules, hop: UrlRequest, host: string, kind: AddressClass): UrlRefused | undefined => {
  if (kind === "public" || policy.allowPrivate || (hop.configured && kind !== "metadata")) return undefined
  const setting = kind === "reserved" ? "fake_ip_ranges (for a fake-IP proxy)" : "allow_private_urls"
  return refuse(
    kind,
    `${host} leads to ${describedClasses[kind]}. Only the user can allow that, with security.${setting}.`
  )
}

const judgeListed = (
  { blocklists }: WebRules,
  host: string,
  ruleIn: (list: Blocklist) => string | undefined
): UrlRefused | undefined => {
  for (const list of blocklists) {
    const rule = ruleIn(list)
    if (rule === undefined) continue
    const source = list.sourceOf(rule)
    const reason = `the website policy forbids ${host}: '${rule}' in ${source.key} (${describeSource(source)}). ${source.remedy} Use another source.`
    return new UrlRefused({ rule: "web.blocklist", reason, source })
  }
  return undefined
}

const judgeAddress = (policy: WebRules, hop: UrlRequest, host: string, address: Address): UrlRefused | undefined =>
  judgeListed(policy, host, (list) => ruleForAddress(list, address)) ??
  (policy.fakeRanges.some((range) => isIn(address, range))
    ? undefined
    : judgeClass(policy, hop, host, classOf(address)))

/** It comes before any lookup, as a name alone can carry data out. `toUnicode` decodes a Punycode host. */
export const judgeUrl = (policy: WebRules, hop: UrlRequest, toUnicode: (host: string) => string): URL | UrlRefused => {
  const { text, configured } = hop
  if (text.length > longestUrl) return refuse("invalid", `the URL is longer than ${longestUrl} characters.`)
  if (!configured && withoutSecrets(text, policy.redact) !== text) {
    return refuse("secret", "the URL holds one of this profile's secrets. Leave it out.")
  }
  if (!URL.canParse(text)) return refuse("invalid", "that is not a URL. Write it like https://example.com/page.")
  const url = new URL(text)
  if (!/^https?:$/.test(url.protocol)) return refuse("scheme", "only http and https URLs are fetched.")
  if (url.username !== "" || url.password !== "") {
    return refuse("userinfo", "the URL has a user name or a password before its host. Leave that out.")
  }
  const host = hostOf(url)
  if (host.length > 253 || host.split(".").includes("")) return refuse("invalid", "the URL's host is no valid name.")
  if (policy.fault !== undefined) {
    return refuse("blocklist-unreadable", `no site is allowed until the user fixes the blocklist ${policy.fault}`)
  }
  if (host.includes("xn--") && looksLikeAnother(toUnicode(host))) {
    return refuse("look-alike", `${host} uses letters that make it look like another domain. Check the address.`)
  }
  const literal = parseAddress(host)
  return (
    judgeListed(policy, host, (list) => ruleForHost(list, host)) ??
    (literal
      ? judgeAddress(policy, hop, host, literal)
      : judgeClass(policy, hop, host, classOfHost(host) ?? "public")) ??
    url
  )
}

/** One bad address refuses the host, as a connection may go to any of them. None means that the lookup failed. */
export const judgeAddresses = (
  policy: WebRules,
  hop: UrlRequest,
  url: URL,
  addresses: ReadonlyArray<string>
): UrlRefused | undefined => {
  const host = hostOf(url)
  const parsed = addresses.flatMap((address) => parseAddress(address) ?? [])
  if (parsed.length === 0 || parsed.length < addresses.length) {
    return refuse("dns", `${host} cannot be looked up, so it cannot be checked. Check the name, or try again later.`)
  }
  return parsed.map((address) => judgeAddress(policy, hop, host, address)).find((refusal) => refusal !== undefined)
}

export const webPolicy = (rules: WebRules, toUnicode: (host: string) => string): WebPolicy => ({
  ...rules,
  refusalOf: ({ text, isQuery, configured = false, addresses }: Connection) => {
    if (isQuery)
      return withoutSecrets(text, rules.redact) === text
        ? undefined
        : refuse("secret", "the text holds one of this profile's secrets. Leave it out.")
    const url = judgeUrl(rules, { text, configured }, toUnicode)
    return url instanceof URL ? addresses && judgeAddresses(rules, { text, configured }, url, addresses) : url
  }
})
