/** A container whose /workspace is a project of the host's. */
import { createHash } from "node:crypto"
import { writeFileSync } from "node:fs"
import type Docker from "dockerode"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { mountPoint } from "../../../domain/config/Volume.js"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DockerSpec } from "../../../domain/sandbox/docker/DockerSpec.js"
import type { ProjectMount, ProjectSpec } from "../../../domain/sandbox/project/ProjectSpec.js"
import { isInside } from "../../../domain/text/paths.js"
import type { Notices } from "../../../services/Notices.js"
import type { Claim } from "../../../services/sandbox/Backends.js"
import { readPlainText } from "../project/files.js"
import { locate } from "../project/locate.js"
import { cleanAbandoned, inProject, openProject, planFor } from "../project/openProject.js"
import type { ProjectSync } from "../project/ProjectSync.js"
import type { Started } from "../project/renewing.js"
import type { ContainerPlan } from "./container.js"
import { nameContainer } from "./container.js"
import type { EngineAddress } from "./engine.js"
import { orFail, unless } from "./engine.js"

/** Unlike a bind's, these fields may hold a colon. */
const engineMount = (mount: ProjectMount, Target: string): Docker.MountSettings => {
  switch (mount.kind) {
    case "writable":
    case "readable":
      return { Type: "bind", Source: mount.source, Target, ReadOnly: mount.kind === "readable" }
    case "anchor":
      return { Type: "bind", Source: mount.path, Target }
    case "masked":
      return { Type: "bind", Source: "/dev/null", Target, ReadOnly: true }
    case "sealed":
      return { Type: "tmpfs", Source: "", Target, ReadOnly: true }
  }
}

/** What the user mounts in /workspace takes the place of the project's files there. */
const engineMounts = (
  spec: DockerSpec,
  root: string,
  mounts: ReadonlyArray<ProjectMount>
): Array<Docker.MountSettings> => {
  const taken = [...spec.volumes.map(({ target }) => mountPoint(target)), ...Object.keys(spec.tmpfs)]
  return mounts
    .filter(({ path }) => isInside(path, root))
    .map((mount) => engineMount(mount, `/workspace${mount.path.slice(root.length)}`))
    .filter(({ Target }) => !taken.some((path) => path.startsWith("/workspace/") && isInside(Target, path)))
}

/** With 409 it is not running. */
const kill = ({ engine, name }: ContainerPlan): Effect.Effect<void, BackendFailed> =>
  engine
    .call((docker) => docker.getContainer(name).kill())
    .pipe(unless(404), unless(409), orFail("restart the container"), Effect.asVoid)

export const mountProject = (
  base: Pick<ContainerPlan, "engine" | "spec" | "notices">,
  project: ProjectSpec,
  { address, claim }: { readonly address: EngineAddress; readonly claim: Claim }
): Effect.Effect<Started & { readonly plan: ContainerPlan }, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const { spec } = base
    yield* cleanAbandoned(project)
    const location = yield* locate(project, { backend: "docker", takesRepository: false })
    const planned = yield* planFor("docker", project, location, [])
    const mounts = engineMounts(spec, location.root, planned.mounts)
    const plan: ContainerPlan = { ...base, mounts, ...(yield* nameContainer(spec, claim, mounts)) }
    /** A running container has lost each mount whose file the host has replaced. A start makes them all again. */
    const restartIfStale = (projectSync: ProjectSync): Effect.Effect<void, BackendFailed> =>
      Effect.gen(function* () {
        const record = `${planned.store}/${plan.name}`
        const now = createHash("sha256").update(projectSync.identify()).digest("hex")
        if (spec.lifetime !== "persistent" || readPlainText(record) === now) return
        yield* kill(plan)
        yield* inProject("docker", project, () => writeFileSync(record, now))
      })
    const opened = yield* openProject(planned, {
      container: { engine: address, name: plan.name },
      outlasts: spec.lifetime === "persistent",
      whileAlone: restartIfStale
    })
    // The next process to start in it starts a container that has stopped.
    return { ...opened, plan, isAlive: () => true, stop: Effect.ignore(kill(plan)) }
  })
