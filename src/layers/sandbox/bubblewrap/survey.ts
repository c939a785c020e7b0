/** Finds on the host what a sandbox must show and hide. */
import * as fs from "node:fs"
import { dirname, resolve } from "node:path"
import * as Effect from "effect/Effect"
import { homeSecrets, profileSecrets, systemSecrets } from "../../../domain/host/secretFiles.js"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { BubblewrapSpec } from "../../../domain/sandbox/bubblewrap/BubblewrapSpec.js"
import type { Entry, HostLayout } from "../../../domain/sandbox/bubblewrap/mounts.js"
import { cannotWorkIn } from "../../../domain/sandbox/project/objections.js"
import { isInside } from "../../../domain/text/paths.js"
import { causeOf, codeOf } from "../../os/systemError.js"
import type { Location } from "../project/locate.js"
import { allHomes, childrenOf, objectionAt } from "../project/locate.js"
import { failed } from "./failed.js"
import type { Programs } from "./programs.js"

const scratch: ReadonlyArray<string> = ["/tmp", "/var/tmp", "/run", "/var/run"]

/** Name resolution, and on NixOS every program, lie under /run. */
const needed: ReadonlyArray<string> = ["/etc/resolv.conf", "/run/current-system"]

/** Engines and agents that listen in a home, and the default root when another is in use. */
const alsoInHomes = ".hermes .docker/run .docker/desktop .colima .lima .rd/docker.sock .1password"

const words = (list: string): Array<string> => list.trim().split(/\s+/)

const within = (directories: ReadonlyArray<string>, list: string): Array<string> =>
  directories.flatMap((directory) => words(list).map((name) => `${directory}/${name}`))

const entryAt = (name: string): Entry => {
  const isDirectory = fs.statSync(name).isDirectory()
  return { name, path: fs.realpathSync.native(name), isDirectory }
}

const existing = (names: ReadonlyArray<string>): Array<Entry> => names.filter(fs.existsSync).map(entryAt)

/** A directory that cannot be searched is hidden whole, since a command might change its mode. */
const toHide = (name: string): Array<Entry> => {
  try {
    return fs.statSync(name, { throwIfNoEntry: false }) === undefined ? [] : [entryAt(name)]
  } catch (error) {
    return codeOf(error) === "EACCES" ? toHide(dirname(name)) : []
  }
}

/** A read-only mount does not stop a connection, so every socket with a name is covered. */
const boundSockets = (): Array<Entry> =>
  [...new Set(fs.readFileSync("/proc/net/unix", "utf8").match(/(?<=^\S+:(?: +\w+){6} )\/.*$/gm))].flatMap((name) => {
    try {
      return fs.statSync(name).isSocket() ? [entryAt(name)] : []
    } catch {
      return []
    }
  })

/** The home is read-only in the sandbox, and so is the stage. So the mount points are made here. */
const stagedFor = (spec: BubblewrapSpec, { root }: Location): Effect.Effect<HostLayout["staged"], BackendFailed> =>
  Effect.try({
    try: () => {
      const { credentialStage: source, home } = spec
      if (source === undefined) return undefined
      if (!fs.existsSync(`${home}/.hermes`)) fs.mkdirSync(`${home}/.hermes`, { mode: 0o700 })
      const path = fs.realpathSync.native(`${home}/.hermes`)
      if (isInside(root, path)) fs.mkdirSync(source + root.slice(path.length), { recursive: true })
      return { source, path }
    },
    catch: (error) =>
      failed(`cannot create ${spec.home}/.hermes, where the credential files go (${causeOf(error)}). Create it.`)
  })

export const objectionToSystem =
  (programs: Programs) =>
  (directory: string): string | undefined =>
    /^\/((proc|sys|dev)(\/|$)|(etc|run|run\/user(\/\d+)?)$)/.test(directory) ||
    existing([...Object.values(programs).flatMap((path) => path ?? []), "/lib"]).some(({ path }) =>
      isInside(path, directory)
    )
      ? "commands could change the system that confines them"
      : undefined

export interface Found extends HostLayout {
  /** The paths in the project that the user has made writable. */
  readonly exempt: ReadonlyArray<string>
  /** What is hidden, or would be, and that the user may make or replace while the sandbox lives. */
  readonly stores: ReadonlyArray<string>
}

const look = (spec: BubblewrapSpec, { root, start, outside }: Location): Found => {
  const { project } = spec
  // A command must not be the one to create the profiles.
  fs.mkdirSync(project.root, { recursive: true, mode: 0o700 })
  const inHomes = `${homeSecrets.join(" ")} ${alsoInHomes}`
  const chosen = spec.hidden.map((path) => resolve(root, path))
  // A profile, or one of its files, may be a link to somewhere else.
  const profiles = [project.root, project.managed, ...childrenOf(`${project.root}/profiles`)]
  const secrets = [
    ...chosen,
    ...within(allHomes(project.homes), inHomes),
    ...profiles,
    ...within(profiles, `${profileSecrets.join(" ")} config.yaml`),
    ...systemSecrets,
    ...childrenOf("/etc/ssh").filter((name) => name.endsWith("_key")),
    ...spec.sockets,
    ...spec.logins
  ].flatMap(toHide)
  const asked = spec.writable.map((path) => resolve(root, path))
  // A command could put a link in the place of one that lies in another, so only the outer one is mounted.
  const outer = asked.filter(
    (path) => ![root, project.directory, ...asked].some((other) => other !== path && isInside(path, other))
  )
  const own = [...chosen, ...within(project.homes, inHomes)]
  return {
    directory: { name: project.directory, path: start, isDirectory: true },
    writable: [entryAt(root), ...existing([...(outside === undefined ? [] : [outside]), ...outer])],
    scratch: existing(scratch),
    kept: existing([...project.homes, ...needed]),
    hidden: [...secrets, ...boundSockets().filter(({ path }) => !isInside(path, root))],
    exempt: asked.filter((path) => path !== root && isInside(path, root)),
    stores: [...own, ...secrets.filter(({ name }) => own.includes(name)).map(({ path }) => path)]
  }
}

export const survey = (
  spec: BubblewrapSpec,
  location: Location,
  programs: Programs
): Effect.Effect<Found, BackendFailed> =>
  Effect.gen(function* () {
    const { project } = spec
    const unusable = (cause: string): BackendFailed => failed(cannotWorkIn(project.directory, cause))
    const staged = yield* stagedFor(spec, location)
    const found = yield* Effect.try({ try: () => look(spec, location), catch: (error) => unusable(causeOf(error)) })
    // `locate` has judged the profiles, of which a workspace may be used.
    const coverOf = (path: string): Entry | undefined =>
      found.hidden.find((cover) => isInside(path, cover.path) && !location.hidden.includes(cover.path))
    const cover = coverOf(location.start)
    if (cover !== undefined) return yield* unusable(`the sandbox hides ${cover.name}`)
    for (const { name, path } of found.writable.slice(1)) {
      const hiding = coverOf(path)
      const cause =
        objectionToSystem(programs)(path) ??
        (hiding && `the sandbox hides ${hiding.name}`) ??
        objectionAt(project, path)
      if (cause !== undefined)
        return yield* failed(
          `cannot make ${name} writable: ${cause}. Remove it from terminal.bubblewrap_writable_paths.`
        )
    }
    return { ...found, staged }
  })
