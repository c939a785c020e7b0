import type { Leaf } from "./ConfigLayer.js"
import type { Resolution } from "./resolve.js"

/**
 * The layers of a blocklist setting that are in force. An administrator's entries need no `enabled` from the user, who
 * could otherwise switch a pin off.
 */
export const layersInForce = ({ leaves, settings }: Resolution, key: string): ReadonlyArray<Leaf> => {
  const layers = leaves.get(key)?.layers ?? []
  if (settings["security.website_blocklist.enabled"]) return layers
  const pinnedOff = leaves.get("security.website_blocklist.enabled")?.winner.source === "managed"
  return pinnedOff ? [] : layers.filter(({ source }) => source === "managed")
}

export const entriesOf = ({ value }: Leaf): Array<string> =>
  Array.isArray(value) ? value.map((entry) => String(entry).trim()).filter((entry) => entry !== "") : []
