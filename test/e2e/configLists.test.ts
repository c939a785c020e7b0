import { describe, expect, it } from "vitest"
import { makeWorld } from "../support/world.js"

const original = "approvals:\n  deny:\n    - sudo * # never\n    - git push* # CI pushes\n"

describe("config", () => {
  it("refuses a rule that cannot work, and says how to write it", async () => {
    const world = makeWorld({ "hermes/config.yaml": original })
    const cases = [
      [["set", "approvals.deny", "[“git push*”]"], 'curly quotes. Write it as ["git push*"]'],
      [["set", "approvals.deny", "git push*, npm publish*"], '["git push*","npm publish*"]'],
      [["set", "approvals.deny", "*a, b*"], "takes a list"],
      [["add", "approvals.deny", "git\u00a0push*"], "no-break space"],
      [["set", "approvals.ask", '["git push*"]'], "'approvals.ask' is not a setting"],
      [["set", "disabled_toolsets", "[web]"], "Did you mean 'agent.disabled_toolsets'?"],
      [["set", "TERMINAL_BACKEND", "docker"], "Did you mean 'TERMINAL_ENV'?"],
      [["set", "API_SERVER_PORT", "http"], "API_SERVER_PORT must be a number"],
      [["add", "terminal.timeout", "5"], "is not a list"],
      [["add", "terminal.env_passthrough", "a b"], "variable names"],
      [["remove", "approvals.deny", "ls"], "has no such entry"]
    ]
    expect(await Promise.all(cases.map(([args]) => world.hermes("config", ...args)))).toMatchObject(
      cases.map(([, said]) => ({ status: 1, stdout: "", stderr: expect.stringContaining(said) }))
    )
    expect([world.read("hermes/config.yaml"), world.exists("hermes/.env")]).toEqual([original, false])
  })

  it("adds and removes one entry, and shows those that set replaces", async () => {
    const world = makeWorld({ "hermes/config.yaml": original })
    await world.hermes("config", "add", "approvals.deny", "*: no")
    await world.hermes("config", "remove", "approvals.deny", "sudo *")
    expect(world.read("hermes/config.yaml")).toBe('approvals:\n  deny:\n    - git push* # CI pushes\n    - "*: no"\n')
    const { stdout } = await world.hermes("config", "set", "approvals.deny", '["*: no", "ls"]')
    expect(stdout.match(/No longer.*/g)).toEqual(["No longer in the list: git push*"])
  })

  it("keeps a list that is a variable in the .env", async () => {
    const world = makeWorld({ "hermes/.env": "TELEGRAM_ALLOWED_USERS=1,2\n" })
    await world.hermes("config", "add", "TELEGRAM_ALLOWED_USERS", "3")
    await world.hermes("config", "remove", "TELEGRAM_ALLOWED_USERS", "1")
    expect(await world.json("config", "get", "telegram.allow_from")).toEqual(["2", "3"])
    expect(world.exists("hermes/config.yaml")).toBe(false)
  })

  it("does not claim to remove an administrator's entry, and lets a closed key's line go", async () => {
    const world = makeWorld({
      "managed/config.yaml": "approvals: {mode: manual, deny: [ls]}",
      "hermes/config.yaml": "command_allowlist: [rm]\n"
    })
    expect(
      await Promise.all([
        world.hermes("config", "remove", "approvals.deny", "ls"),
        world.hermes("config", "add", "command_allowlist", "git *"),
        world.hermes("config", "explain", "command_allowlist")
      ])
    ).toMatchObject([
      { status: 1, stderr: expect.stringMatching(/administrator's .*managed\/config\.yaml:1 has that entry/) },
      { status: 1, stderr: expect.stringContaining("closed by your administrator's pin of approvals.mode") },
      { status: 0, stdout: expect.stringContaining("closed by your administrator's pin of approvals.mode") }
    ])
    expect((await world.hermes("config", "unset", "command_allowlist")).status).toBe(0)
  })

  it("shows what the gateway uses, and says when a variable beats the line that it wrote", async () => {
    const world = makeWorld({ "hermes/.env": "TELEGRAM_REQUIRE_MENTION=false\n" })
    expect((await world.hermes("config", "set", "telegram.require_mention", "true")).stderr).toMatch(
      /\.env:1 wins over it, as TELEGRAM_REQUIRE_MENTION/
    )
    expect(await world.json("config", "get", "telegram.require_mention")).toBe(false)
  })
})
