import * as Data from "effect/Data"
import type { PlatformName } from "../config/platformNames.js"

/** A place that a bot can write to, in the platform's own ids. */
export interface Address {
  readonly chat: string
  readonly thread?: string | undefined
}

/** What a route may match of a message that came on the shared bot, beside its address. */
export interface Routing {
  readonly user?: string | undefined
  readonly parentChat?: string | undefined
  readonly guild?: string | undefined
}

/** Where a job's or a webhook's result goes. With no `chat`, that is the platform's home channel. */
export interface Target {
  readonly platform: PlatformName
  readonly chat?: string | undefined
  readonly thread?: string | undefined
  /** Present for a chat that a route gave to this profile. */
  readonly routing?: Routing | undefined
}

/** Who wrote a message, and where. A reply goes to the same address. */
export interface Origin extends Address {
  readonly platform: PlatformName
  /** The id that allowlists and pairing files hold. The platform vouches for it. */
  readonly user: string
  /** The sender chose it, so it proves nothing. */
  readonly userName: string
  /** Nobody but the sender and the bot is in this chat. */
  readonly isDirect: boolean
  /** The channel that holds this chat, where a thread is a chat of its own. */
  readonly parentChat?: string | undefined
  /** A Discord server or a Slack workspace. */
  readonly guild?: string | undefined
  /** It came on another profile's bot. The gateway says so, and no adapter. */
  readonly isRouted?: boolean | undefined
}

export class PlatformFailed extends Data.TaggedError("PlatformFailed")<{
  readonly platform: string
  /** The cause, then the fix. It holds no token. */
  readonly reason: string
  /** Trying again cannot help until a setting changes, as with a revoked token. */
  readonly isLasting?: boolean | undefined
  /** The platform did not refuse the request itself: it was down or busy, or the bot had stopped. */
  readonly isPassing?: boolean | undefined
}> {
  override get message(): string {
    return `${this.platform}: ${this.reason}`
  }
}

/** Whether the same request may work later. A refused token counts, since it can be replaced. */
export const mayPass = ({ isPassing, isLasting }: PlatformFailed): boolean => isPassing === true || isLasting === true
