import * as Data from "effect/Data"
import type * as Redacted from "effect/Redacted"
import type { Outbound } from "../web/Outbound.js"

/** All that it takes to call a model. Whoever holds one holds its key. */
export interface ModelSpec {
  readonly protocol: "chat-completions" | "anthropic-messages"
  readonly model: string
  /** Without a trailing slash. The protocol's own path follows it. */
  readonly baseUrl: string
  /** Absent for a server that needs none. */
  readonly apiKey: Redacted.Redacted<string> | undefined
  /** The setting or variable that holds the key, or would. */
  readonly keySource: string
  /** Absent means no proxy, and the system's certificates. */
  readonly outbound?: Outbound
}

/** The settings name a model, and it cannot be called as they stand. */
export class ModelMisconfigured extends Data.TaggedError("ModelMisconfigured")<{
  readonly reason: string
  readonly fix: string
}> {
  override get message(): string {
    return `${this.reason}. ${this.fix}.`
  }
}
