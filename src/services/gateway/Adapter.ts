/** What a platform must do. It carries text and bytes, and decides nothing about who may talk or what may run. */
import type * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import type { Resolution } from "../../domain/config/resolve.js"
import type { Address, Origin, PlatformFailed, Target } from "../../domain/gateway/Platform.js"
import type { Profile } from "../../domain/host/Profile.js"
import type { SdkInstalls } from "../../domain/sandbox/SdkInstalls.js"
import type { Launch } from "../Launch.js"
import type { Notices } from "../Notices.js"
import type { Listeners } from "./Listeners.js"

export interface InboundFile {
  readonly name: string
  /** What the adapter's `download` needs, as plain JSON and with no token. */
  readonly reference: unknown
}

/** What a person wrote, as plain JSON. The bot's own messages, other bots' and edits never arrive. */
export interface InboundMessage {
  readonly kind: "message"
  /** The same when the platform delivers it again. */
  readonly id: string
  readonly origin: Origin
  /** Without the mention of the bot, and with the platform's escapes undone. */
  readonly text: string
  /** It names the bot or replies to it. In a direct chat it always does. */
  readonly isAddressed: boolean
  /** When the platform says that it was sent, in milliseconds since the epoch. It answers no later question. */
  readonly sentAt: number
  /** When we sent the message that it replies to, by our own clock. Where that is known, it counts in place of `sentAt`. */
  readonly parentSentAt?: number | undefined
  readonly files: ReadonlyArray<InboundFile>
  /** What a reply needs beside the address, such as a mail's subject. After a restart, `restore` is given it. */
  readonly replyContext?: unknown
}

/** A button of `ask` was pressed. The adapter has already acknowledged that to the platform. */
export interface InboundPress {
  readonly kind: "press"
  /** `chat` and `thread` are those that the question was sent to. */
  readonly origin: Origin
  readonly value: string
}

/** A webhook whose signature was good, which stands in for an allowlist. */
export interface InboundEvent {
  readonly kind: "event"
  readonly id: string
  readonly route: string
  /** The profile that the route names. Absent means the one that has the route. */
  readonly profile: string | undefined
  readonly text: string
  /** Absent means that the reply is only logged. */
  readonly deliver: Target | undefined
  /** The text is delivered as it is, and no model is asked. */
  readonly isRelayed: boolean
}

export type Inbound = InboundMessage | InboundPress | InboundEvent

export interface Receiver {
  /**
   * It returns once the item is stored or refused, and only then may the platform be told that we have it. An item may be
   * given twice. False means that there is no room now: the sender may try again.
   */
  readonly receive: (inbound: Inbound) => Effect.Effect<boolean>
  /** For a platform whose text is a download: whether this sender may talk. A stranger is logged and greeted here. */
  readonly admits: (origin: Origin) => Effect.Effect<boolean>
  /** A line for the profile's log, such as why something was dropped. It holds no chat text. */
  readonly warn: (text: string) => Effect.Effect<void>
  /** Called each time that receiving really works, with the bot's name or the address that it listens on. */
  readonly connected: (as: string) => Effect.Effect<void>
}

export interface Button {
  readonly label: string
  /** At most 60 ASCII characters. */
  readonly value: string
}

type Sent<A = void> = Effect.Effect<A, PlatformFailed>

export interface SendOptions {
  /** It is shown in the platform's own format. */
  readonly isMarkdown?: boolean | undefined
  /** The id of a draft, which becomes the first message. */
  readonly replaces?: string | undefined
  /** Counts the messages that have gone. Given again with the same text, those are left out. */
  readonly progress?: { sent: number } | undefined
}

export interface DraftContent {
  readonly markdown: string
  /** One short line of plain text. */
  readonly status: string
}

/** One message that shows a reply while it is written. */
export interface Drafts {
  /** Waits until the platform's rate limits have room for one `show` there. */
  readonly turn: (to: Address) => Effect.Effect<void>
  /** Sends it, or with an `id` edits it. Gives the id. */
  readonly show: (to: Address, content: DraftContent, id: string | undefined) => Sent<string>
  readonly remove: (to: Address, id: string) => Sent
}

/** One bot. Each send waits out the platform's rate limits, and works whether or not the bot listens. */
export interface Connection {
  /** Receives until it is interrupted. After a failure that is not lasting, the gateway waits and runs it again. */
  readonly listen: (receiver: Receiver) => Effect.Effect<never, PlatformFailed, Listeners>
  /** Nothing is fetched before this runs. It fails as soon as the file proves larger than `maxBytes`. */
  readonly download: (file: InboundFile, maxBytes: number) => Sent<Uint8Array>
  readonly restore?: (from: Address, replyContext: unknown) => void
  /** Text of any length, in order. It mentions nobody, and none of it is taken for the platform's own control syntax. */
  readonly send: (to: Address, text: string, options?: SendOptions) => Sent
  /** Absent where a message cannot be edited. */
  readonly drafts?: Drafts
  readonly sendFile: (to: Address, file: { readonly name: string; readonly bytes: Uint8Array }) => Sent
  /**
   * Shows `text` exactly, every character and with no formatting, then the buttons. The result takes the buttons away.
   * Absent where there are no buttons, and then `send` must show text exactly.
   */
  readonly ask?: (to: Address, text: string, buttons: ReadonlyArray<Button>) => Sent<Effect.Effect<void>>
  /** Shows for a few seconds that the bot is at work. */
  readonly typing?: (to: Address) => Effect.Effect<void>
}

export interface BotSite {
  readonly profile: Profile
  /** What stands before each of its HTTP paths: nothing for the launch profile, and `/p/NAME` for another. */
  readonly prefix: string
  readonly installs: SdkInstalls
}

export interface Adapter<Spec = unknown> {
  /** `undefined` when the profile has no such bot, and a message with the fix when it is half set up. Plain JSON. */
  specOf(resolution: Resolution): Either.Either<Spec | undefined, string>
  /** What two profiles cannot both receive on, such as a token. Absent means that they never collide. */
  identityOf?(spec: Spec): string
  /** Loads the platform's library, and sends nothing. The spec brings all the authority. */
  open(spec: Spec, site: BotSite): Effect.Effect<Connection, PlatformFailed, Scope.Scope | Launch | Notices>
}
