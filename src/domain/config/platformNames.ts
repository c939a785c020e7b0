/** The platforms on which people chat, under Hermes Agent's names. `whatsapp_cloud` is WhatsApp's Cloud API. */
export const chatPlatforms = ["telegram", "discord", "slack", "email", "whatsapp_cloud"] as const

export type ChatPlatform = (typeof chatPlatforms)[number]

export type PlatformName = ChatPlatform | "webhook"

/** Hermes Agent also has a WhatsApp bridge, named `whatsapp`. What is set for it counts for the Cloud API too. */
export const namesOf = (platform: string): ReadonlyArray<string> =>
  platform === "whatsapp_cloud" ? [platform, "whatsapp"] : [platform]

export const chatPlatformNamed = (text: string): ChatPlatform | undefined =>
  chatPlatforms.find((platform) => namesOf(platform).includes(text.trim().toLowerCase()))
