/** What stands between an HTTP client and the agent: the API's address and key, and the rate limit. */
import { describe, expect, it } from "vitest"
import { makeRates } from "../../../src/domain/gateway/makeRates.js"
import { apiSettings, strengthOf } from "../../../src/domain/serve/apiSettings.js"
import { resolveFrom } from "../../support/resolution.js"

describe("the API", () => {
  const own = "gateway: {api_server: {host: own}}"

  it.each([
    [{}, { host: "127.0.0.1", port: 8642, key: undefined, mostTurns: 10, requestsPerMinute: 600 }],
    [{ env: "API_SERVER_KEY=k\nAPI_SERVER_PORT=1\nAPI_SERVER_MODEL_NAME=m" }, { key: "k", port: 1, modelName: "m" }],
    [{ project: "API_SERVER_HOST=0.0.0.0" }, { host: "127.0.0.1" }],
    [{ config: "api_server: {host: other}" }, { host: "other" }],
    [{ config: `${own}\napi_server: {host: other}` }, { host: "own" }],
    [{ config: own }, { host: "own" }],
    [{ config: own, env: "API_SERVER_HOST=variable", managedConfig: "api_server: {host: pinned}" }, { host: "pinned" }],
    [
      { config: "api_server: {max_concurrent_runs: 1.5, rate_limit: 0}" },
      { mostTurns: 2, requestsPerMinute: Number.MAX_SAFE_INTEGER }
    ]
  ])("under %j has %j", (files, expected) => expect(apiSettings(resolveFrom(files).resolution)).toMatchObject(expected))

  it("is served only where it is switched on", () => {
    const isServed = (word) => resolveFrom({ env: `API_SERVER_ENABLED=${word}` }).settings["api_server.enabled"]
    expect(["true", "false", "maybe", ""].map(isServed)).toEqual([true, false, false, false])
  })

  it.each([
    [undefined, "none"],
    ["1234567", "none"],
    ["é12345678", "none"],
    ["12345678\n", "none"],
    ["${A_KEY_THAT_IS_UNSET}", "none"],
    ["12345678", "weak"],
    ["123456789012345", "weak"],
    ["change-me-local-dev", "weak"],
    ["CHANGEME-1234567890", "weak"],
    ["your-secret-key-here", "weak"],
    ["1234567890123456", "good"],
    ["1234567890-your-1", "good"]
  ])("takes the key %j for %s", (key, strength) => expect(strengthOf(key)).toBe(strength))
})

describe("a rate limit", () => {
  it("takes a minute's requests at once, then one as each falls due, and saves up no more", () => {
    const rates = makeRates(9)
    const times = [0, 0, 0, 15, 30, 30, 900, 900, 900]
    expect(times.map((seconds) => rates("a", 2, 5000 + seconds * 1000))).toEqual([0, 0, 30, 15, 0, 30, 0, 0, 30])
  })

  it("counts nothing for a look", () => {
    const rates = makeRates(9)
    expect([0, 0, 1, 0].map((cost) => rates("a", 1, 0, cost))).toEqual([0, 0, 0, 60])
  })

  it("forgets the key that was counted longest ago", () => {
    const rates = makeRates(2)
    for (const key of "abbac") rates(key, 2, 0)
    expect([rates("a", 2, 0, 0), rates("b", 2, 0, 0)]).toEqual([30, 0])
  })
})
