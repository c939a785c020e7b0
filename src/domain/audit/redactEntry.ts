import type { Redactor } from "../config/secrets/redact.js"
import type { AuditEntry } from "./AuditEntry.js"

/** Applies `redact` to every field that holds free text. */
export const redactEntry = (entry: AuditEntry, redact: Redactor): AuditEntry => ({
  ...entry,
  user: redact(entry.user),
  profile: redact(entry.profile),
  surface: redact(entry.surface),
  session: entry.session && redact(entry.session),
  backend: redact(entry.backend),
  command: redact(entry.command),
  cwd: entry.cwd && redact(entry.cwd),
  rule: entry.rule && redact(entry.rule),
  rules: entry.rules.map((rule) => redact(rule)),
  ...(entry.rule_source && {
    rule_source: {
      ...entry.rule_source,
      pattern: redact(entry.rule_source.pattern),
      remedy: redact(entry.rule_source.remedy)
    }
  })
})
