/** Approvals in a running process. The risky commands only `touch` a marker and change its mode. */
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { endSession } from "../../../src/index.js"
import { recordingBackends } from "../../support/backends.js"
import { eventually, makeWorld } from "../../support/world.js"

const risky = "touch marker; chmod 666 marker"

/** Gives its answers in turn. One that is a function is called first. */
const person = (...answers) => {
  const asked = []
  const approver = (request) =>
    Effect.sync(() => {
      const answer = answers[asked.push(request) - 1] ?? "deny"
      return typeof answer === "function" ? answer() : answer
    })
  return { asked, approver }
}

describe("an approval", () => {
  it("`once` covers that one run", async () => {
    const { sh, refusal } = makeWorld().library()
    const { asked, approver } = person("once")
    expect((await sh(risky, { approver })).exitCode).toBe(0)
    expect(await refusal(risky, { approver })).toMatchObject({
      _tag: "CommandRefused",
      by: "human",
      rules: ["permission.world-writable"]
    })
    expect(asked).toHaveLength(2)
  })

  it("`session` covers the rule in that session and profile, until the session ends", async () => {
    const { sh, refusal, run } = makeWorld({ "hermes/profiles/work/config.yaml": "" }).library()
    await sh(risky, person("session"))
    expect((await sh("chmod 777 marker")).exitCode).toBe(0)
    for (const [command, where] of [["chmod u+s marker"], [risky, { session: "other" }], [risky, { profile: "work" }]])
      expect(await refusal(command, where)).toMatchObject({ by: "nobody" })
    await run(endSession("main"))
    expect(await refusal(risky)).toMatchObject({ by: "nobody" })
  })

  it("`always` is taken back by an edit, and holds for the session where it cannot be saved", async () => {
    const world = makeWorld()
    const { sh, refusal, warnings } = world.library()
    await sh(risky, person("always"))
    expect((await sh(risky, { session: "other" })).exitCode).toBe(0)
    world.write("hermes/config.yaml", "command_allowlist: {not: a list}")
    expect(await refusal(risky)).toMatchObject({ by: "nobody" })
    await sh(risky, person("always"))
    expect((await sh(risky)).exitCode).toBe(0)
    expect([world.read("hermes/config.yaml"), warnings.at(-1)]).toEqual([
      "command_allowlist: {not: a list}",
      expect.stringContaining("this session only")
    ])
  })

  it("does not outlive a deny rule that arrives while it waits", async () => {
    const world = makeWorld()
    const answer = () => world.write("hermes/config.yaml", "approvals: {deny: ['touch *']}") ?? "once"
    expect(await world.library().refusal(risky, person(answer))).toMatchObject({ by: "deny" })
    expect(world.exists("project/marker")).toBe(false)
  })

  it("is asked for again when the backend changes while it waits", async () => {
    const world = makeWorld({ "hermes/config.yaml": "terminal: {backend: ssh, ssh_host: a.test, ssh_user: a}" })
    const { asked, approver } = person(() => world.write("hermes/config.yaml", "") ?? "once")
    const { opened, backends } = recordingBackends()
    await world.library({ backends }).refusal(risky, { approver })
    expect([asked.map(({ backend }) => backend), opened]).toEqual([["ssh", "local"], []])
  })

  it.each([
    ["throws", () => Effect.die("broken")],
    ["answers nonsense", () => Effect.succeed("maybe")],
    ["never answers", () => Effect.never]
  ])("is refused when the approver %s", async (_, approver) => {
    const world = makeWorld({ "hermes/config.yaml": "approvals: {timeout: 0.05}" })
    expect(await world.library().refusal(risky, { approver })).toMatchObject({ _tag: "CommandRefused" })
    expect(world.exists("project/marker")).toBe(false)
  })

  it("that waits holds up no other session, and ends with its own", async () => {
    const { sh, refusal, run } = makeWorld().library()
    let waiting = false
    const approver = () =>
      Effect.andThen(
        Effect.sync(() => (waiting = true)),
        Effect.never
      )
    const pending = refusal(risky, { approver })
    await eventually(() => waiting)
    expect((await sh("echo free", { session: "other" })).stdout).toBe("free\n")
    await run(endSession("main"))
    expect(await pending).toMatchObject({ _tag: "SessionEnded" })
  })
})

describe("with nobody to ask", () => {
  const modes = { exec: "single_query_mode", cron: "cron_mode", api: "unattended_mode", webhook: "unattended_mode" }

  it.each(Object.keys(modes))("%s follows its own setting and no other", async (surface) => {
    const others = Object.values(modes).filter((mode) => mode !== modes[surface])
    const config = (names) => JSON.stringify({ approvals: Object.fromEntries(names.map((name) => [name, "approve"])) })
    const world = makeWorld({ "hermes/config.yaml": config(others) })
    const { sh, refusal } = world.library()
    expect(await refusal(risky, { surface })).toMatchObject({ by: modes[surface] })
    world.write("hermes/config.yaml", config([modes[surface]]))
    expect((await sh(risky, { surface })).exitCode).toBe(0)
  })

  it("any other caller is refused", async () => {
    const world = makeWorld({
      "hermes/config.yaml": "approvals: {cron_mode: approve, single_query_mode: approve, unattended_mode: approve}"
    })
    expect(await world.library().refusal(risky)).toMatchObject({ by: "nobody" })
  })
})

describe("a command is judged", () => {
  it("by the directory and exports that earlier commands left", async () => {
    const world = makeWorld({ "hermes/config.yaml": "approvals: {deny: ['touch *']}" })
    const { sh, refusal } = world.library()
    await sh('export TOOL=touch; cd "$HERMES_HOME"')
    expect(await refusal("$TOOL marker")).toMatchObject({ by: "deny" })
    expect(await refusal(": >> .env")).toMatchObject({ rules: ["policy.files"] })
    await sh("export TOOL=echo")
    expect((await sh("$TOOL marker")).stdout).toBe("marker\n")
  })

  it("under YOLO only in the session that has it, and recorded with its user", async () => {
    const world = makeWorld()
    const { sh, refusal } = world.library()
    await sh(risky, { yolo: true, user: "telegram:7" })
    expect(await refusal(risky, { session: "other" })).toMatchObject({ by: "nobody" })
    expect(await world.json("audit", "--json")).toMatchObject([
      { user: "telegram:7", session: "main", surface: "library", decided_by: "yolo", exit_code: 0 },
      { session: "other", decided_by: "nobody", status: "refused" }
    ])
  })
})
