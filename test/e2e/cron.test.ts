import { rmSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { scripted } from "../support/cron.js"
import { sized } from "../support/size.js"
import { eventually, makeWorld } from "../support/world.js"

/** Each job adds its id to one file. */
const worldOfJobs = (count, ending = "") => {
  const ids = Array.from({ length: count }, (_, at) => `j${at}`)
  const world = makeWorld({
    "hermes/cron/jobs.json": JSON.stringify(ids.map((id) => scripted(id, `${id}.sh`))),
    ...Object.fromEntries(ids.map((id) => [`hermes/scripts/${id}.sh`, `echo ${id} >> ~/fired\n${ending}`])),
    "hermes/config.yaml": "terminal: {auto_source_bashrc: false}",
    "home/fired": ""
  })
  const fired = () => world.read("home/fired").split("\n").filter(Boolean)
  return { ...world, ids, fired, stored: () => JSON.parse(world.read("hermes/cron/jobs.json")).jobs }
}

it("two processes that tick together share the jobs, and fire each once", async () => {
  // One process runs four at once, so no job ends before both are at work.
  const world = worldOfJobs(24, "until [ $(wc -l < ~/fired) -gt 4 ]; do sleep 0.05; done")
  const results = await Promise.all([world.json("cron", "tick", "--json"), world.json("cron", "tick", "--json")])
  expect(results.map((each) => each.length > 0)).toEqual([true, true])
  expect(results.flat().map(({ status }) => status)).toEqual(world.ids.map(() => "ok"))
  expect(world.fired().sort()).toEqual(world.ids.toSorted())
})

it("SIGKILL at random moments loses no job and doubles no firing", async () => {
  const world = worldOfJobs(sized(24, 60), "while [ -e ~/hold ]; do sleep 0.05; done")
  world.write("home/hold", "")
  for (const [round, delay] of fc.sample(fc.nat(60), sized(3, 6)).entries()) {
    const before = world.read("hermes/cron/jobs.json")
    const { child, done } = world.start(["cron", "tick"])
    // The first kill certainly meets a running job.
    if (round === 0) await eventually(() => world.fired().length > 0)
    else
      await Promise.race([
        done,
        eventually(() => child.exitCode !== null || world.read("hermes/cron/jobs.json") !== before)
      ])
    await sleep(delay)
    child.kill("SIGKILL")
    await done
    expect(world.stored().map(({ id }) => id)).toEqual(world.ids)
    if (round > 0) continue
    expect((await world.hermes("cron", "list")).stdout).toMatch(/interrupted\n {2}Error: The run was cut short/)
    rmSync(world.path("home/hold"))
  }
  await world.hermes("cron", "tick")
  const fired = world.fired()
  expect(new Set(fired).size).toBe(fired.length)
  for (const { id, last_status, repeat, fire_claim } of world.stored()) {
    expect([repeat.completed, fire_claim]).toEqual([1, null])
    expect(last_status).toMatch(fired.includes(id) ? /^(ok|interrupted)$/ : /^interrupted$/)
  }
})

it("the command line makes, changes, runs and removes a job, and says who would fire it", async () => {
  const skill = (name) => ({ [`hermes/skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: d\n---\nText` })
  const world = makeWorld({ "hermes/scripts/where.sh": "pwd", ...skill("a"), ...skill("b") })
  const flags = ["--script", "where.sh", "--no-agent", "--name", "w", "--workdir", "/", "--skill", "a", "--skill", "b"]
  const made = await world.hermes("cron", "add", "every 2h", ...flags, "--json")
  expect(JSON.parse(made.stdout)).toMatchObject({ schedule: "every 120m", skills: ["a", "b"], workdir: "/" })
  expect(made.stderr).toMatch(/No gateway is running/)
  const edited = await world.json("cron", "edit", "w", "--workdir", "", "--remove-skill", "a", "--json")
  expect(edited).toMatchObject({ skills: ["b"], workdir: null, no_agent: true })
  expect(await world.hermes("cron", "run", "w")).toMatchObject({ status: 0, stdout: `${world.path("home")}\n` })
  expect(await world.json("cron", "show", "w", "--json")).toMatchObject({
    name: "w",
    last_output: expect.stringContaining(world.path("home"))
  })
  world.write("hermes/profiles/work/.env", "")
  world.write("hermes/profiles/work/cron/jobs.json", JSON.stringify([scripted("other", "other.sh")]))
  expect(await world.json("cron", "list", "--all-profiles", "--json")).toMatchObject([
    { profile: "default", name: "w" },
    { profile: "work", job_id: "other" }
  ])
  world.write("hermes/gateway.pid", String(process.pid))
  expect(await world.json("cron", "status", "--json")).toMatchObject({
    gateway_pids: [process.pid],
    jobs: { scheduled: 1 }
  })
  const nested = await world.start(["cron", "create", "1h", "More"], { env: { HERMES_CRON_SESSION: "1" } }).done
  expect(nested).toMatchObject({ status: 1, stderr: expect.stringMatching(/cannot make/) })
  expect((await world.hermes("cron", "rm", "w")).status).toBe(0)
  expect(await world.json("cron", "--json")).toEqual([])
})
