/** One installation's containers at one engine. */
import type Docker from "dockerode"
import * as Effect from "effect/Effect"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DockerSpec } from "../../../domain/sandbox/docker/DockerSpec.js"
import type { SandboxRecord } from "../../../domain/sandbox/SandboxRecord.js"
import type { Inventory } from "../../../services/sandbox/Backends.js"
import { emptyWorkspace } from "./emptyWorkspace.js"
import type { Engine } from "./engine.js"
import { orFail, unless } from "./engine.js"
import { label, nameFrom } from "./labels.js"

/** A container made from a `docker commit` of ours has our labels too, but not the name that goes with them. */
export const listContainers = (
  engine: Engine,
  installation: string,
  name?: string
): Effect.Effect<Array<Docker.ContainerInfo>, BackendFailed> =>
  engine
    .call((docker, abortSignal) => {
      const filters = { label: [`${label.installation}=${installation}`], ...(name && { name: [name] }) }
      return docker.listContainers({ all: true, filters, abortSignal })
    })
    .pipe(
      Effect.map((found) => found.filter(({ Names, Labels }) => Names.includes(`/${name ?? nameFrom(Labels)}`))),
      orFail("list the containers")
    )

export const recordOf = ({ Labels, State, Created }: Docker.ContainerInfo): SandboxRecord => ({
  backend: "docker",
  id: nameFrom(Labels),
  digest: Labels[label.digest] ?? "",
  owner: Labels[label.owner] ?? "",
  state: ["running", "paused", "restarting"].includes(State) ? "running" : "stopped",
  persistent: Labels[label.lifetime] === "persistent",
  image: Labels[label.image],
  createdAt: Created * 1000
})

export const inventory = (engine: Engine, spec: DockerSpec, installation: string): Inventory => {
  const change =
    (verb: string, done: number, request: (container: Docker.Container) => Promise<unknown>) =>
    ({ id }: SandboxRecord): Effect.Effect<void, BackendFailed> =>
      Effect.gen(function* () {
        for (const { Id } of yield* listContainers(engine, installation, id))
          yield* engine
            .call((docker) => request(docker.getContainer(Id)))
            .pipe(unless(404), unless(done), orFail(`${verb} the container ${id}`))
      })
  /** With 409 another process is removing it. */
  const remove = (container: Docker.Container): Promise<unknown> =>
    container
      .remove({ force: true, v: true })
      .catch((error: { readonly statusCode?: number }) =>
        error.statusCode === 409 ? container.wait({ condition: "removed" }) : Promise.reject(error)
      )
  return {
    list: Effect.map(listContainers(engine, installation), (found) => found.map(recordOf)),
    stop: change("stop", 304, (container) => container.stop({ t: 2 })),
    remove: change("remove", 404, remove),
    emptyWorkspace: (path) => emptyWorkspace(engine, spec, path)
  }
}
