/** Cron expressions, by `croner`, with the forms and the daylight-saving rules of Hermes Agent. */
import { Cron, CronPattern } from "croner"
import * as Either from "effect/Either"
import { dateAt, instantOf, offsetAt } from "./zones.js"

/** The first match after an instant, on the clocks of a zone. */
export type Expression = (after: number, zone: string) => number | undefined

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

const expressionOf = (pattern: string): Either.Either<Expression, string> => {
  const options = { sloppyRanges: true }
  const onWall = new Cron(pattern, { ...options, utcOffset: 0 })
  const nextWall = (wall: number): number | undefined => onWall.nextRun(dateAt(wall))?.getTime()
  if (nextWall(0) === undefined) return Either.left("no such day exists")
  if (new CronPattern(pattern, undefined, options).hour.every(Boolean))
    return Either.right((after, timezone) =>
      new Cron(pattern, { ...options, timezone }).nextRun(dateAt(after))?.getTime()
    )
  // Other jobs get their zone here, because `croner` drops a run when the clocks skip to midnight, as in America/Nuuk.
  return Either.right((after, zone) => {
    let wall = nextWall(after + offsetAt(after, zone))
    // In the second pass of a repeated hour, its times have had their run.
    while (wall !== undefined && instantOf(wall, zone) <= after) wall = nextWall(wall)
    return wall === undefined ? undefined : instantOf(wall, zone)
  })
}

/** On the left, why it is none. A sixth field is the second, as in Hermes Agent. */
export const parseExpression = (text: string): Either.Either<Expression, string> => {
  const words = text.trim().toLowerCase().split(/\s+/)
  if (/^@(hourly|daily|midnight|weekly|monthly|yearly|annually)$/.test(words.join(" ")))
    return expressionOf(words.join(" "))
  const [second = "0", ...excess] = words.slice(5)
  if (words.length < 5 || excess.length > 0 || words.some((word) => !/^[\w*,/#?-]{1,200}$/.test(word)))
    return Either.left("it needs five fields: minute, hour, day, month and weekday")
  if (!/^\d+$/.test(second))
    return Either.left("a job fires at most once a minute, so a sixth field must be one number")
  try {
    return expressionOf([second, ...words.slice(0, 5).map(unwrapped)].join(" "))
  } catch (error) {
    return Either.left(String(error).replace(/^\w*Error: (CronPattern: )?|\.$/g, ""))
  }
}
