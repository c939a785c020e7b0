/** Makes a project ready for a sandbox, and leaves it as it was found when the scope closes. */

import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import * as Runtime from "effect/Runtime"
import type * as Scope from "effect/Scope"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Restrictions } from "../../../domain/sandbox/denials.js"
import { cannotWorkIn } from "../../../domain/sandbox/project/objections.js"
import type { ProjectMount, ProjectSpec } from "../../../domain/sandbox/project/ProjectSpec.js"
import { isInside } from "../../../domain/text/paths.js"
import { Notices } from "../../../services/Notices.js"
import { attempt } from "../../os/attempt.js"
import { withLock } from "../../os/lock.js"
import { processSpace } from "../../os/processes.js"
import { randomHex } from "../../os/random.js"
import { causeOf } from "../../os/systemError.js"
import type { Cleaner } from "./cleaner.js"
import { startCleaner } from "./cleaner.js"
import { statOf } from "./files.js"
import { finishWork, syncPatiently } from "./finish.js"
import { prepareCopy } from "./GitCopy.js"
import { readEntry, writeFolder } from "./gitEntries.js"
import type { Container, Hold } from "./holds.js"
import { dropHold, holdsBeside, holdsIn, isLive, makePoints, pointsFor, sharesContainer, writeHold } from "./holds.js"
import type { Location } from "./locate.js"
import { ProjectSync } from "./ProjectSync.js"
import type { Plan, Planned } from "./plan.js"
import { planProject } from "./plan.js"
import { folderFor } from "./planGit.js"
import { mostDirectories } from "./scan.js"

/** bwrap takes 9,000 arguments, and its time grows with the square of the mounts. */
const mostMounts = 2000

export interface ProjectPlan extends Planned, Plan {
  readonly backend: string
  /** The project's own folder in the storage. */
  readonly folder: string
}

export const inProject = <A>(backend: string, spec: ProjectSpec, action: () => A): Effect.Effect<A, BackendFailed> =>
  Effect.try({
    try: action,
    catch: (error) => {
      const { path = spec.directory } = error as { readonly path?: string }
      return new BackendFailed({
        backend,
        reason: `cannot protect the project in ${spec.directory} (${path}: ${causeOf(error)}). Make that path yours and writable.`
      })
    }
  })

export const planFor = (
  backend: string,
  spec: ProjectSpec,
  location: Location,
  exempt: ReadonlyArray<string>
): Effect.Effect<ProjectPlan, BackendFailed> =>
  inProject(backend, spec, () => {
    // A command must not be the one to create the profiles.
    for (const path of [holdsIn(spec.root), spec.storage]) fs.mkdirSync(path, { recursive: true, mode: 0o700 })
    const hidden = [...location.hidden, fs.realpathSync.native(spec.root)]
    const folder = `${fs.realpathSync.native(spec.storage)}/${folderFor(location.root)}`
    const planned: Planned = { spec, location: { ...location, hidden }, store: `${folder}/${backend}`, exempt }
    return { ...planned, ...planProject(planned), backend, folder }
  }).pipe(
    Effect.filterOrFail(
      ({ mounts }) => mounts.length <= mostMounts,
      () => {
        const cause = `it has over ${mostMounts} paths to protect, of which terminal.project_secret_files can spare the secret files`
        return new BackendFailed({ backend, reason: cannotWorkIn(spec.directory, cause) })
      }
    )
  )

export interface Project {
  readonly projectSync: ProjectSync
  readonly restrictions: Restrictions
  /** Goes before each argv. */
  readonly prefix: ReadonlyArray<string>
}

export interface ExtraPaths {
  /** Directories outside the project that must exist as mount points. */
  readonly points?: ReadonlyArray<string>
  /** Paths outside the project that are hidden, or would be if they existed. */
  readonly hidden?: ReadonlyArray<string>
  readonly container?: Container
  /** Whether the container goes on after the scope has closed. The mount points then stay until it stops. */
  readonly outlasts?: boolean
  /** Runs while no other sandbox opens or closes. */
  readonly whileAlone?: (projectSync: ProjectSync) => Effect.Effect<void, BackendFailed>
}

const copyFolders = ({ regenerated, store }: ProjectPlan): void => {
  for (const { path, source } of regenerated) {
    const content = readEntry(path)
    if (statOf(source) === undefined) writeFolder(source, store, content.kind === "folder" ? content.files : new Map())
  }
}

const restrictionsOf = ({ mounts, location: { root, hidden } }: ProjectPlan): Restrictions => {
  const paths = (wanted: ProjectMount["kind"]): Array<string> =>
    mounts
      .filter(({ kind, path }) => kind === wanted && isInside(path, root))
      .map(({ path }) => path.slice(root.length + 1))
  return {
    secrets: paths("masked").filter((path) => !hidden.includes(`${root}/${path}`)),
    readOnly: paths("readable").filter((path) => !/(^|\/)\.git\//.test(path))
  }
}

/** Go takes the empty `.git` for a repository, and fails a build when git then says that it is none. */
const withoutGit: ReadonlyArray<string> = [
  "/bin/sh",
  "-c",
  'export GOFLAGS="-buildvcs=false $GOFLAGS"; exec "$@"',
  "sh"
]

export const openProject = (
  plan: ProjectPlan,
  holding: ExtraPaths
): Effect.Effect<Project, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const { backend, spec, baseline, copies } = plan
    const { warn } = yield* Notices
    const tell = (notes: ReadonlyArray<string>): Effect.Effect<void> => Effect.forEach(notes, warn, { discard: true })
    const alone = <A>(effect: Effect.Effect<A, BackendFailed>): Effect.Effect<A, BackendFailed> =>
      Effect.catchTag(withLock(`${holdsIn(spec.root)}/all`, effect), "WriteFailed", ({ message }) =>
        Effect.fail(new BackendFailed({ backend, reason: message }))
      )
    const path = `${holdsIn(spec.root)}/${randomHex(16)}.json`
    let hold: Hold | undefined

    const leave = (held: Hold, cleaner: Cleaner): void => {
      if (holding.outlasts === true && !sharesContainer(held)) {
        writeHold({ ...held, work: undefined, pids: held.pids.slice(1) })
        cleaner.start()
      } else {
        dropHold(held)
        cleaner.dismiss()
      }
    }
    const cleaner = yield* Effect.acquireRelease(
      Effect.sync(() => startCleaner(path)),
      (own) =>
        Effect.gen(function* () {
          const held = hold
          if (held === undefined) return own.dismiss()
          yield* Effect.flatMap(finishWork(held), tell)
          yield* Effect.catchAll(alone(inProject(backend, spec, () => leave(held, own))), () => Effect.sync(own.start))
        })
    )

    const take = (): ProjectSync => {
      const others = holdsBeside(path)
      const wanted = plan.mounts.filter((mount) => "source" in mount && mount.source === mount.path)
      const points = pointsFor([...wanted.map((mount) => mount.path), ...(holding.points ?? [])], others)
      const pids = [process.pid, ...(cleaner.pid === undefined ? [] : [cleaner.pid])]
      hold = { path, space: processSpace(), pids, points, container: holding.container, work: { baseline, copies } }
      writeHold(hold)
      makePoints(hold)
      fs.mkdirSync(plan.store, { recursive: true, mode: 0o700 })
      const inUse = others.filter(isLive).flatMap(({ work }) => work?.copies.map(({ store }) => store) ?? [])
      for (const copy of copies) prepareCopy(copy, !inUse.includes(copy.store))
      copyFolders(plan)
      return new ProjectSync(plan, plan, [...(holding.points ?? []), ...(holding.hidden ?? [])])
    }
    const projectSync = yield* alone(
      Effect.gen(function* () {
        const taken = yield* inProject(backend, spec, take)
        yield* holding.whileAlone?.(taken) ?? Effect.void
        return taken
      })
    )
    for (const copy of copies) yield* tell((yield* syncPatiently(copy, "first")).notes)
    if (!plan.isComplete)
      yield* warn(
        `${baseline.root} has over ${mostDirectories} directories, and the deepest were not searched for secret files. Work in a smaller project.`
      )

    const runFork = Runtime.runFork(yield* Effect.runtime<never>())
    yield* Effect.acquireRelease(
      Effect.sync(() => projectSync.watch(() => void runFork(Effect.flatMap(projectSync.sync(false), tell)))),
      (stop) => Effect.sync(stop)
    )
    const prefix = baseline.workTrees.includes(baseline.root) ? [] : withoutGit
    return { projectSync, restrictions: restrictionsOf(plan), prefix }
  })

/** Cleans up after sandboxes whose cleaner died with them, as in a power cut. It comes before a project is looked at. */
export const cleanAbandoned = ({ root }: ProjectSpec): Effect.Effect<void, never, Notices> =>
  Effect.gen(function* () {
    const { warn } = yield* Notices
    const abandoned = (): Array<Hold> => holdsBeside(`${holdsIn(root)}/all`).filter((hold) => !isLive(hold))
    if (abandoned().length === 0) return
    const clean = (hold: Hold): Effect.Effect<void> =>
      finishWork(hold).pipe(
        Effect.flatMap((notes) => Effect.forEach(notes, warn)),
        Effect.map(() => attempt(() => dropHold(hold)))
      )
    yield* Effect.ignore(
      withLock(
        `${holdsIn(root)}/all`,
        Effect.suspend(() => Effect.forEach(abandoned(), clean))
      )
    )
  })
