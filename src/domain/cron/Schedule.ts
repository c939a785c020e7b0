import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type { Expression } from "./expression.js"
import { parseExpression } from "./expression.js"
import { expressionIn, minutesIn } from "./phrases.js"
import { minute, readTime, showTime } from "./zones.js"

export type Schedule =
  | { readonly kind: "once"; readonly at: number }
  | { readonly kind: "interval"; readonly minutes: number }
  | { readonly kind: "cron"; readonly expression: Expression }

/** As `jobs.json` holds it. */
export type StoredSchedule = Readonly<Record<string, string | number>> & { readonly display: string }

export interface Moment {
  readonly now: number
  readonly zone: string
}

const longestInterval: number = 100 * 366 * 1440

const forms = "Write it like 'every 2h', 'in 30m', 'weekdays at 9am', '0 9 * * *' or '2030-02-03T14:00'."

/** On the left, what is wrong with it. */
export const parseSchedule = (written: string, { now, zone }: Moment): Either.Either<StoredSchedule, string> => {
  const display = written.trim().replace(/\s+/g, " ").slice(0, 500)
  const text = display.toLowerCase()
  const recurring = text.replace(/^every /, "")
  const [minutes, delay] = [minutesIn(recurring), text.startsWith("in ") ? minutesIn(text.slice(3)) : undefined]
  if ((minutes ?? delay ?? 0) > longestInterval) return Either.left(`'${display}' is more than 100 years.`)
  if (minutes !== undefined) return Either.right({ kind: "interval", minutes, display: `every ${minutes}m` })
  const at = delay === undefined ? readTime(display, zone) : now + delay * minute
  if (at !== undefined) {
    const run_at = showTime(at, zone)
    const when = delay === undefined ? `at ${run_at.slice(0, 16).replace("T", " ")}` : text
    return Either.right({ kind: "once", run_at, display: `once ${when}` })
  }
  const expr = expressionIn(recurring) ?? (/^(@|[\d*][\d*,/-]* [\d*][\d*,/-]* )/.test(text) ? display : undefined)
  if (expr === undefined) return Either.left(`'${display}' is not a schedule. ${forms}`)
  return Either.mapBoth(parseExpression(expr), {
    onLeft: (why) => `'${display}' is not a cron expression: ${why}.`,
    onRight: () => ({ kind: "cron", expr, display })
  })
}

export const readSchedule = (stored: unknown, zone: string): Either.Either<Schedule, string> => {
  // A file that was written by hand. A delay has no start there.
  if (typeof stored === "string" && !/^\s*in /i.test(stored))
    return Either.flatMap(parseSchedule(stored, { now: 0, zone }), (parsed) => readSchedule(parsed, zone))
  const { kind, expr, minutes: count, run_at, tz, timezone } = Predicate.isRecord(stored) ? stored : ({} as never)
  const [at, minutes] = [readTime(run_at, zone), typeof count === "object" ? 0 : Number(count)]
  if (![tz, timezone].every((own) => !own || own === zone))
    return Either.left("Its schedule has a time zone of its own, and only the profile's `timezone` is supported.")
  if (kind === "once" && at !== undefined) return Either.right({ kind, at })
  if (kind === "interval" && minutes >= 1 && minutes <= longestInterval) return Either.right({ kind, minutes })
  if (kind !== "cron" || typeof expr !== "string") return Either.left(`Its schedule cannot be read. ${forms}`)
  return Either.mapBoth(parseExpression(expr), {
    onLeft: (why) => `'${expr.slice(0, 100)}' is not a cron expression: ${why}.`,
    onRight: (expression) => ({ kind, expression })
  })
}

/** The first run after `now`. An interval keeps the beat of the run that was `due`, unless it has missed one. */
export const nextRun = (schedule: Schedule, { now, zone }: Moment, due: number = now): number | undefined => {
  if (schedule.kind === "once") return schedule.at > now ? schedule.at : undefined
  if (schedule.kind === "cron") return schedule.expression(now, zone)
  const length = schedule.minutes * minute
  return (due + length > now ? due : now) + length
}

/** Whether a calendar schedule fires at this instant. An interval can fire at any. */
export const firesAt = (schedule: Schedule, at: number, zone: string): boolean =>
  schedule.kind === "interval" || nextRun(schedule, { now: at - 1, zone }) === at
