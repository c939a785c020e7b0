import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { deciders } from "../approvals/Verdict.js"
import type { AuditEntry } from "./AuditEntry.js"
import { withoutLink } from "./chain.js"

const isEntry: (value: unknown) => value is AuditEntry = Schema.is(
  Schema.Struct({
    time: Schema.String,
    event: Schema.Literal("decision", "outcome"),
    id: Schema.String,
    user: Schema.String,
    profile: Schema.String,
    surface: Schema.String,
    session: Schema.NullOr(Schema.String),
    backend: Schema.String,
    command: Schema.String,
    cwd: Schema.NullOr(Schema.String),
    verdict: Schema.Literal("allow", "ask", "block"),
    allowed: Schema.Boolean,
    rule: Schema.NullOr(Schema.String),
    rules: Schema.Array(Schema.String),
    decided_by: Schema.Literal(...deciders),
    rule_source: Schema.optional(
      Schema.Struct({
        key: Schema.String,
        pattern: Schema.String,
        layer: Schema.Literal("default", "shell", "env", "launch", "config", "managed", "project"),
        file: Schema.NullOr(Schema.String),
        line: Schema.NullOr(Schema.Number),
        remedy: Schema.String
      })
    ),
    checkpoint: Schema.optional(Schema.String),
    status: Schema.Literal("refused", "ran", "timeout", "failed", "interrupted", null),
    exit_code: Schema.NullOr(Schema.Number)
  })
)

const parseJson: (text: string) => Option.Option<unknown> = Option.liftThrowable(JSON.parse)

/** The chain's fields are no part of an entry. */
const parseEntry = (text: string): AuditEntry | undefined =>
  Option.getOrUndefined(Option.filter(parseJson(withoutLink(text)), isEntry))

/** How every line that we write starts. No field can hold it, as its quotes would be escaped. */
const lineStart = '{"time":"'

/** The start of one of our lines, as a writer that was killed leaves it. */
export const isUnfinished = (line: string): boolean =>
  (line.startsWith(lineStart) || lineStart.startsWith(line)) &&
  Option.isNone(parseJson(line.slice(Math.max(0, line.lastIndexOf(lineStart)))))

export interface ParsedLines {
  readonly entries: ReadonlyArray<AuditEntry>
  /** How many lines hold something else. Blank ones do not count. */
  readonly damaged: number
}

export const parseLines = (text: string): ParsedLines => {
  const entries: Array<AuditEntry> = []
  let damaged = 0
  // Trimming also takes a byte-order mark and a carriage return.
  for (const line of text.split("\n").map((raw) => raw.trim())) {
    if (line === "") continue
    const whole = parseEntry(line)
    if (whole === undefined) damaged++
    // Release 0.1.0 took no lock, so an entry may follow an unfinished one on its line.
    const entry = whole ?? parseEntry(line.slice(line.lastIndexOf(lineStart)))
    if (entry !== undefined) entries.push(entry)
  }
  return { entries, damaged }
}
