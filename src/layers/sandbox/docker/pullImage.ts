import { createInterface } from "node:readline"
import type { Readable } from "node:stream"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DockerSpec } from "../../../domain/sandbox/docker/DockerSpec.js"
import type { Notices } from "../../../services/Notices.js"
import { causeOf } from "../../os/systemError.js"
import type { Engine } from "./engine.js"
import { failed } from "./engine.js"
import type { RegistryLogin } from "./registryLogin.js"
import { registryOf, withoutLogin } from "./registryLogin.js"

/** One line of the engine's answer to a pull. */
interface PullEvent {
  readonly id?: string
  readonly status?: string
  /** The API has deprecated `error` for `errorDetail`. */
  readonly error?: string
  readonly errorDetail?: { readonly message?: string }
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
  { image, tuning: { platform } }: DockerSpec,
  login: RegistryLogin | undefined,
  notices: Notices["Type"]
): Effect.Effect<void, BackendFailed> => {
  const cannot = (reason: string): BackendFailed =>
    failed(
      `cannot pull the image ${image} (${withoutLogin(reason, login)}). Check terminal.docker_image. If the image is private, run \`docker login ${registryOf(image)}\`.`
    )
  const options = {
    ...(platform === undefined ? {} : { platform }),
    ...(login === undefined ? {} : { authconfig: Redacted.value(login) })
  }
  return Effect.gen(function* () {
    yield* notices.inform(`Pulling the image ${image}…`)
    const stream = (yield* engine.call((docker) => docker.pull(withTag(image), options))) as Readable
    // Closing the stream is what makes the engine stop pulling.
    yield* Effect.addFinalizer(() => Effect.sync(() => stream.destroy()))
    const lines = createInterface({ input: stream })[Symbol.asyncIterator]()
    const layers = new Map<string, LayerProgress>()
    const next = Effect.tryPromise({
      try: () => lines.next().then(({ done, value }) => (done ? undefined : (JSON.parse(value || "{}") as PullEvent))),
      catch: (error) => cannot(causeOf(error))
    })
    for (let event = yield* next; event !== undefined; event = yield* next) {
      const fault = event.errorDetail?.message ?? event.error
      if (fault !== undefined) return yield* cannot(fault)
      yield* notices.progress(`${image}: ${advance(layers, event)}`)
    }
  }).pipe(
    Effect.catchTag("EngineRefused", ({ reason }) => cannot(reason)),
    Effect.scoped,
    Effect.ensuring(notices.progress(""))
  )
}
