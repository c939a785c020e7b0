import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { BubblewrapSpec } from "../../../domain/sandbox/bubblewrap/BubblewrapSpec.js"
import type { Mount } from "../../../domain/sandbox/bubblewrap/mounts.js"
import { mountsFor } from "../../../domain/sandbox/bubblewrap/mounts.js"
import type { Notices } from "../../../services/Notices.js"
import type { Backend, Sandbox } from "../../../services/sandbox/Backends.js"
import { mayExist } from "../../os/attempt.js"
import { openLocal } from "../local/BackendLocal.js"
import { locate } from "../project/locate.js"
import { cleanAbandoned, inProject, openProject, planFor } from "../project/openProject.js"
import type { Started } from "../project/renewing.js"
import { renewing } from "../project/renewing.js"
import { prepareCaches } from "./caches.js"
import { failed } from "./failed.js"
import type { Holder } from "./holder.js"
import { startHolder } from "./holder.js"
import { nameMounts } from "./nameMounts.js"
import type { Programs } from "./programs.js"
import { findPrograms, systemDirectories } from "./programs.js"
import { objectionToSystem, survey } from "./survey.js"

const start = (
  spec: BubblewrapSpec,
  programs: Programs
): Effect.Effect<Holder & Started & { readonly folder: string }, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const { backend, project, home, network, pidsLimit } = spec
    yield* cleanAbandoned(project)
    const location = yield* locate(project, { backend, takesRepository: true, objection: objectionToSystem(programs) })
    const found = yield* survey(spec, location, programs)
    const hidden = found.hidden.map(({ path }) => path)
    const plan = yield* planFor(backend, project, { ...location, hidden }, found.exempt)
    const caches = yield* inProject(backend, project, () => prepareCaches(spec, found, plan.folder))
    const { projectSync, restrictions, prefix } = yield* openProject(plan, {
      points: caches.points,
      hidden: found.stores
    })
    const names = spec.proxied ? yield* inProject(backend, project, () => nameMounts(plan.store)) : []
    const added = (spec.runMounts ?? []).map(
      ({ source, target, isWritable }): Mount => ({ kind: isWritable ? "writable" : "readable", path: target, source })
    )
    // bwrap fails on a path to hide that has gone since the survey, as other programs' sockets do.
    const startHiding = (hidden: typeof found.hidden): ReturnType<typeof startHolder> => {
      const mounts = mountsFor({ ...found, hidden }, [...names, ...caches.mounts, ...added, ...plan.mounts])
      return Effect.catchAll(startHolder(programs, { mounts, network, pidsLimit, folder: plan.store }), (failure) => {
        const left = hidden.filter(({ path }) => mayExist(path))
        return left.length < hidden.length ? startHiding(left) : failure
      })
    }
    const holder = yield* startHiding(found.hidden)
    const unseen = found.hidden.flatMap(({ name, path }) => [name, path])
    const host = { hidden: unseen, home, network: network || spec.proxied === true, pidsLimit }
    return { ...holder, folder: plan.store, projectSync, prefix, restrictions: { ...restrictions, host } }
  })

const open = (spec: BubblewrapSpec): Effect.Effect<Sandbox, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const programs = yield* findPrograms
    const host = yield* openLocal({ backend: "local", path: systemDirectories.join(":") })
    const { living, hooks } = yield* renewing(start(spec, programs))
    return {
      project: hooks,
      ...(spec.proxied && { proxied: { namespaces: living } }),
      spawn: (argv) =>
        Effect.flatMap(living, ({ entrance, prefix }) =>
          Effect.mapError(host.spawn([...entrance, ...prefix, ...argv]), ({ reason }) => failed(reason))
        )
    }
  })

export const backend: Backend<BubblewrapSpec> = { open }
