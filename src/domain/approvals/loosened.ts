/** What `doctor` says of approvals: where a profile gets less asking than its administrator seems to want. */
import { placeOf } from "../config/ConfigLayer.js"
import { describePlace } from "../config/files/Problem.js"
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import type { SettingKey } from "../config/settings.js"
import { standIns } from "./ApprovalPolicy.js"

export const loosenedPins = (resolution: Resolution): Array<string> => {
  const { settings, leaves } = resolution
  if (settings["approvals.mode"] !== "manual" || !isPinned(resolution, "approvals.mode")) return []
  const loosening: Array<SettingKey> = [
    ...(settings.command_allowlist.length > 0 ? (["command_allowlist"] as const) : []),
    ...standIns.map((name) => `approvals.${name}` as const).filter((key) => settings[key] === "approve")
  ]
  return loosening.flatMap((key) => {
    const winner = leaves.get(key)?.winner
    return winner === undefined || winner.source === "managed"
      ? []
      : `${describePlace(placeOf(winner))}: ${key} lets risky commands run unasked, though approvals.mode is pinned to manual. Remove it, or pin ${key} too.`
  })
}
