/** What a sandbox may write where no person has chosen a project. */
import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { describe, expect, it } from "vitest"
import { callTool } from "../../src/programs/agent/tools.js"
import { cronWorld, due, scripted } from "../support/cron.js"
import { resolveFrom } from "../support/resolution.js"
import { dockerVariables } from "../support/servers.js"
import { bubblewrap, docker, makeWorld } from "../support/world.js"

const onBubblewrap = { "hermes/config.yaml": "terminal: {backend: bubblewrap}" }

const jobsWorld = (jobs, files, variables) => {
  const world = makeWorld(
    {
      "hermes/scripts/a.sh": "touch here; touch ~/other/x; true",
      "home/other/keep": "",
      "home/app/keep": "",
      ...files
    },
    variables
  )
  world.write("hermes/cron/jobs.json", JSON.stringify(jobs(world)))
  return world
}

describe.skipIf(bubblewrap === undefined)("on bubblewrap", () => {
  it("a job writes the profile's workspace or its workdir, and not the rest of the home", async () => {
    const world = jobsWorld(
      () => [scripted("plain", "a.sh"), scripted("app", "a.sh", { workdir: "~/app" })],
      onBubblewrap
    )
    expect((await world.json("cron", "tick", "--json")).map(({ status }) => status)).toEqual(["ok", "ok"])
    const written = ["hermes/workspace/here", "home/app/here", "home/here", "home/other/x", "project/here"]
    expect(written.filter(world.exists)).toEqual(written.slice(0, 2))
  })

  it("a link that a command could have made gives a job no other directory", async () => {
    const jobs = ({ path }) =>
      ["home/app/out", "hermes/workspace/out"].map((place, at) => scripted(`j${at}`, "a.sh", { workdir: path(place) }))
    const world = jobsWorld(jobs, { ...onBubblewrap, "hermes/workspace/keep": "" })
    execFileSync("git", ["init", "-q", world.path("home/app")])
    for (const link of ["home/app/out", "hermes/workspace/out"])
      fs.symlinkSync(world.path("home/other"), world.path(link))
    await world.hermes("cron", "tick")
    expect([world.read("hermes/cron/jobs.json"), world.exists("home/other/here")]).toEqual([
      expect.stringContaining("leads out of"),
      false
    ])
  })

  it("another profile's commands and file tools work in its own workspace", async () => {
    const world = makeWorld({ "hermes/profiles/bot/config.yaml": onBubblewrap["hermes/config.yaml"] })
    const { run, sh } = world.library()
    await run(callTool("write_file", { path: "note.txt", content: "a" }), { profile: "bot" })
    expect((await sh("cat note.txt; pwd", { profile: "bot" })).stdout).toBe(
      `a${world.path("hermes/profiles/bot/workspace")}\n`
    )
  })
})

it("a model cannot give a job a directory that its own session could not write", async () => {
  const world = cronWorld([due("owners", { workdir: "/srv/app", enabled: false })], onBubblewrap)
  const manage = async (input) => (await world.run(callTool("cronjob_manage", input))).error
  const create = (place) =>
    manage({ action: "create", schedule: "every 1h", prompt: "Report.", workdir: world.path(place) })
  const refused = expect.stringContaining("could write there, and this session cannot")
  expect([await create("project"), await create("hermes/workspace/a")]).toEqual([undefined, undefined])
  expect([await create("home/other"), await create("project/link")]).toEqual([refused, refused])
  expect(await manage({ action: "resume", job_id: "owners" })).toEqual(refused)
})

it.each([
  [undefined, "/profile/workspace", "."],
  ["/workspace/a", "/profile/workspace", "/workspace/a"],
  ["/profile/workspace/a", "/profile/workspace", "/workspace/a"],
  ["~/app", "/home/u/app", "."]
])("with Docker's project mount, a job in %s gets %s and starts in %s", (workdir, source, cwd) => {
  const { policy } = resolveFrom({ config: "terminal: {backend: docker, docker_mount_cwd_to_workspace: true}" })
  expect(policy.forJob(workdir).right).toMatchObject({ cwd, sandbox: { volumes: [{ source }] } })
})

it.skipIf(docker === undefined)("a container's workspace cannot be a link to the home", async () => {
  const world = makeWorld({ "hermes/sandboxes/docker/default/home/keep": "" }, dockerVariables(docker))
  fs.symlinkSync(world.path("home"), world.path("hermes/sandboxes/docker/default/workspace"))
  expect([await world.hermes("exec", "--", "touch marker"), world.exists("home/marker")]).toMatchObject([
    { status: 125, stderr: expect.stringContaining("Remove the link") },
    false
  ])
})
