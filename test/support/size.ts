/** `npm run test:long` repeats each suite on every backend and user, and gives each property more cases. */
import { it } from "vitest"

export const isLong = process.env.HERMES_TEST_LONG === "1"

export const sized = (usual, long) => (isLong ? long : usual)

/** A property's number of cases. */
export const cases = (long) => Number(process.env.HERMES_TEST_RUNS ?? sized(Math.ceil(long / 4), long))

const never = Object.assign(() => {}, { each: () => () => {} })

/** For a test that repeats another on one more backend: `it` where `isFirst`, and elsewhere only in a long run. */
export const itOnce = (isFirst) => (isFirst || isLong ? it : never)
