import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { remoteAddresses } from "../../../../src/layers/sandbox/ssh/remoteAddress.js"
import { sshVariables } from "../../../support/servers.js"
import { makeWorld, sshd } from "../../../support/world.js"

const names = {
  far: ["192.0.2.9"],
  me: ["192.0.2.1"],
  me6: ["::ffff:192.0.2.1"],
  both: ["192.0.2.9", "fe80::1%eth0"],
  localhost: ["127.0.1.1"],
  any: ["0.0.0.0"]
}

const network = {
  resolve: async (host) => names[host] ?? Promise.reject(new Error("ENOTFOUND")),
  ownAddresses: () => ["127.0.0.1", "192.0.2.1", "fe80::1"]
}

describe("under a pinned ssh backend", () => {
  it.each([
    ["far", true],
    ["far localhost", true],
    ["far inner", true],
    ...["me", "me6", "both", "localhost", "any", "far me", "localhost far"].map((route) => [route, false])
  ])("the route %j is allowed: %s", async (route, isAllowed) => {
    const hops = route.split(" ").map((host) => ({ host }))
    const found = await Effect.runPromise(Effect.either(remoteAddresses(hops, network)))
    expect(found.right ?? found.left.message).toEqual(
      isAllowed ? names.far : expect.stringContaining("is this machine")
    )
  })

  it.skipIf(sshd === undefined)("only the administrator can name this machine, also through an alias", async () => {
    const world = makeWorld(
      { "managed/config.yaml": "terminal: {backend: ssh}", "home/.ssh/config": "Host box\n  HostName 127.0.0.1\n" },
      { ...sshVariables(sshd), TERMINAL_SSH_HOST: "box" }
    )
    const touch = () => world.hermes("exec", "--", `touch ${world.path("marker")}`)
    expect(await touch()).toMatchObject({ status: 125, stderr: expect.stringContaining("127.0.0.1 is this machine") })
    expect(world.exists("marker")).toBe(false)
    world.write("managed/config.yaml", "terminal: {backend: ssh, ssh_host: 127.0.0.1}")
    expect([(await touch()).status, world.exists("marker")]).toEqual([0, true])
  })
})
