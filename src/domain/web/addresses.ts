/** What kind of place an IP address is, however it is spelled or wrapped. */
import ipaddr from "ipaddr.js"

export type Address = ipaddr.IPv4 | ipaddr.IPv6

export type Range = readonly [Address, number]

export type AddressClass = "public" | "metadata" | "loopback" | "private" | "link-local" | "shared" | "reserved"

export const describedClasses: Readonly<Record<Exclude<AddressClass, "public">, string>> = {
  metadata: "a cloud metadata address",
  loopback: "a loopback address",
  private: "a private network address",
  "link-local": "a link-local address",
  shared: "a shared (CGNAT) address",
  reserved: "a reserved or multicast address"
}

const ranges = (list: string): Array<Range> => list.split(/\s+/).map((range) => ipaddr.parseCIDR(range))

export const isIn = (address: Address, [base, bits]: Range): boolean =>
  address.kind() === base.kind() && address.match(base, bits)

export const overlap = (left: Range, right: Range): boolean => isIn(left[0], right) || isIn(right[0], left)

/** IPv6 ranges that stand for an IPv4 address, with the byte that it starts at: mapped, translated, NAT64, 6to4. */
const wrappers: ReadonlyArray<readonly [ReadonlyArray<Range>, number]> = [
  [ranges("::ffff:0:0/96 ::ffff:0:0:0/96 64:ff9b::/96"), 12],
  [ranges("2002::/16"), 2]
]

const unwrap = (address: Address): Address => {
  const start = wrappers.find(([within]) => within.some((range) => isIn(address, range)))?.[1]
  return start === undefined ? address : ipaddr.fromByteArray(address.toByteArray().slice(start, start + 4))
}

/** The address that a literal leads to in the end. `undefined` for a name. */
export const parseAddress = (text: string): Address | undefined => {
  const bare = text.replace(/^\[(.*)\]$/, "$1").replace(/%.*/, "")
  return ipaddr.isValid(bare) ? unwrap(ipaddr.parse(bare)) : undefined
}

/** A CIDR block, or one address. */
export const parseRange = (text: string): Range | undefined => {
  if (ipaddr.isValidCIDR(text)) return ipaddr.parseCIDR(text)
  const address = parseAddress(text)
  return address && [address, address.kind() === "ipv4" ? 32 : 128]
}

/** The first match counts. */
const classes: ReadonlyArray<readonly [AddressClass, ReadonlyArray<Range>]> = [
  [
    "metadata",
    ranges(`169.254.169.254/32 169.254.169.253/32 169.254.170.2/32 169.254.170.23/32 100.100.100.200/32
      168.63.129.16/32 192.0.0.192/32 fd00:ec2::254/128 fd00:ec2::23/128 fd20:ce::254/128`)
  ],
  // A connection to the unspecified address reaches this machine.
  ["loopback", ranges("127.0.0.0/8 0.0.0.0/32 ::1/128 ::/128")],
  ["private", ranges("10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7 fec0::/10 64:ff9b:1::/48")],
  ["link-local", ranges("169.254.0.0/16 fe80::/10")],
  ["shared", ranges("100.64.0.0/10")],
  [
    "reserved",
    ranges(`0.0.0.0/8 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
      ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 3fff::/20`)
  ]
]

export const classOf = (address: Address): AddressClass =>
  classes.find(([, within]) => within.some((range) => isIn(address, range)))?.[0] ?? "public"

/** Whether a block holds a real internal host, which no fake-IP proxy owns. */
export const holdsInternalHosts = (block: Range): boolean =>
  classes.some(([name, within]) => name !== "reserved" && within.some((range) => overlap(block, range)))

/** A URL's host without the dot that may end it. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/\.$/, "")

const metadataNames: RegExp = /(^|\.)(metadata\.google\.internal|metadata\.goog)$|^(metadata|instance-data)$/

/** What a host is by its spelling alone. `undefined` means that only DNS can tell. */
export const classOfHost = (host: string): AddressClass | undefined => {
  const address = parseAddress(host)
  if (address !== undefined) return classOf(address)
  if (metadataNames.test(host)) return "metadata"
  return /(^|\.)localhost$/.test(host) ? "loopback" : undefined
}
