import * as FastCheck from "effect/FastCheck"

FastCheck.configureGlobal({ seed: Number(process.env.HERMES_TEST_SEED ?? 20_251_225), numRuns: 200 })
