import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import { makeQueues } from "../../../src/programs/gateway/Queues.js"

const job = fc.record({ profile: fc.constantFrom("a", "b"), queue: fc.constantFrom(..."uvwxyz"), steps: fc.nat(5) })

it.scoped.prop(
  "work keeps its order in a queue, and its profile's width",
  [fc.array(job, { maxLength: 20 })],
  ([jobs]) =>
    Effect.gen(function* () {
      const queues = yield* makeQueues(({ run }) => run)
      const [running, finished] = [[], []]
      for (const each of jobs) {
        const run = Effect.gen(function* () {
          running.push(each)
          for (let step = 0; step < each.steps; step++) yield* Effect.yieldNow()
          const others = running.filter((other) => other !== each && other.profile === each.profile)
          if (others.length < 2 && others.every(({ queue }) => queue !== each.queue)) finished.push(each)
          running.splice(running.indexOf(each), 1)
        })
        yield* queues.submit({ ...each, width: 2, run })
      }
      yield* queues.allDone
      const inLanes = (list) =>
        list.toSorted((left, right) => (left.profile + left.queue).localeCompare(right.profile + right.queue))
      expect(inLanes(finished)).toEqual(inLanes(jobs))
    })
)

it.scoped("a profile that is full holds up no other, and the process has a bound of its own", () =>
  Effect.gen(function* () {
    const queues = yield* makeQueues(({ run }) => run)
    const gate = yield* Effect.makeLatch()
    const fill = (profile, width, count) =>
      Effect.forEach(Array.from({ length: count }), (_, queue) =>
        queues.hasRoom(profile, String(queue))
          ? Effect.as(queues.submit({ profile, width, queue: String(queue), run: gate.await }), true)
          : Effect.succeed(false)
      )
    expect((yield* fill("a", 3, 1001)).indexOf(false)).toBe(1000)
    expect([yield* fill("b", 3, 1), queues.busyCount()]).toEqual([[true], 4])
    yield* fill("c", 999, 300)
    expect([queues.busyCount(), yield* queues.stop("c", "299"), yield* queues.stop("c", "299")]).toEqual([
      256,
      true,
      false
    ])
    yield* gate.open
    yield* queues.allDone
    expect(queues.busyCount()).toBe(0)
  })
)
