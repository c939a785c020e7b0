/** What it takes to run in an image that was not made for us. */

import { once } from "node:events"
import { chmodSync, statSync } from "node:fs"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DockerSpec } from "../../../domain/sandbox/docker/DockerSpec.js"
import { storageVolumes } from "../../../domain/sandbox/docker/DockerSpec.js"
import { causeOf } from "../../os/systemError.js"
import { awaitAdmission } from "../keepAlive.js"
import { keptCapabilities, sharedMemoryMounts } from "./containerOptions.js"
import type { Engine } from "./engine.js"
import { failed, orFail } from "./engine.js"

const isRoot = (user: string): boolean => /^(root|0)?(:|$)/.test(user)

/** A container with no /bin/sh would start and exit at once, and tell nobody why. */
export const requireShell = (engine: Engine, container: string, image: string): Effect.Effect<void, BackendFailed> =>
  engine
    .call((docker) => docker.getContainer(container).infoArchive({ path: "/bin/sh" }))
    .pipe(
      Effect.tap((answer: NodeJS.ReadableStream) => Effect.sync(() => answer.resume())),
      Effect.asVoid,
      Effect.catchTag("EngineRefused", ({ status }) =>
        status === 404
          ? failed(`the image ${image} has no /bin/sh. Set terminal.docker_image to an image with sh and bash.`)
          : Effect.void
      )
    )

/**
 * The workspace belongs to the host's user, so it is opened to any other user that the container runs as. A change of
 * owner would lock the host's user out. The private directory above it keeps the host's other users away.
 */
export const openWorkspaceTo = (user: string, spec: DockerSpec): Effect.Effect<void, BackendFailed> =>
  Effect.try({
    try: () => {
      if (spec.storage === undefined || (isRoot(user) && keptCapabilities(spec).includes("DAC_OVERRIDE"))) return
      for (const { source } of storageVolumes(spec)) {
        const { uid, mode } = statSync(source)
        if (spec.user?.split(":")[0] === String(uid) || (mode & 0o777) === 0o777) continue
        chmodSync(spec.storage, 0o700)
        chmodSync(source, 0o777)
      }
    },
    catch: (error) =>
      failed(
        `cannot open the workspace in ${spec.storage} to the container's user (${causeOf(error)}). Make yourself its owner.`
      )
  })

/** runc may give a mount in memory the mode of the image's directory below it, whatever mode was asked for. */
export const openMemoryMountsTo = (
  user: string,
  spec: DockerSpec,
  engine: Engine,
  container: string
): Effect.Effect<void, BackendFailed> =>
  isRoot(user)
    ? Effect.void
    : engine
        .call(async (docker) => {
          const Cmd = ["/bin/chmod", "1777", ...sharedMemoryMounts(spec)]
          const handle = await docker.getContainer(container).exec({ Cmd, User: "0", AttachStdout: true })
          await once((await handle.start({})).resume(), "close")
        })
        .pipe(orFail("open /tmp to the container's user"))

/** The command line that starts `argv` with a home that it can write to, or says what the image lacks. */
export const inImage = (container: string, argv: ReadonlyArray<string>): Array<string> => {
  const noBash = `the image has no bash: set terminal.docker_image to one that has, or add bash to it and run docker rm -f ${container}`
  const script = `${awaitAdmission}; command -v bash >/dev/null || { echo '${noBash}' >&2; exit 127; }; [ -w "$HOME" ] || export HOME=/root; exec "$@"`
  return ["/bin/sh", "-c", script, "sh", ...argv]
}
