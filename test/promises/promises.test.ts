/** What earlier releases offered and stored. Nothing here may be taken out or rewritten: see docs/reference/stability.md. */
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import sqlite from "node-sqlite3-wasm"
import { describe, expect, it } from "vitest"
import { surface } from "../../scripts/surface.js"
import { approveCode, declineOnce } from "../../src/domain/gateway/pairing.js"
import { mended, Receipts } from "../../src/domain/guard/Receipts.js"
import * as PairingsFiles from "../../src/layers/gateway/PairingsFiles.js"
import { isListed } from "../../src/layers/hooks/allowlist.js"
import { label } from "../../src/layers/sandbox/docker/labels.js"
import { allLedgers } from "../../src/layers/sandbox/modal/ledger.js"
import { Label } from "../../src/layers/sandbox/singularity/place.js"
import { Conversations } from "../../src/services/agent/Conversations.js"
import { Pairings } from "../../src/services/gateway/Pairings.js"
import { startGateway, startObedientModel } from "../support/gateway.js"
import { makeWorld } from "../support/world.js"

const promised = fs.readFileSync("test/promises/surface.txt", "utf8").trimEnd().split("\n")

it("every promised export, command, flag, setting, rule and tool is still there", () => {
  expect(promised.filter((name) => !surface.includes(name))).toEqual([])
})

it("every new one has been promised on purpose, with `npm run promises`", () => {
  expect(surface.filter((name) => !promised.includes(name))).toEqual([])
})

describe("what 0.1.0 stored", () => {
  const stored = "test/promises/stored/0.1.0"
  const restore = (files) => {
    const world = makeWorld(files)
    fs.cpSync(`${stored}/hermes`, world.path("hermes"), { recursive: true })
    return world
  }

  it("goes on in the gateway: the pairing, the conversation, its YOLO and its job", async () => {
    const model = await startObedientModel()
    const world = restore({ "hermes/config.yaml": model.config, "hermes/.env": "TELEGRAM_BOT_TOKEN=token-one\n" })
    // Its time has come by now, and its reply would come between the others.
    expect((await world.hermes("cron", "pause", "tick")).status).toBe(0)
    await world.hermes("cron", "pause", "digest")
    const ann = (await startGateway(world)).person("token-one", "7")
    expect(await ann.ask("/status")).toMatch(/session 20261225_175948_1c807f23b8\..*YOLO mode ON/)
    expect(await ann.ask("/cron")).toMatch(/^8092842ac05b .*tick(?!.*digest)/s)
    await ann.ask("again")
    expect(model.requests[0].body.messages.map(({ role }) => role)).toEqual([
      "system",
      "user",
      "assistant",
      "tool",
      "assistant",
      "user"
    ])
  })

  it("migrates conversations.db from schema 1, and keeps every row", async () => {
    const world = restore()
    const contents = () => {
      const database = new sqlite.Database(world.path("hermes/conversations.db"))
      database.exec("PRAGMA locking_mode = EXCLUSIVE")
      const rows = ["conversations", "chats", "messages"].map((table) => database.all(`SELECT * FROM ${table}`))
      const { user_version } = database.get("PRAGMA user_version")
      database.close()
      return [user_version, rows]
    }
    const [version, rows] = contents()
    const counted = Effect.flatMap(Conversations, ({ spend, spent }) =>
      Effect.zipRight(spend("2027-01-01", ["profile"], 5), spent("2027-01-01", ["profile"]))
    )
    expect([version, rows.every(({ length }) => length > 0)]).toEqual([1, true])
    expect([await world.library().run(counted), contents()]).toEqual([[5], [2, rows]])
  })

  it("opens in the command line: the audit log, the jobs, the keys, the boot state and the guard's hook", async () => {
    const world = restore({ "home/.claude/settings.json": fs.readFileSync(`${stored}/claude-settings.json`) })
    const [audit, jobs, keys, slots] = await Promise.all(
      [["audit"], ["cron", "list"], ["auth", "list"], ["gateway", "boot", world.path("scan")]].map(
        async (args) => (await world.hermes(...args, "--json")).stdout
      )
    )
    expect(audit).toMatch(/echo 'héllo'.*chmod 777 nothing|chmod 777 nothing.*echo 'héllo'/s)
    expect(jobs).toMatch(/say: tick.*Sum up the news|Sum up the news.*say: tick/s)
    expect([keys, JSON.parse(slots)[0].starts]).toEqual([expect.stringContaining("fd1c39"), true])
    await world.hermes("guard", "uninstall", "claude")
    expect(
      world.exists("home/.claude/settings.json") && world.read("home/.claude/settings.json").includes("hermes")
    ).toBe(false)
  })

  it("opens in its readers: a terminal's chat, a waiting code, a refusal, an approved hook and the sandboxes' records", async () => {
    const world = restore()
    const { run } = world.library()
    const then = (platform, step) =>
      Effect.flatMap(Pairings, ({ change }) =>
        change(platform, (files, tools) => step(files, { ...tools, now: 1798221600 }))
      )
    const [chats, paired, isDeclinedAgain] = await run(
      Effect.all([
        Effect.flatMap(Conversations, ({ list }) => list()),
        then("telegram", approveCode("XAKA9QKL")),
        then("discord", declineOnce("9"))
      ]).pipe(Effect.provide(PairingsFiles.layer))
    )
    expect([chats.map(({ title }) => title), paired.user, isDeclinedAgain]).toEqual([["From the terminal"], "8", false])
    expect(isListed({ directory: world.path("hermes") }, { event: "pre_tool_call", command: "check.sh" })).toBe(true)
    const { mends } = Schema.decodeSync(Schema.parseJson(Receipts))(world.read("hermes/runtime/guard-installs.json"))
    expect(mended(undefined, mends["/home/me/.claude/settings.json"])).toBe('{ "hooks": { "PreToolUse": [] } }\n')
    expect(allLedgers({ spec: { ledgers: `${stored}/modal` }, environmentId: "en-main" })).toMatchObject([
      { snapshot: { imageId: "im-sample" } }
    ])
    expect(Schema.decodeSync(Label)(fs.readFileSync(`${stored}/singularity-label.json`, "utf8")).owner).toBe("default")
    const onContainers = ["sandbox", "installation", "digest", "owner", "lifetime", "image", "storage"]
    expect(Object.values(label)).toEqual(expect.arrayContaining(onContainers.map((name) => `hermes.${name}`)))
  })
})
