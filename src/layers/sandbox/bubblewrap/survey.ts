/** Finds on the host what a sandbox must show and hide. */
import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { isInside } from "../../../domain/approvals/places.js"
import { homeSecrets, profileSecrets, systemSecrets } from "../../../domain/host/secretFiles.js"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { BubblewrapSpec } from "../../../domain/sandbox/BubblewrapSpec.js"
import type { Entry, Survey } from "../../../domain/sandbox/bubblewrapMounts.js"
import { causeOf, codeOf } from "../../systemError.js"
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

const childrenOf = (directory: string): Array<string> => {
  try {
    return fs.readdirSync(directory).map((name) => `${directory}/${name}`)
  } catch {
    return []
  }
}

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

/** The home is read-only in the sandbox, so the mount point is made here. */
const stagedFor = ({ credentialStage: source, home }: BubblewrapSpec): Effect.Effect<Survey["staged"], BackendFailed> =>
  Effect.try({
    try: () => {
      if (source === undefined) return undefined
      if (!fs.existsSync(`${home}/.hermes`)) fs.mkdirSync(`${home}/.hermes`, { mode: 0o700 })
      return { source, path: fs.realpathSync.native(`${home}/.hermes`) }
    },
    catch: (error) =>
      failed(`cannot create ${home}/.hermes, where the credential files go (${causeOf(error)}). Create it.`)
  })

const look = (spec: BubblewrapSpec, directory: Entry): Survey => {
  // A command must not be the one to create the profiles.
  if (isInside(spec.root, spec.directory) || isInside(spec.root, directory.path))
    fs.mkdirSync(spec.root, { recursive: true, mode: 0o700 })
  const homes = [...new Set([...spec.homes, "/root", ...childrenOf("/home"), ...childrenOf("/var/home")])]
  // A profile, or one of its files, may be a link to somewhere else.
  const profiles = [spec.root, spec.managed, ...childrenOf(`${spec.root}/profiles`)]
  const secrets = [
    ...within(homes, `${homeSecrets.join(" ")} ${alsoInHomes}`),
    ...profiles,
    ...within(profiles, `${profileSecrets.join(" ")} config.yaml`),
    ...systemSecrets,
    ...childrenOf("/etc/ssh").filter((name) => name.endsWith("_key")),
    ...spec.sockets
  ]
  return {
    directory,
    scratch: existing(scratch),
    kept: existing([...spec.homes, ...needed]),
    hidden: [...secrets.flatMap(toHide), ...boundSockets().filter(({ path }) => !isInside(path, directory.path))]
  }
}

const objectionTo = ({ directory, hidden }: Survey, programs: Programs): string | undefined => {
  if (!directory.isDirectory) return "it is not a directory"
  const cover = hidden.find(({ path }) => isInside(directory.path, path))
  if (cover !== undefined) return `the sandbox hides ${cover.name}`
  const isOfTheSystem =
    /^\/((proc|sys|dev)(\/|$)|(etc|run|run\/user(\/\d+)?)$)/.test(directory.path) ||
    existing([...Object.values(programs), "/lib"]).some(({ path }) => isInside(path, directory.path))
  return isOfTheSystem ? "commands could change the system that confines them" : undefined
}

export const survey = (spec: BubblewrapSpec, programs: Programs): Effect.Effect<Survey, BackendFailed> =>
  Effect.gen(function* () {
    const unusable = (cause: string): BackendFailed =>
      failed(`cannot work in ${spec.directory}: ${cause}. Choose another directory with --cwd or terminal.cwd.`)
    const staged = yield* stagedFor(spec)
    const found = yield* Effect.try({
      try: () => look(spec, entryAt(spec.directory)),
      catch: (error) => unusable(causeOf(error))
    })
    const objection = objectionTo(found, programs)
    return objection === undefined ? { ...found, staged } : yield* unusable(objection)
  })
