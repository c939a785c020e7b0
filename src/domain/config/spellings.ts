/** The other keys that Hermes Agent's files have for a setting. The resolver knows each setting by one. */
import { chatPlatformNamed } from "./platformNames.js"
import { anyPlatformSection } from "./sections/platforms.js"
import { firstPart, isWithin, settingsByKey } from "./settings.js"

export interface Spelling {
  /** The key in the settings table. For one that we do not know, the key as it was given. */
  readonly key: string
  /** Among a file's spellings of one setting, the lowest counts. */
  readonly rank: number
}

const formerKeys = new Map<string, string>()
settingsByKey.forEach(({ formerly }, key) => {
  if (formerly !== undefined) formerKeys.set(formerly, key)
})

const platformHeads: ReadonlySet<string> = new Set(["gateway", "platforms", ...anyPlatformSection.split("|")])

const placed = new RegExp(
  `^(gateway\\.platforms\\.|platforms\\.|gateway\\.(?=api_server))?(${anyPlatformSection})(\\.extra)?(\\..+)?$`,
  "is"
)

const ranks: Readonly<Record<string, number>> = { "gateway.": -2, "": 0, "platforms.": 2, "gateway.platforms.": 4 }

/** A platform's key, or its whole section, under whichever of its sections it stands. */
export const platformSpelling = (written: string): Spelling | undefined => {
  if (!platformHeads.has(firstPart(written).toLowerCase())) return undefined
  const [, place = "", platform, extra, rest = ""] = placed.exec(written) ?? []
  if (platform === undefined) return undefined
  const name = chatPlatformNamed(platform) ?? platform.toLowerCase()
  const isAlias = name !== platform.toLowerCase()
  if (isAlias && rest.toLowerCase() === ".enabled") return undefined
  const key = `${name}${rest}`
  const rank = (isAlias ? 6 : 0) + (ranks[place.toLowerCase()] ?? 0) + (extra === undefined ? 0 : 1)
  return { key: settingsByKey.has(key.toLowerCase()) ? key.toLowerCase() : key, rank }
}

export const spellingOf = (written: string): Spelling => {
  const former = formerKeys.get(written)
  if (former !== undefined) return { key: former, rank: 1 }
  if (isWithin(written, "profile_routes")) return { key: `gateway.${written}`, rank: 1 }
  const found = platformSpelling(written)
  const isOurs = found !== undefined && (settingsByKey.has(found.key) || found.key.startsWith("webhook.routes."))
  return isOurs ? found : { key: written, rank: 0 }
}

export const standardKey = (written: string): string => spellingOf(written).key
