import { symlinkSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { eventually, makeWorld } from "../support/world.js"

const twoProfiles = {
  "hermes/config.yaml": "terminal: {timeout: 1}",
  "hermes/.env": "WHO=default\nONLY_DEFAULT=1",
  "hermes/profiles/work/config.yaml": "terminal: {timeout: 20}",
  "hermes/profiles/work/.env": "WHO=work"
}

describe("profiles", () => {
  it("-p works before and after the command, and the profile sees nothing of the default one", async () => {
    const world = makeWorld(twoProfiles, { FROM_SHELL: "shell" })
    const command = ["--", "echo $WHO $ONLY_DEFAULT $FROM_SHELL $HERMES_HOME"]
    for (const args of [
      ["-p", "work", "exec"],
      ["exec", "-p", "Work"],
      ["exec", "--profile=work"]
    ]) {
      expect((await world.hermes(...args, ...command)).stdout).toBe(
        `work shell ${world.path("hermes/profiles/work")}\n`
      )
    }
    expect((await world.hermes("config", "get", "terminal.timeout", "-p", "work")).stdout).toBe("20\n")
  })

  it("HERMES_HOME may be a profile's directory, and no .env moves it or the managed directory", async () => {
    const world = makeWorld({
      ...twoProfiles,
      "managed/config.yaml": "terminal: {ssh_port: 1}",
      "project/.env": "HERMES_HOME=/nowhere\nHERMES_MANAGED_DIR=/nowhere"
    })
    world.write("hermes/profiles/work/.env", "HERMES_HOME=/nowhere\nHERMES_MANAGED_DIR=/nowhere")
    const get = async (...args) =>
      JSON.parse(
        (
          await world.start([...args, "config", "get", "terminal"], {
            env: { HERMES_HOME: world.path("hermes/profiles/work/") }
          }).done
        ).stdout
      )
    expect([await get(), await get("-p", "default")]).toMatchObject([
      { timeout: 20, ssh_port: 1 },
      { timeout: 1, ssh_port: 1 }
    ])
  })

  it("are created, used, listed, shown and deleted", async () => {
    const world = makeWorld({
      ...twoProfiles,
      "hermes/profiles/broken/config.yaml": "[",
      "hermes/profiles/notes.txt": ""
    })
    await world.hermes("-p", "work", "profile", "create", "Copy", "--clone")
    await world.hermes("profile", "create", "config")
    await world.hermes("profile", "use", "copy")
    expect([world.read("hermes/active_profile"), (await world.hermes("exec", "--", "echo $WHO")).stdout]).toEqual([
      "copy\n",
      "work\n"
    ])
    expect(
      (await world.json("profile", "list", "--json")).map(({ name, active, backend }) => `${name} ${active} ${backend}`)
    ).toEqual(["default false local", "broken false null", "config false local", "copy true local", "work false local"])
    expect((await world.hermes("profile", "show", "broken")).stdout).toMatch(
      /terminal policy unavailable: \S+config\.yaml:1/
    )
    expect(await world.hermes("profile", "delete", "copy")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--yes")
    })
    expect((await world.hermes("profile", "delete", "copy", "--yes")).status).toBe(0)
    expect([world.exists("hermes/profiles/copy"), (await world.json("profile", "show", "--json")).name]).toEqual([
      false,
      "default"
    ])
  })

  it.each([
    ["work", false],
    ["no", true]
  ])("on a terminal, delete asks for the name (answer: %s)", async (answer, kept) => {
    const world = makeWorld(twoProfiles)
    const prefix = ["python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]
    const { child, done, printed } = world.start(["profile", "delete", "work"], { prefix, input: "open" })
    await eventually(() => printed().includes("Type 'work'"))
    child.stdin.write(`${answer}\r`)
    await done
    expect(world.exists("hermes/profiles/work")).toBe(kept)
  })

  it("deleting a linked profile removes the link alone", async () => {
    const world = makeWorld({ ...twoProfiles, "home/kept/.env": "" })
    symlinkSync(world.path("home/kept"), world.path("hermes/profiles/linked"))
    await world.hermes("profile", "delete", "-y", "linked")
    expect([world.exists("hermes/profiles/linked"), world.exists("home/kept/.env")]).toEqual([false, true])
  })

  it.each([
    [["profile", "create", "work"], 1, /already exists/],
    [["profile", "create", "../out"], 1, /cannot name a profile/],
    [["profile", "delete", "default", "-y"], 1, /cannot be deleted/],
    [["profile", "use", "wrok"], 1, /Did you mean 'work'/],
    [["-p", "nope", "config", "set", "a", "1"], 1, /does not exist/],
    [["-p", "nope", "exec", "--", "touch marker"], 125, /terminal policy unavailable: Profile 'nope' does not exist/],
    [["-p", "../..", "exec", "--", "touch marker"], 125, /cannot name a profile/]
  ])("%j fails and changes nothing", async (args, status, message) => {
    const world = makeWorld(twoProfiles)
    expect(await world.hermes(...args)).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(message) })
    expect(
      ["project/marker", "hermes/out", "hermes/profiles/nope", "hermes/active_profile"].filter(world.exists)
    ).toEqual([])
  })
})
