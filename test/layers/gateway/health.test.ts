import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { withHealth } from "../../../src/cli/gateway/withHealth.js"
import { GatewayHomes } from "../../../src/services/gateway/GatewayHomes.js"
import { startTcp } from "../../support/network.js"
import { freePort } from "../../support/servers.js"

const published = []
const homes = { publish: (_, { state }) => Effect.sync(() => published.push(state)) }

const probed = (address, gateway) =>
  Effect.runPromise(withHealth(address)(gateway).pipe(Effect.provideService(GatewayHomes, homes), Effect.merge))

it("a gateway is live throughout, and ready only between its start and its drain", async () => {
  const address = `127.0.0.1:${await freePort()}`
  const probes = () =>
    Promise.all(["live", "ready"].map(async (path) => (await fetch(`http://${address}/${path}`)).status))
  const after = (state) =>
    Effect.andThen(
      Effect.flatMap(GatewayHomes, ({ publish }) => publish({}, { state })),
      probes
    )
  expect(await probed(address, Effect.all([Effect.promise(probes), after("running"), after("draining")]))).toEqual([
    [200, 503],
    [200, 200],
    [200, 503]
  ])
  expect(published).toEqual(["running", "draining"])
  await expect(probes()).rejects.toThrow()
})

it("no gateway starts with a wrong address for probes, or one that is taken", async () => {
  const addresses = ["8640", ":8640", "127.0.0.1:0", "127.0.0.1:99999", `127.0.0.1:${(await startTcp(() => {})).port}`]
  const results = await Promise.all(addresses.map((address) => probed(address, Effect.succeed({ message: "started" }))))
  expect(results.map(({ message }) => /HOST:PORT|in use/.exec(message)?.[0])).toEqual([
    ...Array(4).fill("HOST:PORT"),
    "in use"
  ])
})
