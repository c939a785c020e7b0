/** Turns the flags of `hermes audit` into a query. */
import * as Either from "effect/Either"
import { deciders } from "../../domain/approvals/Verdict.js"
import type { AuditEntry } from "../../domain/audit/AuditEntry.js"
import { closest, didYouMean } from "../../domain/text/closest.js"
import type { AuditQuery } from "../../programs/approvals/listCommands.js"
import { UsageError } from "../core/UsageError.js"

type Valued = "since" | "verdict" | "rule" | "user" | "surface" | "backend" | "decidedBy" | "search" | "limit"

export type AuditFlags = Readonly<Record<Valued, string | undefined> & { refused: boolean }>

export const defaultLimit = 50

export const defaultTop = 10

const unitSeconds: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 }

const misuse = (message: string): Either.Either<never, UsageError> => Either.left(new UsageError({ message }))

/** NaN for any other text. A time without a zone is in UTC, as the listing is. */
const parseDate = (text: string): number => {
  const [, day, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/.exec(text) ?? []
  // Date would take 30 February for a day in March.
  const exists = day !== undefined && new Date(day).toJSON()?.startsWith(day)
  return exists ? Date.parse(`${day}T${time}${zone}`) : Number.NaN
}

export const parseSince = (text: string, now: number): Either.Either<number, UsageError> => {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?)([a-z])$/.exec(text) ?? []
  const seconds = unitSeconds[unit]
  const since = seconds === undefined ? parseDate(text) : now - Number(count) * seconds * 1000
  return Number.isNaN(since)
    ? misuse(`--since cannot be '${text}'. Give an age (30m, 2h, 7d) or a date (2026-01-31, 2026-01-31T09:00).`)
    : Either.right(since)
}

const oneOf = (
  flag: string,
  text: string | undefined,
  choices: ReadonlyArray<string>
): Either.Either<string | undefined, UsageError> =>
  text === undefined || choices.includes(text.toLowerCase())
    ? Either.right(text?.toLowerCase())
    : misuse(`${flag} cannot be '${text}'. Give one of: ${choices.join(", ")}.${didYouMean(closest(text, choices))}`)

const parseLimit = (text: string): Either.Either<number, UsageError> =>
  /^\d+$/.test(text)
    ? Either.right(Number(text))
    : misuse(`--limit cannot be '${text}'. Give a whole number, or 0 for all.`)

const fits = (wanted: string | undefined, value: string | null): boolean => wanted === undefined || wanted === value

export const toQuery = (flags: AuditFlags, now: number): Either.Either<AuditQuery, UsageError> =>
  Either.gen(function* () {
    const since = flags.since === undefined ? undefined : yield* parseSince(flags.since, now)
    const verdict = yield* oneOf("--verdict", flags.verdict, ["allow", "ask", "block"])
    const decider = yield* oneOf("--decided-by", flags.decidedBy, deciders)
    const limit = flags.limit === undefined ? defaultLimit : yield* parseLimit(flags.limit)
    const search = flags.search?.toLowerCase()
    const matches = (entry: AuditEntry): boolean =>
      fits(verdict, entry.verdict) &&
      fits(decider, entry.decided_by) &&
      fits(flags.user, entry.user) &&
      fits(flags.surface, entry.surface) &&
      fits(flags.backend, entry.backend) &&
      [entry.rule, ...entry.rules].some((rule) => fits(flags.rule, rule)) &&
      !(flags.refused && entry.allowed) &&
      (search === undefined || entry.command.toLowerCase().includes(search)) &&
      (since === undefined || Date.parse(entry.time) >= since)
    return { matches, limit }
  })
