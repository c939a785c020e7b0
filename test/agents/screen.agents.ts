/** The agents' full screens, in a tmux server of the test's own. */
import { setTimeout as sleep } from "node:timers/promises"
import { expect, it } from "vitest"
import { startModel } from "./model.js"
import { asking, claudeState, realAgents, worldFor } from "./scripts.js"
import { openTmux } from "./tmux.js"

it("Claude Code shows the guard's question in its own prompt, takes the answer, and survives Ctrl-Z", async () => {
  const world = worldFor("bubblewrap")
  const hasRun = () => world.exists("project/approved")
  const model = await startModel([realAgents.claude.shell(asking)])
  const { env } = realAgents.claude.setUp(model.url)
  world.setUp({ env, home: { ".claude.json": claudeState(world) } })
  const agent = await openTmux(world)("agent", "hermes run -- claude --permission-mode default Go")
  await agent.shows(/hermes asks for approval.*Yes/s)
  expect(hasRun()).toBe(false)
  await sleep(1000)
  agent.keys("Enter")
  await agent.shows(/all done/)
  expect(hasRun()).toBe(true)
  agent.keys("C-z")
  await agent.shows(/Stopped/)
  await agent.type("clear; fg")
  await agent.shows(/❯/)
  await agent.type("/exit")
  await agent.shows(/the run ended with status 0.*hermes undo/s)
})

it("Pi shows the guard's question in its own prompt, and takes the answer", async () => {
  const world = worldFor("bubblewrap")
  const model = await startModel([realAgents.pi.shell(asking)])
  world.setUp(realAgents.pi.setUp(model.url))
  const agent = await openTmux(world)("agent", "PI_OFFLINE=1 hermes run -- pi --model anthropic/claude-sonnet-4-5 Go")
  await agent.shows(/Allow this\?.*touch approved.*Yes/s)
  expect(world.exists("project/approved")).toBe(false)
  agent.keys("Enter")
  await agent.shows(/all done/)
  await agent.type("/quit")
  await agent.shows(/the run ended with status 0.*added +approved/s)
})

for (const [name, command, home] of [
  [
    "codex",
    "codex Go",
    (world, given) => ({
      ".codex/config.toml": `${given[".codex/config.toml"]}[projects."${world.path("project")}"]\ntrust_level = "trusted"\n`
    })
  ],
  ["gemini", "gemini --yolo -m gemini-2.5-pro -i Go", (_, given) => given]
]) {
  it(`${name} waits while a person answers in another terminal`, async () => {
    const world = worldFor("bubblewrap")
    const hasRun = () => world.exists("project/approved")
    const model = await startModel([realAgents[name].shell(asking)])
    const given = realAgents[name].setUp(model.url)
    world.setUp({ env: given.env, home: home(world, given.home) })
    const openWindow = openTmux(world)
    const agent = await openWindow("agent", `hermes run -- ${command}`)
    const waiting = () => world.json("approvals", "pending", "--json")
    await expect
      .poll(waiting, { timeout: 20_000, interval: 1000 })
      .toContainEqual(expect.objectContaining({ command: asking }))
    expect((await waiting()).map(({ command }) => command)).toEqual([asking])
    const person = await openWindow("person", "hermes approvals pending")
    await person.shows(/DANGEROUS COMMAND.*touch approved.*Choice/s)
    expect([hasRun(), agent.screen()]).toEqual([false, expect.not.stringContaining("DANGEROUS")])
    await person.type("o")
    await agent.shows(/all done/)
    expect(hasRun()).toBe(true)
    await agent.type("/quit")
    await agent.shows(/the run ended with status 0/)
  })
}
