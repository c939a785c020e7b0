import { setImmediate } from "node:timers/promises"
import * as FastCheck from "effect/FastCheck"
import { beforeEach } from "vitest"
import { sized } from "./size.js"

FastCheck.configureGlobal({ seed: Number(process.env.HERMES_TEST_SEED ?? 20_251_225), numRuns: sized(80, 200) })

// A worker that reads no message for a minute fails the run, and a file of synchronous tests would read none.
beforeEach(() => setImmediate())
