import type { PlatformName } from "../../domain/config/platformNames.js"
import type { Adapter } from "../../services/gateway/Adapter.js"
import { discord } from "./discord/AdapterDiscord.js"
import { email } from "./email/AdapterEmail.js"
import { slack } from "./slack/AdapterSlack.js"
import { telegram } from "./telegram/AdapterTelegram.js"
import { webhook } from "./webhook/AdapterWebhook.js"
import { whatsapp } from "./whatsapp/AdapterWhatsApp.js"

const rows: Readonly<Record<PlatformName, Adapter>> = {
  webhook,
  whatsapp_cloud: whatsapp,
  telegram,
  discord,
  slack,
  email
}

export const adapters = new Map(Object.entries(rows)) as ReadonlyMap<PlatformName, Adapter>
