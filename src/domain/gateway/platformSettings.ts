/** A platform's rows of the settings table, for code that serves every platform. */

import { describeProblem } from "../config/files/Problem.js"
import type { ChatPlatform } from "../config/platformNames.js"
import type { Resolution } from "../config/resolve.js"
import type { chatRows } from "../config/sections/platforms.js"
import type { Settings } from "../config/settings.js"
import { isWithin } from "../config/settings.js"

type ChatKey = keyof typeof chatRows

/** These rows have the same types on every platform. */
export const chatSetting = <K extends ChatKey>(
  { settings }: Resolution,
  platform: ChatPlatform,
  key: K
): Settings[`discord.${K}`] => settings[`${platform}.${key}` as `discord.${K}`]

/** The first invalid value in a platform's section. Its default is not what was asked for, so nothing is served on it. */
export const invalidSetting = ({ leaves, redact }: Resolution, section: string): string | undefined => {
  for (const [key, { counted }] of leaves) {
    const invalid = isWithin(key, section) ? counted.find((leaf) => leaf.invalid)?.invalid : undefined
    if (invalid !== undefined) return redact(describeProblem(invalid))
  }
  return undefined
}
