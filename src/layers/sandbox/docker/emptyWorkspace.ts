import type * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DockerSpec } from "../../../domain/sandbox/docker/DockerSpec.js"
import type { Engine } from "./engine.js"
import { orFail } from "./engine.js"

/**
 * What root wrote in a container, only root can delete. This container sees that one directory of the host and no
 * other, so no link in it leads anywhere. It pulls no image, and the engine removes it when it ends.
 */
export const emptyWorkspace = (engine: Engine, spec: DockerSpec, path: string): Effect.Effect<void, BackendFailed> =>
  engine
    .call(async (docker) => {
      const container = await docker.createContainer({
        Image: spec.image,
        Entrypoint: ["/bin/sh", "-c"],
        Cmd: ["rm -rf /emptied/home /emptied/workspace"],
        User: spec.user ?? "0",
        Healthcheck: { Test: ["NONE"] },
        HostConfig: {
          AutoRemove: true,
          NetworkMode: "none",
          ReadonlyRootfs: true,
          CapDrop: ["ALL"],
          CapAdd: ["DAC_OVERRIDE", "FOWNER"],
          SecurityOpt: spec.snapCompat ? [] : ["no-new-privileges"],
          Mounts: [{ Type: "bind", Source: path, Target: "/emptied" }]
        }
      })
      await container.start()
      // It may be gone already. The caller sees for itself what is left.
      await container.wait({ condition: "removed" }).catch(() => {})
    })
    .pipe(orFail(`empty ${path}`))
