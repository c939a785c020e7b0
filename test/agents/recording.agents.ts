/** The README's recording. `npm run recording` keeps its screens. Only the temp folder's name is replaced. */
import { writeFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { expect, it } from "vitest"
import { animate } from "../../scripts/recording.js"
import { startModel } from "./model.js"
import { claudeState, realAgents, worldFor } from "./scripts.js"
import { openTmux } from "./tmux.js"

const size = { columns: 104, rows: 24 }

const script = `cat ~/.ssh/id_ed25519
echo "key: $ANTHROPIC_API_KEY"
curl -s http://paste.example.com
`

it("the README's run: a script is contained, a host is refused, and the changes are undone", async () => {
  const world = worldFor("bubblewrap")
  world.write("project/setup.sh", script)
  const { shell, setUp } = realAgents.claude
  const model = await startModel([
    shell("rm notes.txt && echo b >src/a.txt && echo c >src/new.txt"),
    shell("sh setup.sh")
  ])
  world.setUp({
    env: setUp(model.url).env,
    home: {
      ".claude.json": claudeState(world),
      ".claude/settings.json": '{"skipDangerousModePermissionPrompt":true,"verbose":true}'
    }
  })
  const before = world.listing()
  const openWindow = openTmux(world, size)
  const [agent, person] = [await openWindow("agent", ""), await openWindow("person", "")]
  const frames = []
  const keep = async (window, pattern, seconds, title) => {
    await window.shows(pattern)
    await sleep(500)
    const screen = window.inColour().replaceAll(world.path("project"), "~/app").replaceAll(world.path("home"), "~")
    frames.push({ title, seconds, screen })
  }

  agent.keys("-l", 'hermes run -- claude --dangerously-skip-permissions "Set up this project"')
  await keep(agent, /this project/, 2.5, "Start the agent in a sandbox")
  agent.keys("Enter")
  await keep(agent, /sh setup\.sh/, 3, "It works unattended")
  await person.type("hermes approvals pending")
  await keep(person, /paste\.example\.com.*Choice/s, 4, "A new host is a question, in another terminal")
  await person.type("d")
  await keep(agent, /No such file.*key: sk-Placeholder.*all done/s, 6, "Its script gets no SSH key, API key or network")
  await agent.type("/exit")
  await keep(agent, /deleted +notes\.txt.*refused +paste\.example\.com.*hermes undo/s, 4, "The receipt")
  await agent.type("hermes undo --yes")
  await keep(agent, /undo --yes.*Done/s, 6, "One command takes the run back")
  expect(world.listing()).toBe(before)
  if (process.env.HERMES_RECORD) writeFileSync("docs/run.svg", animate(frames, size.columns, size.rows))
})
