/** From `terminal.singularity_image` to a file or a directory that Apptainer can start. */
import { createHash } from "node:crypto"
import { existsSync, mkdirSync, realpathSync, renameSync, rmSync } from "node:fs"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { SingularitySpec } from "../../../domain/sandbox/singularity/SingularitySpec.js"
import { isRegistryAddress } from "../../../domain/sandbox/singularity/SingularitySpec.js"
import { isInside } from "../../../domain/text/paths.js"
import { Notices } from "../../../services/Notices.js"
import { withLongLock } from "../../os/lock.js"
import { causeOf } from "../../os/systemError.js"
import { convert } from "./convert.js"
import { failed, inStorage } from "./failed.js"
import type { Launcher } from "./launcher.js"
import { usableDirectory } from "./place.js"

const localImage = ({ image, hidden, directory }: SingularitySpec): Effect.Effect<string, BackendFailed> =>
  Effect.gen(function* () {
    const unusable = (cause: string): BackendFailed =>
      failed(
        `cannot use the image ${image} (${cause}). Set terminal.singularity_image to a SIF file, a sandbox directory or an address that starts with docker://.`
      )
    const path = yield* Effect.try({ try: () => realpathSync(image), catch: (error) => unusable(causeOf(error)) })
    const shown = [...hidden, directory].filter(existsSync).find((one) => isInside(realpathSync(one), path))
    return shown === undefined ? path : yield* unusable(`commands could read ${shown} in it`)
  })

const cachedImage = (spec: SingularitySpec, launcher: Launcher): Effect.Effect<string, BackendFailed, Notices> =>
  Effect.gen(function* () {
    const notices = yield* Notices
    const cache = yield* usableDirectory(`${spec.directory}/.apptainer`)
    const name = spec.image.replace(/^docker:\/\//, "").replace(/[/:]/g, "-")
    // Hermes Agent's name for it. Two addresses can share one, so ours end in a hash.
    if (existsSync(`${cache}/${name}.sif`)) return `${cache}/${name}.sif`
    const hash = createHash("sha256").update(spec.image).digest("hex").slice(0, 16)
    const file = `${cache}/${name.replace(/[^\w.-]/g, "-").slice(0, 100)}-${hash}.sif`
    if (existsSync(file)) return file

    const work = `${file}.partial`
    const clear = inStorage(cache, () => rmSync(work, { recursive: true, force: true, maxRetries: 3 }))
    const build = Effect.gen(function* () {
      if (existsSync(file)) return
      yield* clear
      yield* inStorage(cache, () => mkdirSync(work))
      const made = yield* convert(spec, launcher, work, notices)
      yield* inStorage(cache, () => renameSync(made, file))
    }).pipe(Effect.ensuring(Effect.ignore(clear)))
    yield* notices.inform(`Converting the image ${spec.image}. This happens once…`)
    yield* Effect.catchTag(withLongLock(file, build), "WriteFailed", ({ reason }) =>
      failed(`cannot use ${cache} (${reason}). Make it writable, or set terminal.sandbox_dir.`)
    )
    return file
  })

export const findImage = (spec: SingularitySpec, launcher: Launcher): Effect.Effect<string, BackendFailed, Notices> =>
  isRegistryAddress(spec.image) ? cachedImage(spec, launcher) : localImage(spec)
