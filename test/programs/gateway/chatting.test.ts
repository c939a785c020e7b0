import * as fs from "node:fs"
import { describe, expect, it } from "vitest"
import { startGateway, startObedientModel } from "../../support/gateway.js"
import { eventually, makeWorld, sleeper } from "../../support/world.js"

/** It needs approval, and all that it does is to make a file in the test's own folder. */
const risky = (name) => `touch ${name} && chmod 777 ${name}`

const setUp = async ({ config = "", env = "", files } = {}) => {
  const model = await startObedientModel()
  const world = makeWorld({
    "hermes/config.yaml": `${model.config}approvals:\n  mode: manual\n${config}`,
    "hermes/.env": `TELEGRAM_BOT_TOKEN=token-one\nTELEGRAM_ALLOWED_USERS=1,2\n${env}`,
    ...files
  })
  const gateway = await startGateway(world)
  return {
    model,
    world,
    gateway,
    ann: gateway.person("token-one", "1"),
    made: (name) => world.exists(`project/${name}`)
  }
}

describe("turns", () => {
  it("show the model a picture that was sent, by its content and not its name", async () => {
    const { ann, model } = await setUp()
    const files = [
      { name: "photo", reference: "GIF89a-dot" },
      { name: "a.png", reference: "text" }
    ]
    await ann.write("What is this?", { files })
    await eventually(() => model.requests.length > 0)
    expect(model.requests[0].body.messages.at(-1).content).toEqual([
      { type: "text", text: expect.stringMatching(/^What is this\?\n.*"photo".*\n.*"a.png"/) },
      { type: "image_url", image_url: { url: `data:image/gif;base64,${btoa("GIF89a-dot")}` } }
    ])
  })

  it("run in order within a chat, and side by side across chats", async () => {
    const { gateway, ann, world } = await setUp()
    await ann.write("run: until [ -e open ]; do sleep 0.05; done; echo first")
    await ann.write("second")
    expect(await gateway.person("token-one", "2").ask("meanwhile")).toBe("echo: meanwhile")
    expect(ann.inbox()).toEqual([])
    world.write("project/open", "")
    expect([(await ann.next()).text, (await ann.next()).text]).toEqual([
      expect.stringContaining("first"),
      "echo: second"
    ])
  })

  it("wait for each other across chats under gateway.max_concurrent_turns", async () => {
    const { gateway, ann, world, model } = await setUp({ config: "gateway: {max_concurrent_turns: 1}" })
    const bob = gateway.person("token-one", "2")
    await ann.write("run: touch started; until [ -e open ]; do sleep 0.05; done")
    await eventually(() => world.exists("project/started"))
    await bob.write("second")
    world.write("project/open", "")
    await bob.next()
    expect(model.requests.map(({ body }) => JSON.stringify(body.messages[1]).includes("second"))).toEqual([
      false,
      false,
      true
    ])
  })

  it("answer a message once, however often the platform delivers it", async () => {
    const { ann } = await setUp()
    for (const [text, id] of [
      ["a", "x"],
      ["a", "x"],
      ["b", "y"]
    ])
      await ann.write(text, { id })
    expect([(await ann.next()).text, (await ann.next()).text]).toEqual(["echo: a", "echo: b"])
  })

  it("are bounded in a chat, and /stop ends the running command and drops the rest", async () => {
    const { ann } = await setUp()
    const slow = sleeper()
    await ann.write(`run: ${slow.command}`)
    for (let count = 0; count < 20; count++) await ann.write("waits")
    expect(await ann.ask("one too many")).toContain("that one was dropped")
    await eventually(() => slow.count() === 1)
    expect(await ann.ask("/stop")).toBe("Stopped.")
    expect([await ann.ask("again"), slow.count()]).toEqual(["echo: again", 0])
  })

  it("take files in and send files out, and say which did not come", async () => {
    const { ann, world } = await setUp({ files: { "project/out.txt": "result" } })
    const [, path] = /It is at (\S+)\]/.exec(
      await ann.ask("look", { files: [{ name: "../da ta.csv", reference: "a,b" }] })
    )
    expect([fs.readFileSync(path, "utf8"), path.startsWith(world.path("hermes/cache/documents/"))]).toEqual([
      "a,b",
      true
    ])

    expect(
      await ann.ask(`say: Here.\nMEDIA:${world.path("project/out.txt")}\nMEDIA:${world.path("hermes/.env")}`)
    ).toBe("Here.")
    expect(await ann.next()).toMatchObject({ name: "out.txt", text: "result" })
    expect((await ann.next()).text).toMatch(/^Not delivered: .*\.env/)
    await ann.write('tool: send_file {"path":"out.txt","caption":"Yours"}')
    expect([await ann.next(), await ann.next()]).toMatchObject([{ name: "out.txt" }, { text: "Yours" }])
  })

  it("take ten files of a message, and tell of the rest in one notice", async () => {
    const { ann } = await setUp()
    const files = Array.from({ length: 40 }, (_, at) => ({
      name: `${at}.txt`,
      reference: "x"
    }))
    expect(await ann.ask("look", { files })).toBe("A message can bring 10 files, so the last 30 were not received.")
    expect((await ann.next()).text.match(/It is at/g)).toHaveLength(10)
  })

  it("hide the profile's secrets, and have only the platform's toolsets", async () => {
    const { ann, model } = await setUp({
      config: "platform_toolsets:\n  telegram: [web]\n",
      env: "DB_PASSWORD=hunter2-x9\n"
    })
    expect(await ann.ask("run: echo hello")).toContain("a tool that does not exist")
    expect(await ann.ask("say: it is hunter2-x9")).toBe("it is [REDACTED]")
    expect(model.requests[0].body.tools.map((tool) => tool.function.name)).not.toContain("terminal")
  })

  it("in a group wait to be named, and each member has a conversation of their own", async () => {
    const { gateway, model } = await setUp({
      config: "telegram:\n  require_mention: true\n  ignored_channels: [quiet]\n"
    })
    const [ann, bob] = ["1", "2"].map((user) => gateway.person("token-one", user, { chat: "room" }))
    await gateway.person("token-one", "1", { chat: "quiet" }).write("named, where it never listens")
    await ann.write("small talk", { isAddressed: false })
    expect(await ann.ask("private plan")).toBe('echo: ["name-1" writes] private plan')
    await bob.write("hello")
    await ann.next()
    expect(model.requests.map(({ body }) => body.messages.length)).toEqual([2, 2])
  })
})

describe("an approval", () => {
  it.each([
    ["yes", true],
    ["Y", true],
    ["approve", true],
    ["OK.", true],
    ["go", true],
    ["/approve", true],
    ["no", false],
    ["n", false],
    ["deny", false],
    ["Cancel", false],
    ["!deny", false]
  ])("is answered by %s", async (word, runs) => {
    const { ann, made } = await setUp()
    expect(await ann.ask(`run: ${risky("a")}`)).toContain(risky("a"))
    expect(await ann.ask(word)).toContain(runs ? '"exit_code":0' : "The user refused it")
    expect(made("a")).toBe(runs)
  })

  it("is answered by a button once, and `session` covers its kind until /new", async () => {
    const { ann, made, world } = await setUp()
    await ann.write(`run: ${risky("a")}`)
    const question = await ann.next()
    await ann.press(question.buttons.find(({ label }) => label === "This session"))
    await ann.next()
    await eventually(() => question.isWithdrawn)
    expect(await ann.ask(`run: ${risky("b")}`)).toContain('"exit_code":0')
    await ann.ask("/new")
    expect(await ann.ask(`run: ${risky("c")}`)).toContain("needs approval")
    await ann.press(question.buttons[0])
    expect((await ann.next()).text).toContain("nothing was approved")
    expect(["a", "b", "c"].map(made)).toEqual([true, true, false])
    const [entry] = world.read("hermes/logs/audit.jsonl").split("\n")
    expect(JSON.parse(entry)).toMatchObject({ user: "telegram:1", surface: "telegram", decided_by: "human" })
  })

  it("is not answered by a stranger, another member, another chat, a longer sentence or an earlier message", async () => {
    const { gateway, made } = await setUp()
    const [ann, bob, stranger] = ["1", "2", "3"].map((user) => gateway.person("token-one", user, { chat: "room" }))
    await ann.write(`run: ${risky("a")}`)
    const { buttons } = await ann.next()
    for (const other of [stranger, bob, gateway.person("token-one", "1")]) await other.press(buttons[0])
    await stranger.write("yes")
    await gateway.person("token-one", "1").write("yes")
    await ann.write("yes, but only later")
    await ann.write("yes", { sentAt: Date.now() - 60_000 })
    await ann.write("no")
    await eventually(() => ann.inbox().some(({ text }) => text.includes("The user refused it")))
    expect(made("a")).toBe(false)
  })

  it("lapses, and a late answer approves neither it nor the turn's next command", async () => {
    const { ann, made } = await setUp({ config: "  timeout: 0.3\n" })
    await ann.write(`run: ${risky("a")}\nrun: ${risky("b")}`)
    const { buttons } = await ann.next()
    expect((await ann.next()).text).toBe("That question is closed, and the command did not run.")
    expect((await ann.next()).text.match(/Nobody answered in time/g)).toHaveLength(2)
    await ann.press(buttons[0])
    expect((await ann.next()).text).toContain("nothing was approved")
    expect([await ann.ask("yes"), made("a"), made("b")]).toEqual(["echo: yes", false, false])
    expect(await ann.ask(`run: ${risky("a")}`)).toContain("needs approval")
  })

  it("shows hidden characters and no secret, and sends a long command as a file", async () => {
    const { ann } = await setUp({ env: "DB_PASSWORD=hunter2-x9\n" })
    await ann.write(`run: ${risky("a")} # \u202e ${"x".repeat(4000)}`)
    expect(await ann.next()).toMatchObject({ name: "command.txt", text: expect.stringContaining("\\u202e") })
    expect((await ann.next()).text).toContain("read it in command.txt")
  })
})

describe("a session", () => {
  it("keeps YOLO to itself and through a restart, and loses it with /new and /resume", async () => {
    const { gateway, ann, world, made } = await setUp()
    expect(await ann.ask("/yolo off")).toContain("nothing was done")
    expect(await ann.ask("/yolo")).toContain("YOLO mode ON")
    expect(await gateway.person("token-one", "2").ask(`run: ${risky("other")}`)).toContain("needs approval")
    await gateway.stop()

    const again = (await startGateway(world)).person("token-one", "1")
    expect(await again.ask(`run: ${risky("a")}`)).toContain('"exit_code":0')
    for (const command of ["/new", "/resume last"]) {
      expect(await again.ask(command)).toContain("Approvals are on again")
      expect(await again.ask(`run: ${risky("b")}`)).toContain("needs approval")
      await again.ask("no")
      await again.ask("/yolo")
    }
    expect(["other", "a", "b"].map(made)).toEqual([false, true, false])
  })

  it("has no YOLO against a pin", async () => {
    const { ann } = await setUp({ files: { "managed/config.yaml": "approvals:\n  mode: manual\n" } })
    expect(await ann.ask("/yolo")).toContain("managed by your administrator")
    expect(await ann.ask(`run: ${risky("a")}`)).toContain("needs approval")
  })

  it("can be resumed by its own chat alone", async () => {
    const { gateway, ann, model, world } = await setUp()
    await ann.ask("my plan")
    await ann.ask("/new")
    const [id] = (await ann.ask("/resume")).split(":")
    const bob = gateway.person("token-one", "2")
    expect([await bob.ask("/resume"), await bob.ask(`/resume ${id}`)]).toEqual([
      "No session is stored yet.",
      expect.stringContaining("No stored session of this chat")
    ])
    expect((await world.hermes("chat", "--resume", "last", "-q", "hi")).stderr).toContain("No stored session")
    await ann.ask(`!resume ${id}`)
    await ann.ask("go on")
    expect(JSON.stringify(model.requests.at(-1).body.messages)).toContain("my plan")
    expect(await ann.ask("/stauts")).toContain("/status")
  })
})

describe("stopping", () => {
  it("lets accepted turns finish, and refuses what waits for approval", async () => {
    const { gateway, ann, world, made } = await setUp()
    const bob = gateway.person("token-one", "2")
    await bob.ask(`run: ${risky("a")}`)
    await ann.write("run: until [ -e open ]; do sleep 0.05; done; echo finished")
    await ann.write("queued")
    const stopped = gateway.stop()
    await eventually(() => gateway.status()?.state === "draining" && gateway.bot("token-one").receiver === undefined)
    world.write("project/open", "")
    await stopped
    expect(ann.inbox().map(({ text }) => text)).toEqual([expect.stringContaining("finished"), "echo: queued"])
    expect([bob.inbox().at(-1).text, made("a")]).toEqual([expect.stringContaining("Nobody answered"), false])
    expect([
      world.exists("hermes/gateway.pid"),
      JSON.parse(world.read("hermes/gateway_state.json")).gateway_state
    ]).toEqual([false, "stopped"])
  })

  it("ends what outlasts the drain, and tells the chat", async () => {
    const { gateway, ann } = await setUp({ config: "agent:\n  restart_drain_timeout: 0.1\n" })
    const slow = sleeper()
    await ann.write(`run: ${slow.command}`)
    await eventually(() => slow.count() === 1)
    await gateway.stop()
    expect([ann.inbox().at(-1).text, slow.count()]).toEqual([
      expect.stringContaining("stopped before I had finished"),
      0
    ])
  })
})

it("an advisory is logged at the start, and told once, to nobody who is refused", async () => {
  const model = await startObedientModel()
  const env = "TELEGRAM_BOT_TOKEN=token-one\nTELEGRAM_ALLOWED_USERS=1\n"
  const world = makeWorld({ "hermes/config.yaml": model.config, "hermes/.env": env })
  const gateway = await startGateway(world, { banner: "compromised" })
  const [ann, stranger] = [gateway.person("token-one", "1"), gateway.person("token-one", "7")]
  expect(await stranger.ask("hi")).toContain("pairing code")
  await ann.write("one")
  expect([(await ann.next()).text, (await ann.next()).text].sort()).toEqual(["compromised", "echo: one"])
  expect([await ann.ask("two"), stranger.inbox().length]).toEqual(["echo: two", 1])
  expect(gateway.log()).toContain("WARNING compromised")
})
