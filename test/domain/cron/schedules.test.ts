import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { edited } from "../../../src/domain/cron/edits.js"
import { claimNext, release } from "../../../src/domain/cron/firings.js"
import { readJob } from "../../../src/domain/cron/Job.js"
import { nextRun, parseSchedule, readSchedule } from "../../../src/domain/cron/Schedule.js"
import { readSlashWords } from "../../../src/domain/cron/slashWords.js"
import { day, minute, offsetAt, readTime, showTime } from "../../../src/domain/cron/zones.js"

const berlin = { now: Date.parse("2026-02-03T10:00:00Z"), zone: "Europe/Berlin" }

const runs = (expr, zone, from, count) => {
  const schedule = readSchedule({ kind: "cron", expr }, zone).right
  let now = Date.parse(from)
  return Array.from({ length: count }, () => {
    now = nextRun(schedule, { now, zone })
    return showTime(now, zone)
  })
}

it.each([
  ["30m", { kind: "interval", minutes: 30, display: "every 30m" }],
  [" Every\u00a02 Hours ", { kind: "interval", minutes: 120 }],
  ["every day", { kind: "interval", minutes: 1440 }],
  ["in 90 min", { kind: "once", run_at: "2026-02-03T12:30:00+01:00", display: "once in 90 min" }],
  ["2026-07-01 9:00", { run_at: "2026-07-01T09:00:00+02:00", display: "once at 2026-07-01 09:00" }],
  ["2026-07-01T09:00:00.123456Z", { run_at: "2026-07-01T11:00:00+02:00" }],
  ["2026-07-01T09:00-0330", { run_at: "2026-07-01T14:30:00+02:00" }],
  ["2026-03-29T02:30", { run_at: "2026-03-29T03:00:00+02:00" }],
  ["2026-10-25T02:30", { run_at: "2026-10-25T02:30:00+02:00" }],
  ["every monday 9am", { kind: "cron", expr: "0 9 * * 1", display: "every monday 9am" }],
  ["weekdays at 12:15 AM", { expr: "15 0 * * 1-5" }],
  ["every mon, wednesday and Sat at noon", { expr: "0 12 * * 1,3,6" }],
  ["every 1d at 09:00", { expr: "0 9 * * *" }],
  ["0  9 * JAN MON-FRI", { expr: "0 9 * JAN MON-FRI" }],
  ["@daily", { expr: "@daily" }]
])("%j is a schedule", (text, stored) => expect(parseSchedule(text, berlin).right).toMatchObject(stored))

it.each([
  ["", /not a schedule/],
  ["0m", /not a schedule/],
  ["every day at 13pm", /not a schedule/],
  ["2026-02-30T09:00", /not a schedule/],
  ["03/02/2026 09:00", /not a schedule/],
  ["in 999999d", /100 years/],
  ["0 9 * *", /five fields/],
  ["61 * * * *", /minute: 61/],
  ["0 0 30 2 *", /no such day/],
  ["* * * * * *", /once a minute/]
])("%j is none", (text, why) => expect(parseSchedule(text, berlin).left).toMatch(why))

it("reads wrapping ranges and a sixth field as the original does", () => {
  expect(runs("0 23-0 * * fri-mon 30", "UTC", "2026-02-02T01:00Z", 3)).toEqual([
    "2026-02-02T23:00:30+00:00",
    "2026-02-06T00:00:30+00:00",
    "2026-02-06T23:00:30+00:00"
  ])
})

it("a skipped hour fires once, a repeated hour once, and an hourly job keeps its beat", () => {
  const clock = (...given) => runs(...given).map((time) => time.slice(8, 16) + time.slice(19, 22))
  const [zone, spring, autumn] = ["America/New_York", "2026-03-08T05:00Z", "2026-11-01T04:45Z"]
  expect(clock("15,45 2 * * *", zone, spring, 2)).toEqual(["08T03:00-04", "09T02:15-04"])
  expect(clock("30 1 * * *", zone, autumn, 2)).toEqual(["01T01:30-04", "02T01:30-05"])
  expect(clock("30 * * * *", zone, spring, 3)).toEqual(["08T00:30-05", "08T01:30-05", "08T03:30-04"])
  expect(clock("30 * * * *", zone, autumn, 3)).toEqual(["01T01:30-04", "01T01:30-05", "01T02:30-05"])
})

it("a job keeps its run when the clocks skip to midnight", () => {
  expect(runs("30 23 * * *", "America/Nuuk", "2026-03-28T12:00Z", 1)).toEqual(["2026-03-29T00:00:00-01:00"])
})

it("@hourly keeps its beat in a repeated hour", () => {
  expect(runs("@hourly", "America/New_York", "2026-11-01T04:45Z", 2)).toEqual([
    "2026-11-01T01:00:00-04:00",
    "2026-11-01T01:00:00-05:00"
  ])
})

/** Changes by an hour, by half an hour, at midnight, and by a whole day. The last zone has none. */
const anyChange = fc.constantFrom(
  ["America/New_York", "2026-03-08T07:00Z"],
  ["America/New_York", "2026-11-01T06:00Z"],
  ["Australia/Lord_Howe", "2026-04-04T15:00Z"],
  ["Australia/Lord_Howe", "2026-10-03T15:30Z"],
  ["America/Santiago", "2026-04-05T03:00Z"],
  ["America/Santiago", "2026-09-06T04:00Z"],
  ["Pacific/Apia", "2011-12-30T10:00Z"],
  ["Asia/Kathmandu", "2028-02-29T00:00Z"]
)

it("the next run is what watching the clock would give, from any moment around a change", () => {
  const step = 15 * minute
  const hoursOf = fc.option(fc.subarray([0, 1, 2, 3, 12, 23], { minLength: 1 }))
  const minutesOf = fc.subarray([0, 15, 30, 45], { minLength: 1 })
  const check = ([zone, change], hours, minutes, lead) => {
    const now = Date.parse(change) - lead * 5 * minute
    const wallAt = (at) => at + offsetAt(at, zone)
    const matches = (wall) =>
      minutes.includes(new Date(wall).getUTCMinutes()) && (hours?.includes(new Date(wall).getUTCHours()) ?? true)
    let at = Date.parse(change) - day
    // A time fires when the clock first reaches or passes it.
    for (let reached = wallAt(at - step); ; at += step) {
      let isPassed = false
      while (reached < wallAt(at)) {
        reached += step
        isPassed ||= matches(reached)
      }
      if (at > now && (hours === null ? matches(wallAt(at)) : isPassed)) break
    }
    const schedule = readSchedule({ kind: "cron", expr: `${minutes} ${hours ?? "*"} * * *` }, zone).right
    expect(showTime(nextRun(schedule, { now, zone }), zone)).toBe(showTime(at, zone))
    expect(readTime(showTime(now, zone), "UTC")).toBe(now)
  }
  fc.assert(fc.property(anyChange, hoursOf, minutesOf, fc.integer({ min: -30, max: 40 }), check), { numRuns: 400 })
})

const ok = { status: "ok", error: undefined, deliveryError: undefined }

/** Fires all that is due at `now`, through the text of the file. */
const tickAt = (before, now, zone, catchesUp = true) => {
  for (let [entries, count] = [before, 0]; count < 5; count++) {
    const situation = { now, zone, lives: () => true }
    const [{ firing }, changed] = claimNext(entries, "me", situation, { catchesUp, takes: () => true })
    if (firing === undefined) return { entries: changed, count }
    entries = JSON.parse(JSON.stringify(release(changed, firing.job.id, "me", ok, situation)))
  }
  throw new Error("It goes on firing.")
}

it("no gap or step back of the clock fires a time twice, or more than one catch-up, or more than the count", () => {
  const anySchedule = fc.constantFrom("every 7m", "1d", "*/10 * * * *", "30 1,2 * * *", "in 5m")
  const gaps = fc.array(fc.oneof(fc.integer({ min: -90, max: 90 }), fc.nat(100_000)), { maxLength: 25 })
  const check = ([zone, change], text, times, steps) => {
    let now = Date.parse(change) - 120 * minute
    const schedule = parseSchedule(text, { now, zone }).right
    let { entries } = tickAt([{ id: "a", prompt: "p", schedule, repeat: { times } }], now, zone)
    const fired = []
    for (const gap of steps) {
      now += gap * minute
      const due = readTime(entries[0].next_run_at, zone)
      const after = tickAt(entries, now, zone)
      expect(after.count).toBe(due <= now ? 1 : 0)
      if (after.count > 0) fired.push(due)
      entries = after.entries
    }
    expect(fired.every((due, at) => at === 0 || due > fired[at - 1])).toBe(true)
    expect(fired.length).toBeLessThanOrEqual(schedule.kind === "once" ? 1 : (times ?? steps.length))
  }
  fc.assert(fc.property(anyChange, anySchedule, fc.constantFrom(null, 1, 3), gaps, check), { numRuns: 150 })
})

it("with catching up off, a run that is far too late is skipped, and a one-off is not", () => {
  const job = (schedule, next_run_at) => [{ id: "a", prompt: "p", schedule, next_run_at }]
  const late = (...given) => tickAt(job(...given), berlin.now, "UTC", false)
  expect(late("0 9 * * *", "2026-02-03T09:00Z").count).toBe(1)
  expect(late("0 7 * * *", "2026-02-03T07:00Z")).toMatchObject({
    count: 0,
    entries: [{ next_run_at: "2026-02-04T07:00:00+00:00" }]
  })
  expect(late("2026-01-01T07:00Z", "2026-01-01T07:00Z").count).toBe(1)
})

it("a new time zone moves the next run without firing", () => {
  const entries = [{ id: "a", prompt: "p", schedule: "0 9 * * *", next_run_at: "2026-02-04T09:00:00+00:00" }]
  expect(tickAt(entries, berlin.now, "Asia/Tokyo")).toMatchObject({
    count: 0,
    entries: [{ next_run_at: "2026-02-04T09:00:00+09:00" }]
  })
})

it("a claim from another machine holds until it has been silent for five minutes", () => {
  const firingAfter = (age) => {
    const fire_claim = { by: "far", at: showTime(berlin.now - age * minute, "UTC") }
    const entries = [{ id: "a", prompt: "p", schedule: "1m", next_run_at: "2026-01-01T00:00Z", fire_claim }]
    return claimNext(entries, "me", { ...berlin, lives: () => undefined }, { catchesUp: true, takes: () => true })[0]
      .firing
  }
  expect(firingAfter(4)).toBeUndefined()
  expect(firingAfter(6).wasCutShort).toBe(true)
})

it("/cron reads words as a phone types them, and expands nothing", () => {
  expect(
    readSlashWords(`add “every 2h” what's in $HOME — now —name='my job' --skill a --skill "b c"`).right
  ).toMatchObject({
    operands: ["add", "every 2h", "what's", "in", "$HOME", "—", "now"],
    changes: { name: "my job", skills: ["a", "b c"] }
  })
  expect(readSlashWords(`edit a --script "" --agent`).right.changes).toMatchObject({ script: "", noAgent: false })
  expect(readSlashWords("edit a --model x").left).toMatch(/--model is not a flag/)
})

it.each([
  // 3 February 2026 is a Tuesday.
  ["0 7 * * 6,0", "2026-02-03T07:00:00+00:00", "UTC", 0, "2026-02-07T07:00:00+00:00"],
  ["0 7 * * 6,0", "2026-02-01T07:00:00+00:00", "UTC", 1, "2026-02-07T07:00:00+00:00"],
  ["0 7 * * 6,0", "2026-02-01T07:00:00+01:00", "Asia/Tokyo", 1, "2026-02-07T07:00:00+09:00"],
  ["2026-03-01T07:00Z", "2026-02-01T07:00:00+00:00", "UTC", 0, "2026-03-01T07:00:00+00:00"]
])("%s with the stored time %s in %s fires %d times", (schedule, next_run_at, zone, count, next) => {
  expect(tickAt([{ id: "a", prompt: "p", schedule, next_run_at }], berlin.now, zone)).toMatchObject({
    count,
    entries: [{ next_run_at: next }]
  })
})

it.each([
  ["0 7 * * *", "0 7 * * *", "2026-02-03T07:00:00+00:00", 1],
  ["0 7 * * *", "weekdays at 7am", "2026-02-03T07:00:00+00:00", 1],
  ["0 7 * * *", "0 6 * * *", "2026-02-03T07:00:00+00:00", 0],
  ["every 2h", "120m", "2026-02-03T07:00:00+00:00", 1],
  ["every 2h", "every 3h", "2026-02-03T07:00:00+00:00", 0],
  ["2026-02-03T07:00", "2026-02-03T07:00", "2026-02-03T07:00:00+00:00", 1]
])("saving %s as %s while the run of %s is due leaves %d to fire", (schedule, saved, next_run_at, count) => {
  const job = readJob({ id: "a", prompt: "p", schedule, next_run_at }, 0, "UTC")
  const { fields } = edited(job, { schedule: saved }, { now: berlin.now, zone: "UTC" }).right
  expect(tickAt([fields], berlin.now, "UTC").count).toBe(count)
})

it("saving the same interval again does not put the next run off", () => {
  const next_run_at = showTime(berlin.now + minute, "UTC")
  const job = readJob({ id: "a", prompt: "p", schedule: "every 2h", next_run_at }, 0, "UTC")
  expect(edited(job, { schedule: "2h" }, berlin).right.fields.next_run_at).toBe(next_run_at)
})
