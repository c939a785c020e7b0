import * as Data from "effect/Data"
import type { RuleSource } from "../config/RuleSource.js"

/** The policy forbids the URL, and no connection was made to it. */
export class UrlRefused extends Data.TaggedError("UrlRefused")<{
  /** As the audit log's `rule`. */
  readonly rule: string
  readonly reason: string
  /** For an entry of a blocklist: whose it is. */
  readonly source?: RuleSource | undefined
}> {
  override get message(): string {
    return `Blocked: ${this.reason}`
  }
}

/** The URL was allowed, and gave no usable answer. */
export class WebFailed extends Data.TaggedError("WebFailed")<{
  readonly fault:
    | "not configured"
    | "invalid"
    | "no answer"
    | "bad status"
    | "bad redirect"
    | "too large"
    | "unreadable"
  /** With `bad status`. */
  readonly status?: number
  readonly reason: string
}> {
  override get message(): string {
    return this.reason
  }
}
