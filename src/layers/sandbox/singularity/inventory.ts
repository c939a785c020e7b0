/** The sandboxes in a spec's directory. One outlives its process only if its keeper was killed too, or the machine. */
import { execFile } from "node:child_process"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { promisify } from "node:util"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { SandboxRecord } from "../../../domain/sandbox/SandboxRecord.js"
import type { SingularitySpec } from "../../../domain/sandbox/singularity/SingularitySpec.js"
import type { Inventory } from "../../../services/sandbox/Backends.js"
import { messageOf } from "../../os/systemError.js"
import { causeIn, failed, inStorage } from "./failed.js"
import { removeDirectory } from "./instance.js"
import { environmentFor, findLauncher } from "./launcher.js"
import { instancesIn, Label } from "./place.js"

const readLabel = Option.liftThrowable((directory: string) =>
  Schema.decodeSync(Label)(readFileSync(`${directory}/label.json`, "utf8"))
)

export const inventory = (spec: SingularitySpec, installation: string): Effect.Effect<Inventory, BackendFailed> =>
  Effect.map(findLauncher(spec.path), (launcher) => {
    const instances = instancesIn(spec)
    const labelOf = (id: string): Option.Option<typeof Label.Type> =>
      Option.filter(
        /^hermes-[0-9a-f]+$/.test(id) ? readLabel(`${instances}/${id}`) : Option.none(),
        (label) => label.installation === installation
      )
    const run = (
      id: string,
      verb: string,
      program: string,
      args: Array<string>
    ): Effect.Effect<string, BackendFailed> =>
      Effect.tryPromise({
        try: async (signal) => {
          const env = environmentFor(launcher, `${instances}/${id}`)
          return (await promisify(execFile)(program, args, { cwd: "/", env, signal })).stdout
        },
        catch: (error) =>
          failed(`cannot ${verb} the sandbox ${id} (${causeIn(messageOf(error))}). Correct that and retry.`)
      })
    const isRunning = (id: string): Effect.Effect<boolean, BackendFailed> =>
      Effect.map(run(id, "find", launcher.program, ["instance", "list", id]), (listed) => listed.includes(id))
    const stop = (id: string): Effect.Effect<void, BackendFailed> =>
      Effect.asVoid(
        Effect.whenEffect(run(id, "stop", launcher.program, ["instance", "stop", "--force", id]), isRunning(id))
      )
    const remove = (id: string): Effect.Effect<void, BackendFailed> =>
      Effect.zipLeft(stop(id), run(id, "remove", "/bin/sh", ["-c", removeDirectory, "sh", `${instances}/${id}`]))
    const ifOurs =
      (action: typeof stop) =>
      ({ id }: SandboxRecord): Effect.Effect<void, BackendFailed> =>
        Effect.suspend(() => (Option.isSome(labelOf(id)) ? action(id) : Effect.void))

    const list = Effect.gen(function* () {
      const records: Array<SandboxRecord> = []
      for (const id of yield* inStorage(instances, () => (existsSync(instances) ? readdirSync(instances) : []))) {
        for (const { digest, owner, image, createdAt } of Option.toArray(labelOf(id))) {
          const state = (yield* isRunning(id)) ? "running" : "stopped"
          records.push({ backend: "singularity", id, digest, owner, state, persistent: false, image, createdAt })
        }
      }
      return records
    })
    return { list, stop: ifOurs(stop), remove: ifOurs(remove) }
  })
