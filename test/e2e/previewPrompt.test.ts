/** What is deleted here was made by the test, and is named by a relative path. */
import { fileURLToPath } from "node:url"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { startGateway, startObedientModel } from "../support/gateway.js"
import { bubblewrap, makeWorld } from "../support/world.js"

const helper = fileURLToPath(new URL("../support/terminal.py", import.meta.url))

/** With no checkpoints, every deletion asks. */
const withWork = (config = {}, files = {}) =>
  makeWorld({
    "hermes/config.yaml": JSON.stringify({ checkpoints: { enabled: false }, ...config }),
    "project/work/a.txt": "a",
    "project/work/old/b.txt": "b",
    ...files
  })

/** An approver that gives these replies, and keeps what it was asked. */
const replying = (...replies) => {
  const asked = []
  return { asked, approver: (request) => Effect.sync(() => replies[asked.push(request) - 1]) }
}

describe.skipIf(bubblewrap === undefined)("an approval prompt", () => {
  it("shows a preview on the terminal, and asks again", async () => {
    const world = withWork()
    const steps = ["p\n", "d\n"].map((answer) => ["Choice [", answer])
    const prefix = ["python3", helper, JSON.stringify(steps)]
    const { status, stdout } = await world.start(["exec", "--", "rm -rf work"], { env: { NO_COLOR: "1" }, prefix }).done
    expect(stdout).toMatch(/\[p\]review.*Preview: 2 deleted.*deleted {2}work\/old\/b\.txt.*Choice \[o\/s\/a\/D\]/s)
    expect([status, world.exists("project/work/a.txt")]).toEqual([126, true])
    expect((await world.json("audit", "--json")).map((row) => [row.decided_by, row.allowed])).toEqual([
      ["preview", true],
      ["human", false]
    ])
  })

  it.each(["local", "bubblewrap"])(
    "previews in the session's directory, with its variables, on %s",
    async (backend) => {
      const world = withWork({ terminal: { backend } })
      const { sh } = world.library()
      const { asked, approver } = replying("preview", "once")
      await sh("git init -q . 2>/dev/null; cd work; export MADE=made")
      expect(await sh('rm -rf old; touch "$MADE"', { approver })).toMatchObject({ exitCode: 0 })
      expect(asked.map(({ offersPreview, preview }) => [offersPreview, preview])).toEqual([
        [true, undefined],
        [
          undefined,
          "Preview: 1 deleted, 1 added. The project itself is untouched.\n  deleted  work/old/b.txt\n  added    work/made"
        ]
      ])
      expect([world.exists("project/work/old"), world.exists("project/work/a.txt")]).toEqual([false, true])
    }
  )

  it("says why a preview is incomplete, and shows no secret", async () => {
    const world = withWork({}, { "hermes/.env": "MY_TOKEN=hidden-value-1\n", "project/work/hidden-value-1": "" })
    const { asked, approver } = replying("preview", "deny")
    await world.library().refusal("ls work/h*; rm -rf work; false", { approver, stdin: "input" })
    expect(asked[1].preview).toMatch(/\(incomplete\): 3 deleted.*status 1.*did not get its input.*> work\//s)
    expect(asked[1].preview).not.toContain("hidden-value-1")
  })

  it("offers none unless every finding is about the project's files, and takes a request for one as no", async () => {
    const world = withWork({}, { "home/notes/a": "" })
    const { sh, refusal } = world.library()
    await sh("ln -s ../home out")
    // Each is refused. Were it not, the `test` before it would still keep it from running.
    for (const risky of [
      "rm -rf ../home/notes",
      "rm -rf out/notes",
      "rm -rf work && chmod 666 x",
      'rm -rf "$(cat x)"'
    ]) {
      const { asked, approver } = replying("preview", "once")
      expect(await refusal(`test -e absent && ${risky}`, { approver })).toMatchObject({ by: "human" })
      expect(asked.map(({ offersPreview }) => offersPreview)).toEqual([undefined])
    }
  })

  it.each(["a button", "a word"])("shows a preview in a chat on %s, and asks again", async (means) => {
    const model = await startObedientModel()
    const world = withWork({}, { "hermes/.env": "TELEGRAM_BOT_TOKEN=bot\nTELEGRAM_ALLOWED_USERS=1\n" })
    const settings = `checkpoints: {enabled: false}\napprovals: {mode: manual}\nterminal: {cwd: ${world.path("project")}}`
    world.write("hermes/config.yaml", model.config + settings)
    const ada = (await startGateway(world)).person("bot", "1")
    await ada.write("run: rm -rf work")
    const first = await ada.next()
    expect(first.text).toContain("Reply preview")
    if (means === "a word") await ada.write("Preview")
    else await ada.press(first.buttons.find(({ label }) => label === "Preview"))
    const second = await ada.next()
    expect(second.text).toContain("deleted  work/old/b.txt")
    expect(second.buttons.map(({ label }) => label)).toEqual(["Allow once", "This session", "Always", "Deny"])
    expect(await ada.ask("no")).toContain("The user refused it")
    expect(world.exists("project/work/a.txt")).toBe(true)
  })
})
