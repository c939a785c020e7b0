/** The only command that runs here is `touch`. */
import { chmodSync, mkdirSync, symlinkSync } from "node:fs"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { isRoot, makeWorld, nobody } from "../support/world.js"

const rule = (id, command, verdict, more = {}) => ({ id, command, verdict, reason: `Because of ${id}.`, ...more })
const inConfig = (rules, more = {}) => JSON.stringify({ approvals: { rules, ...more } })
const inProject = (...rules) => JSON.stringify({ rules })

const everyScope = {
  "managed/config.yaml": inConfig([rule("theirs", "touch theirs", "ask")]),
  "hermes/config.yaml": inConfig([rule("mine", "touch mine", "ask")], { mode: "manual" }),
  "project/.hermes/rules.yaml": inProject(
    rule("ours", "touch ours", "block", { in: "prod", match: ["cd prod; touch ours"] })
  ),
  "project/prod/db/file": ""
}

const hook = async (world, tool_name, tool_input, cwd = world.path("project")) => {
  const input = JSON.stringify({ hook_event_name: "PreToolUse", tool_name, tool_input, cwd })
  const { stdout, stderr } = await world.start(["guard", "claude"], { input }).done
  return stdout + stderr
}

describe("rules of one's own", () => {
  it("add up from every scope, and are listed with their source", async () => {
    const world = makeWorld(everyScope)
    const { findings } = await world.json(
      "approvals",
      "test",
      "--json",
      "--",
      "touch mine; touch theirs; cd prod; touch ours"
    )
    expect(findings.map(({ rule }) => rule)).toEqual(["ours", "mine", "theirs"])
    expect((await world.json("approvals", "rules", "--json")).slice(-4)).toMatchObject([
      { source: "built-in" },
      { id: "theirs", source: "managed", file: world.path("managed/config.yaml") },
      { id: "mine", source: "profile", verdict: "ask" },
      { id: "ours", source: "project", file: world.path("project/.hermes/rules.yaml"), line: 1, in: "prod" }
    ])
  })

  it("of a project hold in its subfolders, through links, and for a command that enters it", async () => {
    const world = makeWorld(everyScope)
    symlinkSync(world.path("project/prod/db"), world.path("home/link"))
    const { refusal, sh } = world.library({ cwd: world.path("home") })
    for (const command of ["cd ../project/prod/db && touch ours", "cd link; touch ours"])
      expect(await refusal(command)).toMatchObject({ by: "own_rule", rules: ["ours"] })
    await sh("cd ../project && touch ours")
    await sh("cd prod")
    expect((await refusal("touch ours")).message).toContain(`rules.yaml:1) says: "Because of ours."`)
    expect(["project/ours", "project/prod/ours", "project/prod/db/ours"].map(world.exists)).toEqual([
      true,
      false,
      false
    ])
    expect((await world.json("audit", "--json")).filter(({ allowed }) => !allowed)[0]).toMatchObject({
      rule: "ours",
      decided_by: "own_rule",
      rule_source: { layer: "project" }
    })
  })

  it("of the session's project hold after it leaves, and as the file is now", async () => {
    const world = makeWorld()
    const { refusal, sh } = world.library()
    await sh("cd ../home")
    world.write("project/.hermes/rules.yaml", inProject(rule("new", "touch", "block")))
    expect(await refusal("touch marker")).toMatchObject({ rules: ["new"] })
  })

  it("of the administrator take a person's answer, which cannot be `always`", async () => {
    const modes = { mode: "off", single_query_mode: "approve" }
    const world = makeWorld({ ...everyScope, "hermes/config.yaml": inConfig([], modes) })
    const { refusal, sh } = world.library()
    expect(await refusal("touch theirs", { surface: "exec" })).toMatchObject({ by: "nobody", rules: ["theirs"] })
    const asked = []
    const approver = ({ choices }) => Effect.sync(() => asked.push(choices) && "session")
    for (const _ of [1, 2]) await sh("touch theirs", { approver })
    expect(asked).toEqual([["once", "session", "deny"]])
    expect(world.exists("project/theirs")).toBe(true)
  })

  it("hold in the guard, which also protects the file", async () => {
    const world = makeWorld({ ...everyScope, "hermes/config.yaml": "security: {protected_instruction_files: false}" })
    const replies = await Promise.all([
      hook(world, "Bash", { command: "touch ours" }, world.path("project/prod")),
      hook(world, "Write", { file_path: world.path("project/.hermes/rules.yaml"), content: "" }),
      hook(world, "Bash", { command: "mv .hermes old" })
    ])
    expect(replies).toEqual([
      expect.stringMatching(/"deny".*Because of ours/),
      expect.stringMatching(/"ask".*approval rules/),
      expect.stringMatching(/"ask".*approval rules/)
    ])
  })

  it.each([
    [
      "rules.yaml",
      "rules:\n  - id: a\n    command: ls\n    verdict: allow\n",
      "rules.yaml:4: in rule 'a', verdict must"
    ],
    ["rules.yaml", "rule: []", "Did you mean 'rules'?"],
    ["rules.yaml/file", "", "not a regular file"],
    ["rules.yml", "rules: []", "Rename it to rules.yaml"]
  ])("in a faulty %s stop every command of the project", async (name, text, message) => {
    const world = makeWorld({ [`project/.hermes/${name}`]: text })
    const error = await world.library().refusal("touch marker")
    expect([error._tag, error.message]).toEqual(["PolicyUnavailable", expect.stringContaining(message)])
    expect(world.exists("project/marker")).toBe(false)
  })

  it.runIf(isRoot)("in a folder that cannot be entered stop them too", async () => {
    const world = makeWorld()
    mkdirSync(world.path("project/.hermes"))
    chmodSync(world.path("project/.hermes"), 0o700)
    const { status, stderr } = await world.start(["approvals", "test", "ls"], { uid: nobody }).done
    expect([status, stderr]).toEqual([125, expect.stringContaining("permission denied")])
  })

  it("of a mounted project match by the directory on the host", async () => {
    const world = makeWorld({ "project/prod/file": "" })
    const terminal = { backend: "docker", docker_mount_cwd_to_workspace: true }
    const rules = [rule("host", "ship", "block", { in: world.path("project/prod") })]
    world.write("hermes/config.yaml", JSON.stringify({ terminal, approvals: { rules } }))
    const input = ["cd prod; ship", "ship"].map((command) => JSON.stringify({ command })).join("\n")
    const { stdout } = await world.start(["approvals", "test", "--batch"], { input }).done
    expect(stdout.match(/(?<="verdict":")\w+/g)).toEqual(["block", "allow"])
  })

  it("are replaced by `config set`, which shows those that go", async () => {
    const [old, kept] = [rule("old", "a", "ask"), rule("kept", "b", "ask")]
    const world = makeWorld({ "hermes/config.yaml": inConfig([old, kept]) })
    const { stdout } = await world.hermes("config", "set", "approvals.rules", JSON.stringify([kept]))
    expect(stdout.split("\n").slice(1, 3)).toEqual([
      `  No longer in the list: ${JSON.stringify(old)}`,
      expect.stringContaining("config edit")
    ])
  })

  it("have their examples run by doctor", async () => {
    const wrong = rule("wrong", "ship", "ask", { match: ["ship", "boat"], no_match: ["sudo ship"] })
    const world = makeWorld({ ...everyScope, "hermes/config.yaml": inConfig([wrong]) })
    const { ok, checks } = await world.json("doctor", "--json")
    expect([ok, checks.filter(({ status }) => status === "broken").map(({ message }) => message)]).toEqual([
      false,
      [
        expect.stringContaining("'wrong' does not match `boat`"),
        expect.stringContaining("no_match example `sudo ship`")
      ]
    ])
  })
})
