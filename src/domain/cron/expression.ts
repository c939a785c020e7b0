/** Cron expressions. `croner` finds the next time on a clock that never changes, and daylight saving is applied here. */
import { Cron } from "croner"
import * as Either from "effect/Either"
import { changeBetween, dateAt, instantOf, offsetAt } from "./zones.js"

export interface Expression {
  /** The first wall time after this one. */
  readonly nextWall: (wall: number) => number | undefined
  readonly isEveryHour: boolean
}

const nicknames: ReadonlyMap<string, string> = new Map(
  Object.entries({
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *"
  })
)

const fields: ReadonlyArray<readonly [first: number, last: number, names?: string]> = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"],
  [0, 6, "sun mon tue wed thu fri sat"]
]

/** Hermes Agent takes a range that wraps, such as `22-2` or `fri-mon`, and `croner` does not. */
const unwrapped = (field: string, at: number): string => {
  const [first, last, names = ""] = fields[at] ?? [0, 0]
  const numberOf = (word: string): number =>
    names.split(" ").includes(word) ? names.split(" ").indexOf(word) + first : Number(word)
  return field.replace(/(?<=^|,)(\w+)-(\w+)(?=,|$)/g, (range, from: string, to: string) =>
    numberOf(from) > numberOf(to)
      ? `${numberOf(from)}-${Math.max(last, numberOf(from))},${first}-${numberOf(to)}`
      : range
  )
}

/** On the left, why it is none. A sixth field is the second, as in Hermes Agent. */
export const parseExpression = (text: string): Either.Either<Expression, string> => {
  const words = (nicknames.get(text.trim().toLowerCase()) ?? text).trim().toLowerCase().split(/\s+/)
  const [second = "0", ...excess] = words.slice(5)
  if (words.length < 5 || excess.length > 0 || words.some((word) => !/^[\w*,/#?-]{1,200}$/.test(word)))
    return Either.left("it needs five fields: minute, hour, day, month and weekday")
  if (!/^\d+$/.test(second))
    return Either.left("a job fires at most once a minute, so a sixth field must be one number")
  try {
    const cron = new Cron([second, ...words.slice(0, 5).map(unwrapped)].join(" "), { utcOffset: 0, sloppyRanges: true })
    const nextWall = (wall: number): number | undefined => cron.nextRun(dateAt(wall))?.getTime()
    if (nextWall(0) === undefined) return Either.left("no such day exists")
    return Either.right({ nextWall, isEveryHour: /^(\*|\*\/1|0-23)$/.test(words[1] ?? "") })
  } catch (error) {
    return Either.left(String(error).replace(/^\w*Error: (CronPattern: )?|\.$/g, ""))
  }
}

/** What runs in every hour goes on through a change of the clocks, with no gap and no extra run. */
const nextInRealTime = (expression: Expression, after: number, zone: string): number | undefined => {
  const offset = offsetAt(after + 1, zone)
  const wall = expression.nextWall(after + offset)
  if (wall === undefined) return undefined
  if (offsetAt(wall - offset, zone) === offset) return wall - offset
  return nextInRealTime(expression, changeBetween(after + 1, wall - offset, zone) - 1, zone)
}

export const nextMatch = (expression: Expression, after: number, zone: string): number | undefined => {
  if (expression.isEveryHour) return nextInRealTime(expression, after, zone)
  let wall = expression.nextWall(after + offsetAt(after, zone))
  // In the second pass of a repeated hour, its times have had their run.
  while (wall !== undefined && instantOf(wall, zone) <= after) wall = expression.nextWall(wall)
  return wall === undefined ? undefined : instantOf(wall, zone)
}
