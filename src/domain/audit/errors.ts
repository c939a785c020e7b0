import * as Data from "effect/Data"

export class AuditLogUnreadable extends Data.TaggedError("AuditLogUnreadable")<{
  readonly path: string
  readonly reason: string
}> {
  override get message(): string {
    return `Cannot read the audit log ${this.path}: ${this.reason}. Fix that and retry.`
  }
}

/** Hermes Agent's session database gave no history. */
export class HistoryUnreadable extends Data.TaggedError("HistoryUnreadable")<{
  readonly path: string
  readonly fault: "missing" | "not SQLite" | "other schema" | "unreadable"
  /** What the system or SQLite said. */
  readonly detail?: string | undefined
}> {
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
