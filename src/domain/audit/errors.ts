import * as Schema from "effect/Schema"

export class AuditLogUnreadable extends Schema.TaggedError<AuditLogUnreadable>()("AuditLogUnreadable", {
  path: Schema.String,
  reason: Schema.String
}) {
  override get message(): string {
    return `Cannot read the audit log ${this.path}: ${this.reason}. Fix that and retry.`
  }
}

/** The original's session database gave no history. */
export class HistoryUnreadable extends Schema.TaggedError<HistoryUnreadable>()("HistoryUnreadable", {
  path: Schema.String,
  fault: Schema.Literal("missing", "not SQLite", "other schema", "unreadable"),
  /** What the system or SQLite said. */
  detail: Schema.optional(Schema.String)
}) {
  override get message(): string {
    const fix = "Name a state.db that Hermes Agent wrote, such as ~/.hermes/state.db."
    const messages: Record<typeof this.fault, string> = {
      missing: `The session database ${this.path} does not exist. ${fix}`,
      "not SQLite": `${this.path} is not a SQLite database. ${fix}`,
      "other schema": `${this.path} is not a session database (${this.detail}). ${fix}`,
      unreadable: `Cannot read the session database ${this.path}: ${this.detail}. Fix that and retry.`
    }
    return messages[this.fault]
  }
}
