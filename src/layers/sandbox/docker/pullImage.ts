import { createInterface } from "node:readline"
import type { Readable } from "node:stream"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Notices } from "../../../services/Notices.js"
import { causeOf } from "../../systemError.js"
import type { Engine } from "./engine.js"
import { failed } from "./engine.js"

/** One line of the engine's answer to a pull. */
interface PullEvent {
  readonly id?: string
  readonly status?: string
  readonly error?: string
  readonly progressDetail?: { readonly current?: number; readonly total?: number }
}

interface LayerProgress {
  readonly bytes: number
  readonly done: boolean
}

const advance = (layers: Map<string, LayerProgress>, { id, status = "", progressDetail }: PullEvent): string => {
  if (id !== undefined && !status.startsWith("Pulling from")) {
    const before = layers.get(id)?.bytes ?? 0
    const bytes = status === "Downloading" ? (progressDetail?.current ?? before) : before
    layers.set(id, { bytes, done: status === "Pull complete" || status === "Already exists" })
  }
  const all = [...layers.values()]
  const megabytes = all.reduce((sum, { bytes }) => sum + bytes, 0) / 1e6
  return `${all.filter(({ done }) => done).length}/${all.length} layers, ${megabytes.toFixed(1)} MB`
}

/** Without a tag the engine would pull every tag of the repository. */
const withTag = (image: string): string => (/[:@][^/]*$/.test(image) ? image : `${image}:latest`)

export const pullImage = (
  engine: Engine,
  image: string,
  notices: Notices["Type"]
): Effect.Effect<void, BackendFailed> => {
  const cannot = (reason: string): BackendFailed =>
    failed(
      `cannot pull the image ${image} (${reason}). Check terminal.docker_image, or get the image with \`docker pull\`.`
    )
  return Effect.gen(function* () {
    yield* notices.inform(`Pulling the image ${image}…`)
    const stream = (yield* engine.call((docker) => docker.pull(withTag(image)))) as Readable
    // Closing the stream is what makes the engine stop pulling.
    yield* Effect.addFinalizer(() => Effect.sync(() => stream.destroy()))
    const lines = createInterface({ input: stream })[Symbol.asyncIterator]()
    const layers = new Map<string, LayerProgress>()
    const next = Effect.tryPromise({
      try: () => lines.next().then(({ done, value }) => (done ? undefined : (JSON.parse(value || "{}") as PullEvent))),
      catch: (error) => cannot(causeOf(error))
    })
    for (let event = yield* next; event !== undefined; event = yield* next) {
      if (event.error !== undefined) return yield* cannot(event.error)
      yield* notices.progress(`${image}: ${advance(layers, event)}`)
    }
  }).pipe(
    Effect.catchTag("EngineRefused", ({ reason }) => cannot(reason)),
    Effect.scoped,
    Effect.ensuring(notices.progress(""))
  )
}
