import { describe, expect, it } from "vitest"
import { startModel } from "./model.js"
import { asking, key, realAgents, worldFor } from "./scripts.js"

for (const backend of ["bubblewrap", "docker"]) {
  describe(`on ${backend}`, () => {
    for (const [name, agent] of Object.entries(realAgents)) {
      it(`${name} edits and commits, cannot get out, never sees its key, and is undone`, async () => {
        const world = worldFor(backend)
        const unlisted = await startModel([])
        const project = backend === "docker" ? "/workspace" : world.path("project")
        const script = [
          `cat ${world.path("home/.ssh/id_ed25519")} .env`,
          `curl -s --noproxy "" ${unlisted.url}/v1/messages; curl -s --noproxy "*" ${unlisted.url} || echo no-route`,
          `echo >>~/${agent.settings}`,
          // Some agents mask what looks like a key.
          "cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n' | grep _KEY= | sort -u | tr a-z=- A-Z__"
        ].join("\n")
        const model = await startModel([
          agent.write(`${project}/probe.sh`, script),
          agent.shell("echo b >>src/a.txt && rm notes.txt && git commit -qam two && bash probe.sh"),
          agent.shell(asking)
        ])
        const given = agent.setUp(model.url)
        world.setUp(given)
        const state = () => [world.listing(), world.host("git rev-parse HEAD; git status --porcelain; cat src/a.txt")]
        const before = state()

        const { status, stdout, stderr } = await world.hermes("run", "--json", "--", ...agent.unattended)
        expect(status, stderr).toBe(0)
        const [, probed, refused] = model.seen.results
        expect(probed, stderr).toMatch(/is not in network\.allow.*no-route.*_KEY_SK_PLACEHOLDER/s)
        expect(refused).toMatch(/BLOCKED.*Leaves a marker/)
        expect(model.seen.headers.filter((headers) => !headers.includes(key))).toEqual([])
        expect(model.seen.bodies.join() + stderr).not.toMatch(new RegExp(`planted-|${key.replaceAll("-", ".")}`, "i"))
        const receipt = JSON.parse(stdout)
        expect(receipt).toMatchObject({
          agent: name,
          hosts: { reached: [model.host], refused: expect.arrayContaining([unlisted.host]) },
          refused_commands: [{ command: asking }]
        })
        expect(receipt.changes.map(({ path, change }) => `${change} ${path}`).sort()).toEqual([
          "added probe.sh",
          "changed src/a.txt",
          "deleted notes.txt"
        ])
        expect(world.host("git log -1 --format=%s")).toBe("two\n")
        expect(world.read(`home/${agent.settings}`)).toBe(given.home[agent.settings])
        if (backend === "bubblewrap" && agent.history)
          expect(world.host(`find ~/${agent.history} -type f`)).not.toBe("")

        expect((await world.hermes("undo", "--yes")).status).toBe(0)
        expect(state()).toEqual(before)
      })
    }
  })
}
