import { connect } from "node:net"
import { text } from "node:stream/consumers"
import { describe, expect, it } from "vitest"
import { decision, jsonLines } from "../support/audit.js"
import { freePort } from "../support/servers.js"
import { startSite } from "../support/web.js"
import { bubblewrap, eventually, makeWorld } from "../support/world.js"

const allowlist = { "hermes/config.yaml": "network:\n  mode: allowlist\n" }

describe.skipIf(bubblewrap === undefined)("hermes network", () => {
  it("takes a user from a refusal to an entry, with no privilege", async () => {
    const { port } = await startSite(() => "page\n")
    const world = makeWorld(allowlist, bubblewrap)
    const hermes = (...args) => world.start(args, { uid: world.unprivileged() }).done
    const refused = await hermes(
      "exec",
      "--",
      `curl -s http://new.invalid/; curl -s --noproxy '' localhost:${port}; getent hosts db.invalid`
    )
    expect(refused.stdout).toMatch(/^hermes: .*new.invalid:80: .*network.allow.*\nhermes: .*localhost.*loopback.*\n$/)
    expect(refused.stderr).toMatch(/^hermes: .*config add network.allow new.invalid`. 2 more failed: .*\n$/)
    expect((await hermes("network", "log")).stdout).toMatch(/1 +refused +network.unlisted +new.invalid:80\n/)

    expect((await hermes("network", "suggest", "--apply")).stdout).toMatch(
      new RegExp(`^Added.*new.invalid.*db.invalid.*yourself.*localhost:${port} +refused 1x +not public`, "s")
    )
    expect(world.read("hermes/config.yaml")).toMatch(/new.invalid[^:]*db.invalid[^:]*$/)
    await hermes("config", "add", "network.allow", `localhost:${port}`)
    expect(await hermes("exec", "--", `curl -s localhost:${port}`)).toMatchObject({ stdout: "page\n", stderr: "" })
    expect(JSON.parse((await hermes("network", "suggest", "--json")).stdout)).toEqual({ suggestions: [], applied: [] })
  })

  it("opens a development server on the host, until hermes is killed", async () => {
    const port = await freePort()
    const server = `${process.execPath} -e 'net.createServer((s) => s.end("served")).listen(${port}, "localhost")'`
    const { child } = makeWorld({}, bubblewrap).start(["exec", "--yolo", "--", server])
    const answer = () => text(connect(port, "127.0.0.1")).catch(({ code }) => code)
    await eventually(async () => (await answer()) === "served")
    child.kill("SIGKILL")
    await eventually(async () => (await answer()) === "ECONNREFUSED")
  })

  it("tests a destination with an exit status for each verdict, and connects to none", async () => {
    const site = await startSite(() => "")
    const world = makeWorld(
      { "hermes/config.yaml": `network: {mode: allowlist, allow: ["localhost:${site.port}"]}` },
      bubblewrap
    )
    const urls = [`http://localhost:${site.port}/a`, "new.invalid", "http://10.0.0.1", "no host"]
    expect(await Promise.all(urls.map((url) => world.hermes("network", "test", url)))).toMatchObject([
      { status: 0, stdout: expect.stringMatching(/^allow: .*is in network.allow/s) },
      { status: 2, stdout: expect.stringMatching(/^ask: new.invalid:443/) },
      { status: 3, stdout: expect.stringMatching(/^block: .*private network address/s) },
      { status: 2, stdout: "", stderr: expect.stringContaining("names no host") }
    ])
    expect([site.requests, world.exists("hermes/logs")]).toEqual([[], false])
  })

  it("does not apply a host that a person refused", async () => {
    const entry = (id, decided_by) =>
      decision(id, { command: "CONNECT no.invalid:443", rule: "network.unlisted", allowed: false, decided_by })
    const log = jsonLines([entry(1, "human"), entry(2, "network")])
    const world = makeWorld({ ...allowlist, "hermes/logs/audit.jsonl": log }, bubblewrap)
    expect(await world.json("network", "suggest", "--apply", "--json")).toEqual({
      suggestions: [{ entry: "no.invalid", count: 1, caution: "you refused it" }],
      applied: []
    })
  })
})
