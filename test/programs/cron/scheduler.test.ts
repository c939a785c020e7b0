import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import * as TestClock from "effect/TestClock"
import * as TestContext from "effect/TestContext"
import { expect, it } from "vitest"
import { withProfile, withSession } from "../../../src/index.js"
import { callTool } from "../../../src/programs/agent/tools.js"
import { runScheduler } from "../../../src/programs/scheduler/runScheduler.js"
import { Notices } from "../../../src/services/Notices.js"
import { Profiles } from "../../../src/services/profile/Profiles.js"
import { inMemory } from "../../../src/testing.js"
import { cronWorld, recordingOutbox, scripted } from "../../support/cron.js"
import { eventually, sleeper } from "../../support/world.js"

const chat = { deliver: "slack:C1" }

const schedule = (world, names) => {
  const [stop, logged, entered] = [Effect.runSync(Deferred.make()), [], []]
  const inform = (text) => Effect.sync(() => logged.push(text))
  const counting = (profiles) => ({ ...profiles, enter: (name) => entered.push(name) && profiles.enter(name) })
  const fiber = runScheduler(Effect.succeed(names), Deferred.await(stop)).pipe(
    world.provide,
    Effect.updateService(Notices, (notices) => ({ ...notices, inform })),
    Effect.updateService(Profiles, counting),
    world.runtime.runFork
  )
  return { fiber, logged, entered, stop: () => Effect.runSync(Deferred.succeed(stop, undefined)) }
}

it("fires each profile's jobs with its own settings, notices a mended file, and leaves idle profiles alone", async () => {
  const profile = (name, jobs) => ({
    [`hermes/profiles/${name}/cron/jobs.json`]: jobs,
    [`hermes/profiles/${name}/scripts/a.sh`]: 'echo "$WHO"',
    [`hermes/profiles/${name}/.env`]: `WHO=${name}`,
    [`hermes/profiles/${name}/config.yaml`]: "terminal: {env_passthrough: [WHO]}\ncron: {wrap_response: false}"
  })
  const jobs = JSON.stringify([scripted("a", "a.sh", chat)])
  const world = cronWorld(undefined, { ...profile("work", jobs), ...profile("home", "{") })
  const { fiber, logged, entered, stop } = schedule(world, ["absent", "default", "home", "work"])
  await eventually(() => world.sent.length === 1 && logged.length === 1)
  expect(logged[0]).toMatch(/profile 'home'.*not JSON/)
  world.write("hermes/profiles/home/cron/jobs.json", jobs)
  await eventually(() => world.sent.length === 2)
  stop()
  await Effect.runPromise(Fiber.join(fiber))
  expect(world.sent).toEqual([
    ["work", "slack:C1", "work"],
    ["home", "slack:C1", "home"]
  ])
  expect(entered.filter((name) => name === "default")).toHaveLength(1)
})

it("keeps to the profile's bound, and after a stop ends what runs and starts nothing", async () => {
  const world = cronWorld(
    ["a", "b", "c"].map((id) => scripted(id, "a.sh", chat)),
    {
      "hermes/scripts/a.sh": "printf x >> ~/started; until [ -e ~/go ]; do sleep 0.05; done; echo done",
      "hermes/config.yaml": "cron: {max_parallel_jobs: 2}"
    }
  )
  const { fiber, stop } = schedule(world, ["default"])
  await eventually(() => world.exists("home/started") && world.read("home/started") === "xx")
  stop()
  world.write("home/go", "")
  await Effect.runPromise(Fiber.join(fiber))
  expect(world.stored().map(({ last_status }) => last_status)).toEqual(["ok", "ok", undefined])
  expect(world.sent).toHaveLength(2)
})

it("an interrupted firing ends its processes, is reported once by the next scheduler, and is not run again", async () => {
  const sleep = sleeper()
  const world = cronWorld([scripted("a", "a.sh", chat)], { "hermes/scripts/a.sh": sleep.command })
  const { fiber } = schedule(world, ["default"])
  await eventually(() => sleep.count() === 1)
  await Effect.runPromise(Fiber.interrupt(fiber))
  await eventually(() => sleep.count() === 0)
  expect(world.job("a")).toMatchObject({ last_status: "interrupted", fire_claim: null })
  expect([await world.tick(), await world.tick()]).toMatchObject([[{ status: "interrupted" }], []])
  expect([world.sent.map((each) => each.at(-1)), sleep.count()]).toEqual([[expect.stringContaining("cut short")], 0])
  expect(world.job("a")).toMatchObject({ fire_claim: null, failure_streak: 1 })
})

it("fires at its time and not before, in memory", async () => {
  const outbox = recordingOutbox()
  const call = (input) => callTool("cronjob_manage", input).pipe(withSession(), withProfile())
  const morning = Effect.gen(function* () {
    yield* TestClock.setTime(Date.parse("2026-02-03T08:58:00Z"))
    yield* call({ action: "create", schedule: "0 9 * * *", prompt: "Hi", ...chat })
    yield* Effect.fork(runScheduler(Effect.succeed(["default"]), Effect.never))
    yield* TestClock.adjust("119 seconds")
    const early = outbox.sent.length
    while (outbox.sent.length === 0) yield* TestClock.adjust("2 seconds")
    return [early, outbox.sent.length, (yield* call({ action: "list" })).jobs[0]]
  })
  const { layer } = inMemory({ profiles: { default: { config: "timezone: UTC" } } })
  const result = morning.pipe(
    outbox.provide,
    Logger.withMinimumLogLevel(LogLevel.None),
    Effect.provide(layer),
    Effect.provide(TestContext.TestContext)
  )
  expect(await Effect.runPromise(result)).toMatchObject([
    0,
    1,
    { last_run_at: expect.stringMatching(/^2026-02-03T09:/), next_run_at: "2026-02-04T09:00:00+00:00" }
  ])
})
