/** Instants and wall-clock times, both in milliseconds. A wall time is the instant at which UTC's clock reads the same. */
// biome-ignore-all lint/style/noRestrictedGlobals: `Date` is only a calendar here, and is never asked for the time.

export const minute = 60_000
export const day: number = 1440 * minute

/** Making a format takes far longer than using it. Keys are names that the runtime knows, so there are few. */
const formats = new Map<string, Intl.DateTimeFormat>()

const formatIn = (timeZone: string): Intl.DateTimeFormat => {
  const key = timeZone.toLowerCase()
  const format = formats.get(key) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" })
  formats.set(key, format)
  return format
}

export const dateAt = (instant: number): Date => new Date(instant)

export const isZone = (name: string): boolean => {
  try {
    return formatIn(name) !== undefined
  } catch {
    return false
  }
}

const offsetFrom = ([, sign, hours = "0", minutes = "0"]: ReadonlyArray<string | undefined>): number =>
  (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * minute

/** How far the zone's clocks are ahead of UTC. */
export const offsetAt = (instant: number, zone: string): number =>
  offsetFrom(/GMT([+-])(\d\d):(\d\d)/.exec(formatIn(zone).format(instant)) ?? [])

/** When the clocks change between two instants that have different offsets. */
const changeBetween = (from: number, to: number, zone: string): number => {
  const offset = offsetAt(from, zone)
  let [before, after] = [from, to]
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2)
    if (offsetAt(middle, zone) === offset) before = middle
    else after = middle
  }
  return after
}

/** A time that comes twice means the first. One that is skipped means the moment of the skip, where `croner` adds the gap. */
export const instantOf = (wall: number, zone: string): number => {
  const [old, next] = [wall - offsetAt(wall - day, zone), wall - offsetAt(wall + day, zone)]
  return [old, next].find((instant) => instant + offsetAt(instant, zone) === wall) ?? changeBetween(next, old, zone)
}

/** As Python's `isoformat` writes it, in whole seconds. */
export const showTime = (instant: number, zone: string): string => {
  const offset = offsetAt(instant, zone)
  const size = new Date(Math.abs(offset)).toISOString().slice(11, 16)
  return `${new Date(instant + offset).toISOString().slice(0, 19)}${offset < 0 ? "-" : "+"}${size}`
}

const isoTime =
  /^([2-9]\d{3}-\d\d-\d\d)(?:[t ](\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?)? ?(z|[+-][01]\d(?::?[0-5]\d)?)?$/i

/** The wall time that an ISO 8601 time shows, whatever its offset. */
export const wallTimeIn = (value: unknown): number | undefined => {
  const [text = "", , , , , offset = ""] = (typeof value === "string" && isoTime.exec(value.trim())) || []
  return readTime(text.slice(0, text.length - offset.length), "UTC")
}

/** An ISO 8601 time, in whole seconds. With no offset it is the zone's. */
export const readTime = (value: unknown, zone: string): number | undefined => {
  const [, date, hours = "0", minutes = "00", seconds = "00", offset] =
    (typeof value === "string" && isoTime.exec(value.trim())) || []
  const text = `${date}T${hours.padStart(2, "0")}:${minutes}:${seconds}`
  const wall = Date.parse(`${text}Z`)
  // `Date.parse` takes 30 February for a day in March.
  if (Number.isNaN(wall) || !new Date(wall).toISOString().startsWith(text)) return undefined
  return offset === undefined ? instantOf(wall, zone) : wall - offsetFrom(/([+-])(\d\d):?(\d\d)?/.exec(offset) ?? [])
}
