/** Schedules in words, as Hermes Agent spells them. The text is in lower case. */

/** `30m`, `2 hours` or `day`. */
export const minutesIn = (text: string): number | undefined => {
  const [, count, unit] = /^(\d{0,6}) ?(m|mins?|minutes?|h|hrs?|hours?|d|days?)$/.exec(text) ?? []
  if (unit === undefined) return undefined
  return Number(count || 1) * (unit.startsWith("m") ? 1 : unit.startsWith("h") ? 60 : 1440) || undefined
}

const weekdays: ReadonlyArray<RegExp> = ["sun", "mon", "tues?", "wed(s|nes)?", "thu(rs?)?", "fri", "sat(ur)?"].map(
  (stem) => new RegExp(`^${stem}(days?)?$`)
)

const daysIn = (text: string): string | undefined => {
  if (/^(day|daily|everyday|1d)$/.test(text)) return "*"
  if (/^week(day|end)s?$/.test(text)) return text.startsWith("weekd") ? "1-5" : "0,6"
  const days = text.split(/ and |,? and |, ?| /).map((word) => weekdays.findIndex((name) => name.test(word)))
  return days.includes(-1) ? undefined : [...new Set(days)].join(",")
}

const clockIn = (text: string): string | undefined => {
  if (!/^\d/.test(text)) return text === "midnight" ? "0 0" : "0 12"
  const [hours = 0, minutes = 0] = (text.match(/\d+/g) ?? []).map(Number)
  const half = /[ap]m$/.exec(text)?.[0]
  if (minutes > 59 || (half === undefined ? hours > 23 : hours < 1 || hours > 12)) return undefined
  return `${minutes} ${half === undefined ? hours : (hours % 12) + (half === "pm" ? 12 : 0)}`
}

/** The cron expression for `monday 9am`, `weekdays at 14:30` or `mon, wed and fri at noon`. */
export const expressionIn = (text: string): string | undefined => {
  const [, days = "", time] = /^(.+?),? (?:at )?(noon|midday|midnight|\d\d?(?::\d\d)? ?(?:[ap]m)?)$/.exec(text) ?? []
  const [clock, weekday] = [time && clockIn(time), daysIn(days)]
  return clock && weekday ? `${clock} * * ${weekday}` : undefined
}
