/** The table of platforms, under Hermes Agent's names. Other code asks a row, and never compares a platform's name. */

/** `sections/platforms.ts` has a platform's settings, and `layers/gateway/adapters.ts` its spec and its client. */
export interface PlatformKind {
  /** Whether people write to it. Otherwise a signature stands in for the allowlist, and it has no home channel. */
  readonly isChat: boolean
  /** Another platform of Hermes Agent's, whose settings, toolsets and pairings count for this one too. */
  readonly alias?: string
  /** An id as the platform reports it, from the ways in which people write one down. */
  readonly plainId?: (id: string) => string
  /** Whether it answers a stranger only where its own section says so. */
  readonly ignoresStrangers?: true
}

const phoneNumber = /^\+?([\d ().-]+)(?:(?::\d+)?@(?:s\.whatsapp\.net|c\.us))?$/

const platformKinds = {
  telegram: { isChat: true },
  discord: { isChat: true, plainId: (id) => id.replace(/^(?:<@!?(\d+)>|user:(\d+))$/i, "$1$2") },
  slack: { isChat: true },
  // An inbox holds mail that was never meant for a bot.
  email: { isChat: true, ignoresStrangers: true, plainId: (id) => id.replace(/[A-Z]/g, (each) => each.toLowerCase()) },
  whatsapp_cloud: {
    isChat: true,
    alias: "whatsapp",
    plainId: (id) => phoneNumber.exec(id)?.[1]?.replace(/\D/g, "") ?? id
  },
  webhook: { isChat: false }
} as const satisfies Record<string, PlatformKind>

export type PlatformName = keyof typeof platformKinds

export type ChatPlatform = {
  [Name in PlatformName]: (typeof platformKinds)[Name]["isChat"] extends true ? Name : never
}[PlatformName]

export const platformKind = (name: string): PlatformKind | undefined =>
  Object.hasOwn(platformKinds, name) ? platformKinds[name as PlatformName] : undefined

export const isChatPlatform = (name: string): name is ChatPlatform => platformKind(name)?.isChat === true

export const chatPlatforms: ReadonlyArray<ChatPlatform> = Object.keys(platformKinds).filter(isChatPlatform)

export const namesOf = (platform: string): ReadonlyArray<string> =>
  [platform, platformKind(platform)?.alias ?? []].flat()

export const chatPlatformNamed = (text: string): ChatPlatform | undefined =>
  chatPlatforms.find((platform) => namesOf(platform).includes(text.trim().toLowerCase()))
