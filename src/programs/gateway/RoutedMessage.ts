import type { ChatPlatform } from "../../domain/config/platformNames.js"
import type { Origin } from "../../domain/gateway/Platform.js"
import type { Approver } from "../../services/approvals/Approver.js"
import type { GatewayHooks } from "../../services/gateway/GatewayHooks.js"
import type { GatewayLog } from "../../services/gateway/GatewayLog.js"
import type { MessageStore } from "../../services/gateway/MessageStore.js"
import type { Line, Outbox } from "../../services/gateway/Outbox.js"
import type { Pairings } from "../../services/gateway/Pairings.js"
import type { ProfileServices, Profiles } from "../../services/profile/Profiles.js"
import type { Session } from "../../services/terminal/Session.js"
import type { TurnServices } from "../agent/runTurn.js"

/** One message or press, once its profile is known. It carries no authority. */
export interface RoutedMessage {
  readonly profile: string
  /** The profile whose bot received it. */
  readonly bot: string
  /** Names the conversation within the profile. */
  readonly chat: string
  readonly origin: Origin & { readonly platform: ChatPlatform }
  readonly line: Line
  readonly receivedAt: number
}

/** What the gateway holds outside any profile. */
export type GatewayServices =
  | Exclude<TurnServices, ProfileServices | Session | Approver>
  | Profiles
  | Pairings
  | GatewayLog
  | GatewayHooks
  | Outbox
  | MessageStore

export type InProfile = GatewayServices | ProfileServices
