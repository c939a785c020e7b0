/** The agents' full screens, in a tmux server of the test's own. */
import { execFileSync } from "node:child_process"
import { setTimeout as sleep } from "node:timers/promises"
import { expect, inject, it, onTestFinished } from "vitest"
import { placeholderFor } from "../../src/domain/network/placeholder.js"
import { quotePosix } from "../../src/domain/text/shellWords.js"
import { startModel } from "./model.js"
import { asking, key, realAgents, worldFor } from "./scripts.js"

/** Each window is a shell in the project, with `hermes` as a function. */
const openTmux = (world) => {
  const env = { ...world.environment, LANG: "C.UTF-8" }
  const tmux = (...args) =>
    execFileSync("tmux", ["-S", world.path("tmux"), "-f", "/dev/null", ...args], {
      env,
      cwd: world.path("project"),
      encoding: "utf8"
    })
  return async (name, command) => {
    tmux("new-session", "-d", "-s", name, "-x", "110", "-y", "45", "bash --norc")
    onTestFinished(({ task }) => {
      if (task.result?.state === "fail") console.log(screen())
      tmux("kill-session", "-t", name)
    })
    const keys = (...words) => tmux("send-keys", "-t", name, ...words)
    const screen = () => tmux("capture-pane", "-p", "-J", "-t", name)
    const shows = (pattern) => expect.poll(screen, { timeout: 30_000, interval: 200 }).toMatch(pattern)
    const type = async (text) => {
      keys("-l", text)
      // An Enter that comes with the text counts as pasted.
      await sleep(500)
      keys("Enter")
    }
    await type(`hermes() { node ${quotePosix(inject("cli"))} "$@"; }; clear; ${command}`)
    return { keys, screen, shows, type }
  }
}

it("Claude Code shows the guard's question in its own prompt, takes the answer, and survives Ctrl-Z", async () => {
  const world = worldFor("bubblewrap")
  const hasRun = () => world.exists("project/approved")
  const model = await startModel([realAgents.claude.shell(asking)])
  const { env } = realAgents.claude.setUp(model.url)
  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [placeholderFor("ANTHROPIC_API_KEY", key).slice(-20)] },
    projects: { [world.path("project")]: { hasTrustDialogAccepted: true } }
  }
  world.setUp({ env, home: { ".claude.json": JSON.stringify(state) } })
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
