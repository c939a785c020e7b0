import * as Effect from "effect/Effect"
import { addressOf } from "../../src/domain/gateway/bots.js"
import { PlatformFailed } from "../../src/domain/gateway/Platform.js"
import { withProfile } from "../../src/index.js"
import * as PairingsFiles from "../../src/layers/gateway/PairingsFiles.js"
import { tick } from "../../src/programs/scheduler/tick.js"
import { ProfileConfig } from "../../src/services/config/ProfileConfig.js"
import { Outbox } from "../../src/services/gateway/Outbox.js"
import { makeWorld } from "./world.js"

/** A daily job that is overdue. */
export const due = (id, fields = {}) => ({
  id,
  prompt: "Report.",
  schedule: { kind: "interval", minutes: 1440 },
  next_run_at: "2020-01-01T00:00:00+00:00",
  ...fields
})

export const scripted = (id, script, fields) => due(id, { script, no_agent: true, ...fields })

/** Records each text as `[profile, platform:chat[:thread], text]`. The chat `down` cannot be reached. */
export const recordingOutbox = () => {
  const sent = []
  const lineTo = (target) =>
    Effect.gen(function* () {
      const { profile, resolution } = yield* ProfileConfig
      const address = addressOf(yield* resolution, target)
      if (address.chat === "down") return yield* new PlatformFailed({ platform: target.platform, reason: "no route." })
      const where = [target.platform, address.chat, address.thread ?? []].flat().join(":")
      return { address, connection: { send: (_, text) => Effect.sync(() => sent.push([profile.name, where, text])) } }
    })
  return { sent, provide: Effect.provideService(Outbox, { lineTo }) }
}

export const cronWorld = (jobs, files = {}) => {
  const world = makeWorld({ ...(jobs && { "hermes/cron/jobs.json": JSON.stringify({ jobs }) }), ...files })
  const [library, outbox] = [world.library(), recordingOutbox()]
  const stored = () => JSON.parse(world.read("hermes/cron/jobs.json")).jobs
  return {
    ...world,
    ...library,
    ...outbox,
    stored,
    job: (id) => stored().find((job) => job?.id === id),
    tick: (profile) =>
      library.runtime.runPromise(tick.pipe(withProfile(profile), outbox.provide, Effect.provide(PairingsFiles.layer)))
  }
}
