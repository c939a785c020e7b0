import { execFileSync, spawn, spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import { describe, expect, it, onTestFinished } from "vitest"
import { Conversations } from "../../src/services/agent/Conversations.js"
import { startObedientModel } from "../support/gateway.js"
import { sshVariables } from "../support/servers.js"
import { startTelegram } from "../support/telegramServer.js"
import { dotenv, eventually, makeWorld, sshd } from "../support/world.js"

const has = (program) =>
  process.env.HERMES_TEST_REQUIRE_SERVERS === "1" || spawnSync("sh", ["-c", `command -v ${program}`]).status === 0

const nextFrom = (bot) => {
  let read = 0
  return async () => {
    await eventually(() => bot.sent.length > read)
    return bot.sent[read++]
  }
}

it("a profile whose bot's settings cannot be read stops no other", async () => {
  const [model, telegram] = [await startObedientModel(), await startTelegram()]
  const bot = telegram.bot("1:home-secret")
  const world = makeWorld({
    "hermes/config.yaml": `${model.config}${bot.config}multiplex_profiles: true\n`,
    "hermes/.env": "TELEGRAM_ALLOWED_USERS=7\n",
    "hermes/profiles/work/config.yaml": "webhook: {enabled: [{toString: 1}]}\n"
  })
  const gateway = world.start(["gateway", "run"])
  bot.write({ text: "hello" })
  expect(await Promise.race([nextFrom(bot)(), gateway.done])).toMatchObject({ text: "echo: hello" })
  await eventually(
    () => world.exists("hermes/gateway_state.json") && /webhook\.enabled/.test(world.read("hermes/gateway_state.json"))
  )
})

it.skipIf(!sshd)(
  "a stranger pairs, sends a file, approves a command, and gets back a chart made over SSH",
  async () => {
    const [model, telegram] = [await startObedientModel(), await startTelegram()]
    const [home, work] = [telegram.bot("1:home-secret"), telegram.bot("2:work-secret")]
    const world = makeWorld({
      "hermes/config.yaml": `${model.config}${home.config}gateway:\n  multiplex_profiles: true\n`,
      "hermes/.env": "TELEGRAM_ALLOWED_USERS=1\n",
      "hermes/profiles/work/config.yaml": `${model.config}${work.config}approvals:\n  mode: manual\n`,
      "hermes/profiles/work/.env": dotenv(sshVariables(sshd)),
      "managed/config.yaml": "terminal:\n  env_passthrough: [FLEET]\n",
      "managed/.env": "FLEET=pinned\n",
      "project/.env": "TELEGRAM_ALLOWED_USERS=7\n"
    })
    const gateway = world.start(["gateway", "run"], {
      env: { HERMES_HOME: "../hermes", HERMES_MANAGED_DIR: "../managed" }
    })
    const next = nextFrom(work)

    work.write({ text: "hello" })
    const [, command] = /^hermes (.*)$/m.exec((await next()).text)
    expect((await world.hermes(...command.split(" "))).status).toBe(0)

    work.write({ text: "my numbers", files: [{ name: "données 1.csv", bytes: "3\n5\n" }] })
    const [, data] = /It is at (.*)\]/.exec((await next()).text)
    const chart = `${data}.svg`
    const draw = `awk -v from="\${SSH_CONNECTION:+ssh}" '{ print "<rect height=" $1 " via=" from "/>" }' '${data}' > '${chart}'; chmod 777 '${chart}'`
    work.write({ text: `run: ${draw}\nsay: Your chart.\nMEDIA:"${chart}"` })
    const question = await next()
    expect(question.text).toContain(draw)
    work.press(question, question.buttons[0].value)
    expect((await next()).text).toBe("Your chart.")
    expect((await next()).file.bytes.toString()).toBe("<rect height=3 via=ssh/>\n<rect height=5 via=ssh/>\n")

    home.write({ user: 1, text: "run: echo $PWD ${SSH_CONNECTION:-local} $FLEET" })
    expect((await nextFrom(home)()).text).toContain(`${world.path("home")} local pinned`)
    expect(await world.hermes("-p", "work", "gateway", "run")).toMatchObject({
      status: 78,
      stderr: expect.stringContaining("multiplex_profiles")
    })
    expect(await world.hermes("-p", "work", "gateway", "stop")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("-p default")
    })
    expect(await world.json("-p", "work", "gateway", "status", "--json")).toMatchObject({
      pid: gateway.child.pid,
      served_by: "default",
      bots: [{ profile: "work", platform: "telegram", state: "connected" }]
    })

    expect((await world.hermes("gateway", "stop")).stdout).toBe(`Stopped process ${gateway.child.pid}.\n`)
    const { status, stderr } = await gateway.done
    expect([status, /-secret/.test(stderr), (await world.hermes("gateway", "status")).status]).toEqual([0, false, 3])
  }
)

it("SIGKILL at any moment loses no pairing and no finished message", async () => {
  const [model, telegram] = [await startObedientModel(), await startTelegram()]
  const bot = telegram.bot()
  const world = makeWorld({
    "hermes/config.yaml": model.config + bot.config,
    "hermes/.env": "TELEGRAM_ALLOWED_USERS=1,2,3\n"
  })
  const paired = []
  for (const [round, delay] of fc.sample(fc.nat(150), Number(process.env.HERMES_TEST_KILLS ?? 4)).entries()) {
    const gateway = world.start(["gateway", "run"])
    const before = bot.sent.length
    for (let count = 0; count < 12; count++) {
      bot.write({ user: 1 + (count % 3), text: `round ${round} message ${count}` })
      if (count === round % 3) bot.write({ user: 100 + round, text: "let me in" })
    }
    await eventually(() => bot.sent.length > before)
    await sleep(delay)
    gateway.child.kill("SIGKILL")
    await gateway.done
    for (const { chat, text } of bot.sent.filter(
      ({ chat, text }) => text.includes("pairing code") && !paired.includes(chat)
    )) {
      expect((await world.hermes(.../^hermes (.*)$/m.exec(text)[1].split(" "))).stderr).toBe("")
      paired.push(chat)
    }
  }
  expect((await world.json("pairing", "list", "--json")).approved.map(({ user_id }) => user_id)).toEqual(
    paired.toSorted()
  )
  const messagesOf = (user) =>
    Effect.flatMap(Conversations, ({ ofChat, messages }) =>
      Effect.flatMap(ofChat(JSON.stringify(["telegram", "default", user, "", user])), (state) =>
        messages(state?.id ?? "")
      )
    )
  const { run } = world.library()
  for (const user of ["1", "2", "3"]) {
    const replies = bot.sent.filter(({ chat }) => chat === user).flatMap(({ text }) => /echo: .*/.exec(text) ?? [])
    expect((await run(messagesOf(user))).map(({ text }) => text)).toEqual(expect.arrayContaining(replies))
  }
  expect(bot.sent.length).toBeGreaterThan(3)
})

describe("service files", () => {
  const odd = `it's 100% $odd "é" <&>`
  const oddWorld = () => {
    const world = makeWorld({ [`${odd}/config.yaml`]: "" })
    return {
      world,
      install: (...flags) =>
        world.start(["gateway", "install", ...flags], { env: { HERMES_HOME: world.path(odd) } }).done
    }
  }

  it.runIf(has("systemd-analyze"))("pass systemd's own check, and replace another's file only by --force", async () => {
    const { world, install } = oddWorld()
    const unit = "home/.config/systemd/user/hermes-gateway.service"
    world.write(unit, "[Service]\nExecStart=/usr/bin/python3\n")
    expect(await install("--supervisor", "systemd")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--force")
    })
    expect((await install("--supervisor", "systemd", "--force")).stdout).toMatch(
      /^Kept .*hermes-gateway\.service\.bak.*systemctl --user enable --now hermes-gateway\.service/s
    )
    const env = { PATH: process.env.PATH, SYSTEMD_LOG_LEVEL: "debug" }
    const { status, stdout } = spawnSync("systemd-analyze", ["verify", "--man=no", world.path(unit)], {
      env,
      encoding: "utf8"
    })
    expect([status, world.read(`${unit}.bak`)]).toEqual([0, expect.stringContaining("python3")])
    for (const line of ["HERMES_SUPERVISED_CHILD=1", `HERMES_HOME=${world.path(odd)}`])
      expect(stdout).toContain(`Environment: ${line}\n`)
  })

  it("name the units of the profiles that the gateway now serves, and no other", async () => {
    const units = "home/.config/systemd/user"
    const world = makeWorld({
      "hermes/config.yaml": "gateway: {multiplex_profiles: true, multiplex_profile_allowlist: [work, new]}\n",
      ...Object.fromEntries(["work", "apart", "new"].map((name) => [`hermes/profiles/${name}/.env`, ""])),
      ...Object.fromEntries(["work", "apart"].map((name) => [`${units}/hermes-gateway-${name}.service`, ""]))
    })
    const { stdout } = await world.hermes("gateway", "install", "--supervisor", "systemd")
    expect(stdout.match(/(?<=disable )\S+(?=:)/g)).toEqual([world.path(`${units}/hermes-gateway-work.service`)])
  })

  it("are a plist that keeps every character", async () => {
    const { world, install } = oddWorld()
    await install("--supervisor", "launchd")
    const read = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))"
    const plist = JSON.parse(
      execFileSync("python3", ["-c", read, world.path("home/Library/LaunchAgents/ai.hermes.gateway.plist")])
    )
    expect(plist.EnvironmentVariables).toMatchObject({ HERMES_SUPERVISED_CHILD: "1", HERMES_HOME: world.path(odd) })
    expect(plist.ProgramArguments.slice(2)).toEqual(["-p", "default", "gateway", "run"])
  })

  it.each([
    ["config.yaml", { "hermes/config.yaml": "gateway:\n  multiplex_profiles: true\n" }, {}, false],
    ["the environment", {}, { GATEWAY_MULTIPLEX_PROFILES: "true" }, false],
    ["neither", {}, {}, true]
  ])("leave a named gateway down at boot when multiplexing is set in %s", async (_, files, variables, starts) => {
    const running = {
      "hermes/profiles/coder/gateway_state.json": '{"gateway_state": "running"}',
      "hermes/profiles/unused/.env": ""
    }
    const world = makeWorld({ ...running, ...files }, variables)
    await world.hermes("gateway", "boot", world.path("scan"))
    const isUp = (name) => world.exists(`scan/gateway-${name}/run`) && !world.exists(`scan/gateway-${name}/down`)
    expect(["default", "coder", "unused"].map(isUp)).toEqual([true, starts, false])
  })

  it.runIf(has("s6-supervise"))(
    "run under s6: the agent cannot stop it, `restart` brings it back, and `stop` keeps it down",
    async () => {
      const [model, telegram] = [await startObedientModel(), await startTelegram()]
      const bot = telegram.bot()
      const { world, install } = oddWorld()
      world.write(`${odd}/config.yaml`, `${model.config}${bot.config}approvals:\n  mode: off\n`)
      world.write(`${odd}/.env`, "TELEGRAM_ALLOWED_USERS=7\n")
      await install("--supervisor", "s6", "--dir", world.path("scan"))
      const service = world.path("scan/gateway-default")
      const supervisor = spawn("s6-supervise", [service], {
        env: { HOME: world.path("home"), PATH: process.env.PATH },
        stdio: "ignore"
      })
      onTestFinished(async () => {
        spawnSync("s6-svc", ["-dkx", service])
        await eventually(() => supervisor.exitCode !== null)
      })
      // Were it to run, all that it would do is to make the marker.
      bot.write({ text: "run: touch marker; false && hermes gateway stop" })
      expect([(await nextFrom(bot)()).text, world.exists("home/marker")]).toEqual([
        expect.stringContaining("inside a supervised gateway"),
        false
      ])

      const hermes = (...args) => world.start(["gateway", ...args], { env: { HERMES_HOME: world.path(odd) } }).done
      const pid = () => JSON.parse(fs.readFileSync(world.path(`${odd}/gateway.pid`), "utf8")).pid
      const first = pid()
      expect([(await hermes("restart")).stdout, pid() === first]).toEqual(["The gateway is running again.\n", false])
      await hermes("stop")
      await eventually(
        () => execFileSync("s6-svstat", ["-o", "up,wantedup", service], { encoding: "utf8" }) === "false false\n"
      )
    }
  )
})
