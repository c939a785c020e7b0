/** Starts the sandbox of a preview. It makes no mount point and syncs nothing, so the project is never written. */
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Mount } from "../../domain/sandbox/bubblewrap/mounts.js"
import { mountsFor } from "../../domain/sandbox/bubblewrap/mounts.js"
import type { PreviewUnavailable } from "../../domain/sandbox/preview/Preview.js"
import type { PreviewSpec } from "../../domain/sandbox/preview/PreviewSpec.js"
import { isInside } from "../../domain/text/paths.js"
import type { Sandbox } from "../../services/sandbox/Backends.js"
import { mayExist } from "../os/attempt.js"
import { causeOf } from "../os/systemError.js"
import type { Holder } from "../sandbox/bubblewrap/holder.js"
import { startHolder } from "../sandbox/bubblewrap/holder.js"
import { systemDirectories } from "../sandbox/bubblewrap/programs.js"
import type { Found } from "../sandbox/bubblewrap/survey.js"
import { survey } from "../sandbox/bubblewrap/survey.js"
import { openLocal } from "../sandbox/local/BackendLocal.js"
import { realPathOf, statOf } from "../sandbox/project/files.js"
import { planProject } from "../sandbox/project/plan.js"
import { mostDirectories } from "../sandbox/project/scan.js"
import type { Overlay } from "./overlay.js"
import { makeOverlay, mountOf } from "./overlay.js"
import type { Site } from "./site.js"
import { unavailable } from "./site.js"

export interface PreviewSandbox {
  readonly sandbox: Sandbox
  /** The sandbox's root, as a path on the host. */
  readonly root: string
  /** The project's, and that of a git directory outside it. */
  readonly overlays: ReadonlyArray<Overlay>
}

const systemFolders = "/usr /bin /sbin /lib /lib32 /lib64 /etc /nix /run/current-system".split(" ")

/** In place of a container's image. */
const systemMounts = (): Array<Mount> => systemFolders.filter(fs.existsSync).map((path) => ({ kind: "readable", path }))

/** A container shows nothing of the host but the project, so its preview shows only the programs besides. */
const asInContainer = (mounts: ReadonlyArray<Mount>, root: string, projectAt: string): Array<Mount> => {
  const isInSystem = (path: string): boolean => systemFolders.some((folder) => isInside(path, folder))
  const covers = mounts.filter(({ kind, path }) => /sealed|blank|masked/.test(kind) && !isInside(path, root))
  return [
    ...["/tmp", "/var/tmp", "/root"].map((path): Mount => ({ kind: "scratch", path })),
    ...[...covers, { kind: "sealed", path: root } as const].filter(({ path }) => isInSystem(path)),
    ...mounts
      .filter(({ kind, path }) => kind !== "link" && isInside(path, root))
      .map((mount) => ({ ...mount, path: projectAt + mount.path.slice(root.length) }))
  ]
}

const prepare = (
  { sandbox: { project }, projectAt }: PreviewSpec,
  { location }: Site,
  found: Found,
  folder: string
): { readonly overlays: Array<Overlay>; readonly own: Array<Mount> } | undefined => {
  const { root, outside } = location
  const hidden = [...found.hidden.map(({ path }) => path), fs.realpathSync.native(project.root)]
  const plan = planProject({ spec: project, location: { ...location, hidden }, store: folder, exempt: [] })
  if (!plan.isComplete) return undefined
  // What a project sandbox keeps read-only is writable here: the preview must show that the command changes it.
  const covers = plan.mounts.filter(({ kind }) => kind === "masked" || kind === "sealed")
  const secrets = covers.filter(({ kind, path }) => kind === "masked" && isInside(path, root))
  const masked = secrets.map(({ path }) => path)
  const overlays = [
    makeOverlay(`${folder}/project`, root, projectAt ?? root, masked),
    ...(outside === undefined ? [] : [makeOverlay(`${folder}/git`, outside, outside, [])])
  ]
  const mounts = overlays.map((overlay) => mountOf({ ...overlay, path: overlay.lower }))
  return { overlays, own: [...mounts, ...covers.filter((cover) => !secrets.includes(cover))] }
}

const overlayHint =
  "An overlay needs Linux 5.11, a bwrap that is not setuid, and a project with no other file system mounted in it."

/** `folder` takes the writes. `secrets` are more files to hide. */
export const openSandbox = (
  spec: PreviewSpec,
  site: Site,
  folder: string,
  secrets: ReadonlyArray<string>
): Effect.Effect<PreviewSandbox, PreviewUnavailable, Scope.Scope> =>
  Effect.gen(function* () {
    const { programs, location } = site
    const { projectAt } = spec
    const named = secrets
      .flatMap((path) => realPathOf(path) ?? [])
      .filter((path) => statOf(path)?.isFile() && !isInside(path, location.root))
    const found = yield* survey({ ...spec.sandbox, hidden: [...spec.sandbox.hidden, ...named] }, location, programs)
    const prepared = yield* Effect.try({
      try: () => prepare(spec, site, found, folder),
      catch: (error) => unavailable({ reason: `cannot prepare ${folder} (${causeOf(error)}). Correct that and retry.` })
    })
    if (prepared === undefined)
      return yield* unavailable({
        reason: `${location.root} has over ${mostDirectories} directories, too many to search for secret files. Work in a smaller project.`
      })
    // bwrap fails on a path to hide that has gone since the survey, as other programs' sockets do.
    const startHiding = (hidden: Found["hidden"]): Effect.Effect<Holder, PreviewUnavailable, Scope.Scope> => {
      const mounts = mountsFor({ ...found, hidden }, prepared.own).filter(({ kind }) => kind !== "writable")
      const view =
        projectAt === undefined
          ? { mounts }
          : { mounts: asInContainer(mounts, location.root, projectAt), system: systemMounts() }
      const started = startHolder(programs, { ...view, network: false, pidsLimit: spec.sandbox.pidsLimit, folder })
      return Effect.catchAll(started, ({ reason }) => {
        const left = hidden.filter(({ path }) => mayExist(path))
        if (left.length < hidden.length) return startHiding(left)
        return unavailable({
          reason: /overlay/i.test(reason) ? `${reason.replace(/(?<=\)\.) [^()]*$/, "")} ${overlayHint}` : reason
        })
      })
    }
    const { entrance, root } = yield* startHiding(found.hidden)
    const host = yield* openLocal({ backend: "local", path: systemDirectories.join(":") })
    const sandbox: Sandbox = { spawn: (argv) => host.spawn([...entrance, ...argv]) }
    return { sandbox, root, overlays: prepared.overlays }
  }).pipe(Effect.mapError(unavailable))
