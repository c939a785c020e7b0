/** The keys and variables that a pin closes, since a user's value for them would void it. They keep their defaults. */
import { backendConfig } from "./backendNames.js"
import type { Leaf } from "./ConfigLayer.js"
import type { Value } from "./files/ConfigNode.js"
import { platformSections } from "./sections/platforms.js"
import { canonicalKey, isWithin, keysByVariable, settingsByKey } from "./settings.js"
import { standardKey } from "./spellings.js"

export interface Closure {
  /** A key with all below it, or a variable. */
  readonly key: string
  /** The pinned key that closes it, or `user_may_not_set`. */
  readonly by: string
  readonly file: string
  readonly line: number | undefined
}

export interface ClosedKeys {
  readonly closures: ReadonlyArray<Closure>
  /** What is pinned or handed back, and so is not closed. */
  readonly pinned: ReadonlySet<string>
  readonly handedBack: ReadonlyArray<string>
}

const ofEachPlatform = (name: string): Array<string> =>
  Array.from(platformSections, (platform) => `${platform}.${name}`).filter((key) => settingsByKey.has(key))

export const reviewerKey = "auxiliary.approval"

/** A program that runs on the host, and could leave the proxy out. */
const browserKey = "browser.executable_path"

/** For each pin, by its value, what would void it. */
const voids: Readonly<Record<string, (value: Value | undefined) => ReadonlyArray<string>>> = {
  "terminal.backend": (name) => [...backendConfig(name).closes, ...(backendConfig(name).addresses ?? []), browserKey],
  "approvals.mode": (mode) =>
    mode === "off"
      ? []
      : [
          "command_allowlist",
          "security.protected_instruction_files",
          "approvals.single_query_mode",
          "approvals.cron_mode",
          "approvals.unattended_mode",
          "approvals.smart_policy",
          reviewerKey
        ],
  "network.mode": (mode) =>
    mode === "open"
      ? []
      : ["network.allow", "proxy.extra_allowed_hosts", "network.publish", "security.fake_ip_ranges", browserKey],
  "network.allow": () => ["proxy.extra_allowed_hosts"],
  "gateway.allow_all_users": (isOpen) => (isOpen === true ? [] : ofEachPlatform("allow_all_users")),
  unauthorized_dm_behavior: () => ofEachPlatform("unauthorized_dm_behavior")
}

/** Below a closed key, and harmless. */
const alwaysOpen: ReadonlyArray<string> = [`${reviewerKey}.timeout`]

export const keyNamed = (entry: string): string => keysByVariable.get(entry) ?? standardKey(canonicalKey(entry))

/** `pins` are the managed leaves, strongest last, and `variables` the names in the managed `.env`. */
export const closedKeysOf = (pins: ReadonlyArray<Leaf>, variables: Iterable<string>): ClosedKeys => {
  const strongest = new Map(pins.map((pin) => [pin.key, pin]))
  const listed = (key: string): Array<string> =>
    [strongest.get(key)?.value ?? []].flat().map((entry) => keyNamed(String(entry).trim()))
  const closedBy = (by: string, keys: (value: Value | undefined) => ReadonlyArray<string>): Array<Closure> => {
    const pin = strongest.get(by)
    return pin === undefined || pin.invalid !== undefined
      ? []
      : keys(pin.value).map((key) => ({ key, by, file: pin.file ?? "", line: pin.line }))
  }
  return {
    closures: [
      ...closedBy("user_may_not_set", () => listed("user_may_not_set")),
      ...Object.entries(voids).flatMap(([by, keys]) => closedBy(by, keys))
    ],
    pinned: new Set([...strongest.keys(), ...variables]),
    handedBack: [...alwaysOpen, ...listed("user_may_set")]
  }
}

/** What closes a key or a variable. A deny list always takes more entries. */
export const closureOf = ({ closures, pinned, handedBack }: ClosedKeys, key: string): Closure | undefined =>
  closures.find(
    (closure) =>
      isWithin(key, closure.key) &&
      !pinned.has(key) &&
      settingsByKey.get(key)?.grows !== true &&
      // Against the administrator's own list, only a narrower entry hands a key back.
      !handedBack.some(
        (open) => isWithin(key, open) && (closure.by !== "user_may_not_set" || open.length > closure.key.length)
      )
  )

export const describeClosure = ({ by }: Pick<Closure, "by">): string =>
  by === "user_may_not_set" ? "your administrator's user_may_not_set" : `your administrator's pin of ${by}`
