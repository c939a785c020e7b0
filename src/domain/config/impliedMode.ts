/** `proxy.enabled` sets `network.mode` in its own layer, so that pins and `config explain` treat the two alike. */
import type { Leaf } from "./ConfigLayer.js"

const switchKey = "proxy.enabled"

export const isImpliedMode = (leaf: Leaf | undefined): boolean => leaf?.key === "network.mode" && leaf.via === switchKey

/** For one layer. A mode that it spells out wins. */
export const withImpliedMode = (leaves: ReadonlyArray<Leaf>): ReadonlyArray<Leaf> => {
  const enabled = leaves.findLast(({ key }) => key === switchKey)
  return enabled?.value !== true || leaves.some(({ key }) => key === "network.mode")
    ? leaves
    : [...leaves, { ...enabled, key: "network.mode", value: "allowlist", via: switchKey }]
}

/** For all layers, weakest first. A stronger one may have turned the switch off. */
export const withoutLapsedMode = (leaves: ReadonlyArray<Leaf>): ReadonlyArray<Leaf> =>
  leaves.findLast(({ key }) => key === switchKey)?.value === true
    ? leaves
    : leaves.filter((leaf) => !isImpliedMode(leaf))
