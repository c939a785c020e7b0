/** Which certificates a model's server is checked against. */
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import { variableText } from "../config/secrets/variables.js"
import { resolvePath } from "../text/paths.js"
import type { Outbound } from "../web/Outbound.js"
import { outboundOf } from "../web/Outbound.js"
import type { Field, ModelBlock } from "./ModelBlock.js"
import { namedProviders } from "./ModelBlock.js"
import { namedEntry } from "./route.js"

/** A list is one leaf. */
const keyOf = ({ name }: Field): string => name.replace(/\[.*/, "")

const isAt = ({ baseUrl }: ModelBlock, address: URL): boolean =>
  URL.canParse(baseUrl?.text ?? "") &&
  new URL(baseUrl?.text ?? "").href.replace(/\/+$/, "") === address.href.replace(/\/+$/, "")

/** A pin counts first, then the block, the entry that it names, and any entry with the same address. */
export const outboundFor = (resolution: Resolution, block: ModelBlock, address: URL): Outbound => {
  const entries = namedProviders(resolution).filter((entry) => isAt(entry, address))
  const blocks = [block, namedEntry(resolution, block), ...entries]
  const pinned = (field: Field | undefined): boolean => field !== undefined && isPinned(resolution, keyOf(field))
  const choose = (name: "caCert" | "verify"): Field | undefined => {
    const fields = blocks.flatMap((each) => each?.[name] ?? []).filter(({ fromProject }) => !fromProject)
    return fields.find(pinned) ?? fields[0]
  }
  const [caCert, verify] = [choose("caCert"), choose("verify")]
  const isOff = /^(false|no|off|0)$/i.test(verify?.text ?? "") && (pinned(verify) || !pinned(caCert))
  const file = caCert && resolution.leaves.get(keyOf(caCert))?.winner.file
  const from = { cwd: file?.replace(/\/[^/]*$/, "") ?? "/", home: variableText(resolution.variables, "HOME") ?? "/" }
  return {
    ...outboundOf(resolution),
    caFile: caCert && { setting: caCert.name, path: resolvePath(caCert.text, from) },
    unverifiedBy: isOff ? verify?.name : undefined
  }
}
