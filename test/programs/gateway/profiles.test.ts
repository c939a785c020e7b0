import { spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { describe, expect, it, onTestFinished } from "vitest"
import { startGateway, startObedientModel } from "../../support/gateway.js"
import { eventually, makeWorld } from "../../support/world.js"

const work = "hermes/profiles/work"

const setUp = async ({ config = "", files = {}, variables } = {}) => {
  const model = await startObedientModel()
  const passes = "terminal:\n  env_passthrough: [WHO]\n"
  const world = makeWorld(
    {
      "hermes/config.yaml": `${model.config}${passes}gateway:\n  multiplex_profiles: true\n${config}`,
      "hermes/.env": "TELEGRAM_BOT_TOKEN=token-home\nTELEGRAM_ALLOWED_USERS=1\nWHO=home\n",
      [`${work}/config.yaml`]: model.config + passes,
      [`${work}/.env`]: "TELEGRAM_BOT_TOKEN=token-work\nTELEGRAM_ALLOWED_USERS=2\nWHO=work\n",
      ...(typeof files === "function" ? files(model) : files)
    },
    variables
  )
  return { model, world, gateway: await startGateway(world) }
}

const stateOf = (gateway, profile) => gateway.status()?.bots.find((bot) => bot.profile === profile)

describe("several profiles", () => {
  it("each answer on their own bot, with their own variables and their own users", async () => {
    const { gateway } = await setUp({ variables: { GATEWAY_ALLOWED_USERS: "9" } })
    expect(await gateway.person("token-home", "1").ask("run: echo $WHO")).toContain("home")
    expect(await gateway.person("token-work", "2").ask("run: echo $WHO")).toContain("work")
    expect(await gateway.person("token-home", "9").ask("hi")).toBe("echo: hi")
    for (const user of ["1", "9"])
      expect(await gateway.person("token-work", user).ask("hi")).toContain("hermes -p work pairing approve telegram")
    expect([gateway.log(work), gateway.log()]).toEqual([
      expect.stringContaining("Unauthorized user 1"),
      expect.not.stringContaining("Unauthorized")
    ])
  })

  it("are served by the variable alone, and only those that the allowlist names", async () => {
    const { gateway } = await setUp({
      files: {
        "hermes/config.yaml": "gateway:\n  multiplex_profile_allowlist: [Work]\n",
        "hermes/profiles/idle/.env": ""
      },
      variables: { GATEWAY_MULTIPLEX_PROFILES: "true" }
    })
    await eventually(() => gateway.status() !== undefined)
    expect(gateway.status().profiles).toEqual(["default", "work"])
  })

  it("share a bot by routes, and a route to a profile that is not served reaches no other", async () => {
    const { gateway, model } = await setUp({
      config: `  profile_routes:
    - { platform: telegram, chat_id: -1484510452825456722, profile: work }
    - { platform: telegram, chat_id: gone, profile: missing }\n`
    })
    const routed = { chat: "-1484510452825456722" }
    await gateway.person("token-home", "1", { chat: "gone" }).write("hi")
    await gateway.person("token-home", "1", routed).write("hi")
    expect(await gateway.person("token-home", "2", routed).ask("run: echo $WHO")).toContain("work")
    expect([model.requests.length, gateway.bot("token-home").sent.length]).toEqual([2, 1])
    expect(gateway.log()).toContain("names the profile 'missing'")
  })

  it("a broken one still chats and refuses to run, and harms no other", async () => {
    const { gateway, world, model } = await setUp()
    const bob = gateway.person("token-work", "2")
    await bob.ask("hi")
    world.write(`${work}/config.yaml`, "terminal: [oops\n")
    expect(await bob.ask("still there?")).toBe("echo: still there?")
    expect(JSON.stringify(model.requests.at(-1).body.messages[0])).not.toMatch(/backend|local/)
    expect(await bob.ask(`run: touch ${world.path("marker")}`)).toContain("terminal policy unavailable")
    expect(await gateway.person("token-home", "1").ask("run: echo $WHO")).toContain("home")
    expect(world.exists("marker")).toBe(false)
  })

  it("one that starts broken names the file", async () => {
    const { gateway } = await setUp({ files: { [`${work}/config.yaml`]: "terminal: [oops\n" } })
    expect(await gateway.person("token-work", "2").ask("hi")).toContain("profiles/work/config.yaml")
  })

  it("a secondary one's config.yaml opens nothing, and open or shut access is warned of", async () => {
    const { gateway } = await setUp({
      config: "  allow_all_users: true\n",
      files: (model) => ({
        [`${work}/config.yaml`]: `${model.config}allow_all_users: true\ntelegram:\n  allow_from: ["*"]\n`,
        [`${work}/.env`]: "TELEGRAM_BOT_TOKEN=token-work\n"
      })
    })
    expect(await gateway.person("token-home", "7").ask("hi")).toBe("echo: hi")
    expect(await gateway.person("token-work", "7").ask("hi")).toContain("pairing code")
    await eventually(() => gateway.status() !== undefined)
    expect(gateway.log()).toMatch(/Access is open.*allow_all_users in \S+config\.yaml/)
    expect(gateway.log(work)).toContain("No user allowlists configured. All unauthorized users will be denied.")
  })

  it("a faulty route is warned of at the start, and again when the file changes", async () => {
    const { gateway, world } = await setUp({ config: "  profile_routes: { room: work }\n" })
    await eventually(() => /WARNING \S+config\.yaml:\d+: gateway\.profile_routes must be a list/.test(gateway.log()))
    world.write("hermes/config.yaml", "profile_routes: [{ platform: telegram, chat_id: room, profile: work }]\n")
    await eventually(() => gateway.log().includes("no effect until gateway.multiplex_profiles is true"))
    expect(gateway.log().match(/must be a list/g)).toHaveLength(1)
  })

  it("a job that a routed chat makes fires in that chat's profile, and comes back through the shared bot", async () => {
    const { gateway } = await setUp({
      config: "  profile_routes: [{ platform: telegram, chat_id: room, profile: work }]\n",
      files: { [`${work}/.env`]: "TELEGRAM_ALLOWED_USERS=2\nWHO=work\n" }
    })
    const bob = gateway.person("token-home", "2", { chat: "room" })
    expect(await bob.ask(`/cron add "every 2h" 'run: echo "I am $WHO"' --name who`)).toContain("Created")
    expect(await gateway.person("token-home", "1").ask("/cron")).toContain("No job is scheduled")
    await bob.write("/cron run who")
    await eventually(() => bob.inbox().some(({ text }) => /^Cron job 'who'.*I am work/s.test(text)))
  })

  it("a job cannot reach a chat that was never routed to its profile, whatever its routed_by says", async () => {
    const origin = { platform: "telegram", chat_id: "room", routed_by: { user_id: "2" } }
    const job = { id: "a", prompt: "say: hello", schedule: "2h", deliver: "origin", origin, run_request: {} }
    const { gateway, world } = await setUp({
      config: "  profile_routes: [{ platform: telegram, user_id: 2, profile: work }]\n",
      files: { [`${work}/.env`]: "", [`${work}/cron/jobs.json`]: JSON.stringify({ jobs: [job] }) }
    })
    const stored = () => JSON.parse(world.read(`${work}/cron/jobs.json`)).jobs[0]
    await eventually(() => stored().last_status !== undefined)
    expect(stored().last_delivery_error).toContain("no route gives it that chat")
    expect(gateway.person("token-home", "1", { chat: "room" }).inbox()).toEqual([])
  })

  it.each([
    ["guild_id: g", { chat: "room", guild: "g" }, ""],
    ["user_id: 2", { chat: "direct", isDirect: true }, ""],
    ["chat_id: room", { chat: "thread", parentChat: "room" }, ""],
    ["chat_id: room", { chat: "room" }, "DISCORD_BOT_TOKEN=token-own\n"]
  ])("a job comes back through the shared bot while the route by %s holds (%#)", async (route, place, own) => {
    const { gateway, world } = await setUp({
      config: `  profile_routes: [{ platform: discord, ${route}, profile: work }]\ndiscord: {token: token-shared}\n`,
      files: { [`${work}/.env`]: `DISCORD_ALLOWED_USERS=2\n${own}` }
    })
    const bob = gateway.person("token-shared", "2", place)
    const job = () => JSON.parse(world.read(`${work}/cron/jobs.json`)).jobs[0]
    const results = () => bob.inbox().filter(({ text }) => text.startsWith("Cron job"))
    await bob.ask(`/cron add "every 2h" "say: hello" --name hi`)
    await bob.write("/cron run hi")
    await eventually(() => job().last_status !== null)
    expect([job().last_delivery_error, results().length]).toEqual([null, 1])

    const again = { ...job(), last_status: null, run_request: {} }
    world.write("hermes/config.yaml", world.read("hermes/config.yaml").replace("profile: work", "profile: other"))
    world.write(`${work}/cron/jobs.json`, JSON.stringify({ jobs: [again] }))
    await eventually(() => job().last_status !== null)
    expect(results()).toHaveLength(1)
  })

  it("a webhook runs with nobody to ask, and is delivered by its own profile's bot", async () => {
    const { gateway, world } = await setUp({ config: "webhook: {enabled: true, secret: hook}\n" })
    const event = { kind: "event", id: "1", route: "ci", profile: "work", deliver: { platform: "telegram", chat: "5" } }
    const reader = gateway.person("token-work", "5")
    await gateway.deliver("hook", () => ({ ...event, text: "run: echo hi", isRelayed: false }))
    expect((await reader.next()).text).toContain("a tool that does not exist")
    const tag = `MEDIA:${world.path(`${work}/config.yaml`)}`
    await gateway.deliver("hook", () => ({ ...event, id: "2", text: tag, isRelayed: true }))
    expect([(await reader.next()).text, gateway.bot("token-home").sent]).toEqual([tag, []])
  })
})

describe("reloading", () => {
  it("starts a new profile, moves to a new token, stops a deleted profile, and leaves the rest connected", async () => {
    const { gateway, world, model } = await setUp()
    await gateway.person("token-work", "2").ask("hi")
    world.write("hermes/profiles/new/config.yaml", model.config)
    world.write("hermes/profiles/new/.env", "DISCORD_BOT_TOKEN=token-new\nDISCORD_ALLOWED_USERS=<@3>\n")
    world.write(`${work}/.env`, "TELEGRAM_BOT_TOKEN=token-rotated\nTELEGRAM_ALLOWED_USERS=2\n")
    gateway.reload()
    expect(await gateway.person("token-new", "3").ask("hi")).toBe("echo: hi")
    expect(await gateway.person("token-rotated", "2").ask("hi")).toBe("echo: hi")
    fs.rmSync(world.path("hermes/profiles/new"), { recursive: true, maxRetries: 3 })
    gateway.reload()
    await eventually(() => gateway.bot("token-new").receiver === undefined)
    expect([gateway.bot("token-work").receiver, gateway.bot("token-home").opened]).toEqual([undefined, 1])
    expect(world.exists("hermes/profiles/new")).toBe(false)
  })

  it("leaves a bot with the profile that had it, when a copy brings the same token", async () => {
    const { gateway, world } = await setUp()
    await gateway.person("token-work", "2").ask("hi")
    world.write("hermes/profiles/a-copy/.env", "TELEGRAM_BOT_TOKEN=token-work\n")
    gateway.reload()
    await eventually(() => stateOf(gateway, "a-copy")?.state === "failed")
    expect([stateOf(gateway, "a-copy").detail, gateway.bot("token-work").opened]).toEqual([
      expect.stringContaining("'work' has the same bot"),
      1
    ])
  })

  it("serves the chat API once it is turned on, to each profile by its own key", async () => {
    const keys = { home: "a1".repeat(16), work: "b2".repeat(16) }
    const { gateway, world } = await setUp({ files: { [`${work}/.env`]: `API_SERVER_KEY=${keys.work}\n` } })
    world.write("hermes/.env", `API_SERVER_ENABLED=true\nAPI_SERVER_PORT=0\nAPI_SERVER_KEY=${keys.home}\n`)
    gateway.reload()
    const api = () => gateway.status()?.bots.find(({ platform }) => platform === "api_server")
    await eventually(() => api()?.state === "connected")
    const statusOf = async (path, key) =>
      (await fetch(new URL(path, api().detail), { headers: { authorization: `Bearer ${key}` } })).status
    expect([
      await statusOf("/v1/models", keys.home),
      await statusOf("/p/work/v1/models", keys.work),
      await statusOf("/p/work/v1/models", keys.home)
    ]).toEqual([200, 200, 401])
  })

  it("connects again after an outage, and after a lasting fault only when asked", async () => {
    const { gateway } = await setUp()
    gateway.bot("token-home").faults.push({ reason: "The network is down." })
    gateway.bot("token-work").faults.push({ reason: "token-work was revoked.", isLasting: true })
    expect(await gateway.person("token-home", "1").ask("hi")).toBe("echo: hi")
    await eventually(() => stateOf(gateway, "work")?.state === "failed")
    expect(stateOf(gateway, "work").detail).toBe("[REDACTED] was revoked.")
    gateway.reload()
    expect(await gateway.person("token-work", "2").ask("hi")).toBe("echo: hi")
  })
})

describe("a home has one gateway", () => {
  const refusal = async (world, options) => (await (await startGateway(world, options)).done()).left

  /** Holds the home as the original does, and stays until the test ends. */
  const original = async (home, { locks }) => {
    const script = `
import fcntl, json, os, sys
home, locks = sys.argv[1], sys.argv[2] == "true"
lock = open(home + "/gateway.lock", "a+")
if locks: fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
json.dump({"pid": os.getpid(), "kind": "hermes-gateway"}, open(home + "/gateway.pid", "w"))
print("ready", flush=True)
sys.stdin.read()`
    const child = spawn("python3", ["-c", script, home, String(locks)])
    onTestFinished(() => void child.kill("SIGKILL"))
    const ready = await Promise.race([
      once(child.stdout, "data").then(() => true),
      once(child, "close").then(() => false)
    ])
    return { child, ready }
  }

  it.each([true, false])(
    "so ours does not start beside the original (with a lock: %s), and does after its death",
    async (locks) => {
      const world = makeWorld()
      const { child } = await original(world.path("hermes"), { locks })
      expect((await refusal(world)).message).toContain(`Another gateway (process ${child.pid}) already serves`)
      child.kill("SIGKILL")
      await once(child, "close")
      const gateway = await startGateway(world)
      await eventually(() => gateway.status()?.state === "running")
      expect((await original(world.path("hermes"), { locks: true })).ready).toBe(false)
    }
  )

  it("so a second of ours is refused, and a named one for good while the default multiplexes", async () => {
    const { gateway, world } = await setUp()
    await eventually(() => gateway.status() !== undefined)
    expect(await refusal(world)).toMatchObject({ isLasting: false })
    expect(await refusal(world, { profile: "work" })).toMatchObject({ isLasting: true })
    expect(await gateway.person("token-work", "2").ask("hi")).toBe("echo: hi")
  })

  it("so the multiplexer leaves alone a profile that another gateway serves", async () => {
    const world = makeWorld({
      "hermes/config.yaml": "multiplex_profiles: true\n",
      [`${work}/.env`]: "TELEGRAM_BOT_TOKEN=token-work\n"
    })
    await original(world.path(work), { locks: true })
    const gateway = await startGateway(world)
    await eventually(() => gateway.status() !== undefined)
    expect([gateway.status().profiles, gateway.bot("token-work").opened]).toEqual([["default"], 0])
  })
})

describe("a stranger", () => {
  it("causes no download, command or model call, and the code is in no file", async () => {
    const { gateway, world, model } = await setUp()
    const stranger = gateway.person("token-home", "7")
    const [code] = /\b[A-Z2-9]{8}\b/.exec(
      await stranger.ask("run: touch marker", { files: [{ name: "a", reference: "x" }] })
    )
    expect(gateway.bot("token-work").downloads.concat(gateway.bot("token-home").downloads)).toEqual([])
    await stranger.write("/yolo")
    await gateway.person("token-home", "8", { chat: "room" }).write("hi")
    await gateway.stop()
    const stored = ["logs/gateway.log", "pairing/telegram-pending.json"].map((file) => world.read(`hermes/${file}`))
    expect([model.requests, gateway.bot("token-home").sent.length, stored.join().includes(code)]).toEqual([
      [],
      1,
      false
    ])
    expect(stored[0].match(/Unauthorized user/g)).toHaveLength(3)
  })

  it("is declined once a day, also across a restart, or ignored where the platform says so", async () => {
    const { gateway, world } = await setUp({
      config:
        "unauthorized_dm_behavior: decline\ndiscord:\n  token: token-discord\n  unauthorized_dm_behavior: ignore\n"
    })
    await gateway.person("token-discord", "7").write("hi")
    expect(await gateway.person("token-home", "7").ask("hi")).toBe("I can only chat with my owner.")
    await gateway.stop()
    const again = await startGateway(world)
    await again.person("token-home", "7").write("hi")
    await again.stop()
    expect([gateway.bot("token-discord").sent, again.bot("token-home").sent]).toEqual([[], []])
  })

  it("is declined in the owner's own words", async () => {
    const { gateway } = await setUp({
      config: "unauthorized_dm_behavior: decline\nunauthorized_dm_decline_message: Staff only.\n"
    })
    expect(await gateway.person("token-home", "7").ask("hi")).toBe("Staff only.")
  })

  it("gets in by pairing, and is out from the next message after a revocation, even one that waits", async () => {
    const { gateway, world, model } = await setUp()
    const stranger = gateway.person("token-work", "7")
    const [, command] = /hermes (.*)/.exec(await stranger.ask("hi"))
    expect((await world.hermes(...command.split(" "))).stdout).toBe(
      "7 (name-7) can now talk to profile 'work' on telegram.\n"
    )
    expect(await gateway.person("token-home", "7").ask("hi")).toContain("pairing code")
    await stranger.write(`run: until [ -e ${world.path("open")} ]; do sleep 0.05; done`)
    await stranger.write("waits")
    await eventually(() => model.requests.length === 1)
    expect((await world.hermes("-p", "work", "pairing", "revoke", "telegram", "7")).status).toBe(0)
    await stranger.write("next")
    world.write("open", "")
    await gateway.stop()
    expect([stranger.inbox().length, model.requests.length]).toEqual([2, 2])
  })
})

describe("a job that a chat made", () => {
  const jobIn = (world) => JSON.parse(world.read("hermes/cron/jobs.json")).jobs[0]

  it("neither runs nor writes to its user once they are revoked, and does again when they are let back in", async () => {
    const { gateway, world, model } = await setUp({ files: { "hermes/pairing/telegram-approved.json": '{"7": {}}' } })
    const kim = gateway.person("token-home", "7")
    const fire = async () => {
      const due = { ...jobIn(world), last_status: null, next_run_at: "2020-01-01T00:00:00+00:00" }
      world.write("hermes/cron/jobs.json", JSON.stringify({ jobs: [due] }))
      await eventually(() => jobIn(world).last_status !== null)
      return [jobIn(world).last_error, model.requests.length, kim.inbox().length]
    }
    await kim.ask(`/cron add "every 2h" "say: hello"`)
    expect((await world.hermes("pairing", "revoke", "telegram", "7")).status).toBe(0)
    expect(await fire()).toEqual([expect.stringContaining("7 on telegram may no longer talk"), 0, 1])
    expect((await world.hermes("cron", "run", jobIn(world).id)).stderr).toContain("may no longer talk")
    world.write("hermes/.env", `${world.read("hermes/.env")}GATEWAY_ALLOWED_USERS=7\n`)
    expect(await fire()).toEqual([null, 1, 2])
  })

  it("sends nothing to a user who was taken off the list during its run", async () => {
    const { gateway, world } = await setUp()
    const ann = gateway.person("token-home", "1")
    const [started, open] = [world.path("started"), world.path("open")]
    await ann.ask(`/cron add "every 2h" "run: touch ${started}; until [ -e ${open} ]; do sleep 0.05; done" --name j`)
    await ann.ask("/cron run j")
    await eventually(() => world.exists("started"))
    world.write("hermes/.env", "TELEGRAM_BOT_TOKEN=token-home\n")
    world.write("open", "")
    await eventually(() => jobIn(world).last_status !== null)
    expect([jobIn(world).last_status, ann.inbox().length]).toEqual(["delivery_failed", 2])
  })

  it("belongs to the member who changed it last", async () => {
    const { gateway, world } = await setUp({ variables: { GATEWAY_ALLOWED_USERS: "9" } })
    await gateway.person("token-home", "1", { chat: "room" }).ask(`/cron add "every 2h" Hello --name j`)
    await gateway.person("token-home", "9", { chat: "room" }).ask(`/cron edit j --prompt Mine`)
    expect(jobIn(world).origin).toMatchObject({ chat_id: "room", user_id: "9" })
  })
})

describe("gateway hooks", () => {
  const recorder = `import { appendFileSync } from "node:fs"
export const handle = (event, context) =>
  appendFileSync(process.env.HERMES_HOME + "/seen", JSON.stringify([event, process.env.WHO, context.message]) + "\\n")`

  it("see their own profile's events and variables, and a faulty or Python one is reported", async () => {
    const { gateway, world } = await setUp({
      files: {
        [`${work}/hooks/log/HOOK.yaml`]: "\ufeffname: log\r\nevents: [gateway:startup, agent:end, 'command:*']\r\n",
        [`${work}/hooks/log/handler.mjs`]: recorder,
        [`${work}/hooks/old/HOOK.yaml`]: "events: [agent:end]\n",
        [`${work}/hooks/old/handler.py`]: "def handle(event, context): pass\n",
        "hermes/hooks/bad/HOOK.yaml": "events: [agent:start, agent:end]\n",
        "hermes/hooks/bad/handler.cjs": `exports.handle = () => { setTimeout(() => { throw new Error("late") }); throw new Error("now") }`
      }
    })
    expect(await gateway.person("token-home", "1").ask("private")).toBe("echo: private")
    const bob = gateway.person("token-work", "2")
    await bob.ask("hi")
    await bob.ask("/new")
    await eventually(
      () =>
        world.exists(`${work}/seen`) &&
        world.read(`${work}/seen`).includes("command:new") &&
        gateway.log().includes("crashed: late")
    )
    expect(
      world
        .read(`${work}/seen`)
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
    ).toEqual([
      ["gateway:startup", "work", null],
      ["agent:end", "work", "hi"],
      ["command:new", "work", null]
    ])
    expect(gateway.log()).toContain("failed on agent:start: now")
    expect(gateway.log(work)).toMatch(/hooks\/old does not run: Python handlers are not supported/)
  })

  it("do not run while a managed file is broken", async () => {
    const { gateway, world } = await setUp({
      files: {
        "managed/config.yaml": "terminal: [",
        [`${work}/hooks/log/HOOK.yaml`]: "events: [gateway:startup, 'command:*']\n",
        [`${work}/hooks/log/handler.mjs`]: recorder
      }
    })
    const bob = gateway.person("token-work", "2")
    await bob.ask("/status")
    world.write("managed/config.yaml", "")
    await bob.ask("/new")
    await eventually(() => world.exists(`${work}/seen`) && world.read(`${work}/seen`).includes("command:new"))
    expect(world.read(`${work}/seen`)).not.toMatch(/startup|status/)
  })
})
