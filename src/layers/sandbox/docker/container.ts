import { mkdirSync, statSync } from "node:fs"
import type Docker from "dockerode"
import * as Effect from "effect/Effect"
import { settings } from "../../../domain/config/settings.js"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { DockerSpec } from "../../../domain/sandbox/docker/DockerSpec.js"
import { storageVolumes } from "../../../domain/sandbox/docker/DockerSpec.js"
import type { Ownership } from "../../../domain/sandbox/SandboxRecord.js"
import type { Notices } from "../../../services/Notices.js"
import { causeOf } from "../../os/systemError.js"
import { pause } from "../../os/within.js"
import { whyLinkRefused } from "../workspaceLinks.js"
import { containerOptions } from "./containerOptions.js"
import type { Engine, EngineRefused } from "./engine.js"
import { failed, orFail, unless } from "./engine.js"
import { openMemoryMountsTo, openWorkspaceTo, requireShell } from "./image.js"
import type { Labels, Storage } from "./labels.js"
import { label, labelsFor, nameFrom } from "./labels.js"
import { pullImage } from "./pullImage.js"
import { registryLogin } from "./registryLogin.js"

export interface ContainerPlan {
  readonly engine: Engine
  readonly spec: DockerSpec
  readonly name: string
  readonly labels: Labels
  readonly notices: Notices["Type"]
  /** Those that protect a project. A container cannot get others later, so they are part of its name. */
  readonly mounts?: ReadonlyArray<Docker.MountSettings>
}

/** Creates the workspace's directories, and tells these directories from any that had their names before. */
const prepareStorage = (spec: DockerSpec): Storage => {
  if (spec.storage !== undefined) mkdirSync(spec.storage, { recursive: true, mode: 0o700 })
  return storageVolumes(spec).map(({ source }) => {
    mkdirSync(source, { recursive: true })
    return [source, String(statSync(source).ino)]
  })
}

/** A container's name and labels. One that outlives the process gets the same from every process with its policy. */
export const nameContainer = (
  spec: DockerSpec,
  ownership: Ownership,
  mounts: ReadonlyArray<Docker.MountSettings> = []
): Effect.Effect<Pick<ContainerPlan, "name" | "labels">, BackendFailed> =>
  Effect.suspend(() => {
    const refusal = spec.storage && whyLinkRefused(spec.storage)
    return refusal
      ? failed(refusal)
      : Effect.try({
          try: () => {
            const labels = labelsFor(spec, ownership, prepareStorage(spec), mounts)
            return { name: nameFrom(labels), labels }
          },
          catch: (error) =>
            failed(`cannot create the workspace in ${spec.storage} (${causeOf(error)}). Check terminal.sandbox_dir.`)
        })
  })

const create = (plan: ContainerPlan, pulled = false): Effect.Effect<void, EngineRefused | BackendFailed> => {
  const { engine, spec, name, labels, notices } = plan
  return engine
    .call((docker) => docker.createContainer(containerOptions(spec, name, labels, plan.mounts)))
    .pipe(
      // Once asked for, the container must exist before anyone tries to remove it.
      Effect.uninterruptible,
      Effect.asVoid,
      Effect.catchTag("EngineRefused", (refusal) => {
        if (refusal.status === 404 && !pulled)
          return registryLogin(spec.client, spec.image, notices).pipe(
            Effect.flatMap((login) => pullImage(engine, spec, login, notices)),
            Effect.andThen(create(plan, true))
          )
        // The name is the lock: another process is creating the same container. Podman says so with status 500.
        if (refusal.status === 409 || /name is already in use/.test(refusal.reason)) return pause(50)
        if (spec.diskMb === 0 || !/storage[- ]opt|quota/i.test(refusal.reason)) return Effect.fail(refusal)
        const chosen = spec.diskMb !== settings["terminal.container_disk"].default
        const warning =
          "terminal.container_disk has no effect: Docker's storage driver has no quotas (overlay2 needs XFS with pquota)."
        return Effect.andThen(
          chosen ? notices.warn(warning) : Effect.void,
          create({ ...plan, spec: { ...spec, diskMb: 0 } }, pulled)
        )
      })
    )
}

/** Finds, creates or restarts the container. */
export const ensureContainer = (plan: ContainerPlan): Effect.Effect<void, BackendFailed> =>
  Effect.gen(function* () {
    const { engine, name, labels } = plan
    for (let attempt = 0; attempt < 200; attempt++) {
      const found = yield* engine
        .call((docker) => docker.getContainer(name).inspect())
        .pipe(unless(404), orFail("inspect the container"))
      if (found === undefined) {
        yield* create(plan).pipe(orFail("create the container"))
        continue
      }
      if (found.Config.Labels[label.identity] !== labels[label.identity])
        return yield* failed(`the container ${name} is not ours. Remove or rename it.`)
      if (found.State.Paused) return yield* failed(`the container ${name} is paused. Run \`docker unpause ${name}\`.`)
      if (found.State.Running) return
      if (found.State.Status === "created")
        yield* requireShell(engine, name, plan.spec.image).pipe(Effect.tapError(() => removeContainer(plan)))
      yield* openWorkspaceTo(found.Config.User, plan.spec)
      const started = yield* engine
        .call((docker) => docker.getContainer(name).start())
        // With 404 and 409, someone is removing it.
        .pipe(unless(304), Effect.as(true), unless(404), unless(409), orFail("start the container"))
      if (started) return yield* openMemoryMountsTo(found.Config.User, plan.spec, engine, name)
      yield* pause(50)
    }
    return yield* failed(`the container ${name} is being created or removed by someone else. Retry.`)
  })

/** An engine that cannot be asked may still be running it. */
export const isStopped = ({ engine, name }: ContainerPlan): Effect.Effect<boolean> =>
  engine
    .call((docker) => docker.getContainer(name).inspect())
    .pipe(unless(404), Effect.match({ onSuccess: (found) => found?.State.Running !== true, onFailure: () => false }))

export const removeContainer = ({ engine, name, notices }: ContainerPlan): Effect.Effect<void> =>
  engine
    .call((docker) => docker.getContainer(name).remove({ force: true, v: true }))
    .pipe(
      unless(404),
      Effect.catchTag("EngineRefused", ({ reason }) =>
        notices.warn(`The container ${name} was not removed: ${reason}`)
      ),
      // An engine that is down was reported by the command that needed it.
      Effect.ignore
    )
