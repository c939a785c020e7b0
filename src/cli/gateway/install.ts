import * as Effect from "effect/Effect"
import { multiplexes } from "../../domain/gateway/routes.js"
import type { Service, ServiceFile, Supervisor } from "../../domain/gateway/serviceFiles.js"
import { filesFor, serviceName, startCommand, supervisors } from "../../domain/gateway/serviceFiles.js"
import type { Profile } from "../../domain/host/Profile.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { resolvePath } from "../../domain/text/paths.js"
import * as GatewayHomesFiles from "../../layers/gateway/GatewayHomesFiles.js"
import {
  foreignAmong,
  installed,
  ownProgram,
  setDown,
  usualSupervisor,
  writeService
} from "../../layers/gateway/writeService.js"
import { defaultResolution, refuseIfMultiplexed, resolutionOf } from "../../programs/profile/servedProfiles.js"
import { GatewayHomes } from "../../services/gateway/GatewayHomes.js"
import { Launch } from "../../services/Launch.js"
import { Profiles } from "../../services/profile/Profiles.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { columns, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"

type Run<A = number> = Effect.Effect<A, Explained, CliServices>

/** A service file is readable by all, so it takes no secret along. */
const inherited: ReadonlyArray<string> = ["PATH", "GATEWAY_MULTIPLEX_PROFILES"]

/** After the drain, turns are interrupted and sandboxes close. */
const closingSeconds = 30

const serviceOf = (profile: Profile, user: string | undefined): Run<Service> =>
  Effect.gen(function* () {
    if (user !== undefined && !/^\w[\w.-]*$/.test(user))
      return yield* new UsageError({ message: "--user takes an account's name." })
    const { environment, host } = yield* Launch
    const { settings, managed } = yield* resolutionOf(profile.name)
    const variables = {
      ...Object.fromEntries(Object.entries(environment).filter(([name]) => inherited.includes(name))),
      ...(environment.HERMES_MANAGED_DIR ? { HERMES_MANAGED_DIR: managed.directory } : {}),
      HERMES_HOME: host.root
    }
    const stopSeconds = Math.ceil(settings["agent.restart_drain_timeout"]) + closingSeconds
    const errorLog = `${profile.directory}/logs/gateway.error.log`
    return { profile: profile.name, program: ownProgram(), variables, user, stopSeconds, errorLog }
  })

const usualDirectory = (supervisor: Supervisor, isSystem: boolean, configHome: string): string | undefined =>
  ({
    systemd: isSystem ? "/etc/systemd/system" : `${configHome}/systemd/user`,
    launchd: isSystem ? "/Library/LaunchDaemons" : "~/Library/LaunchAgents",
    s6: undefined
  })[supervisor]

/** The services of the named profiles that this one serves. Under s6, `boot` keeps them down. */
const supersededBy = (supervisor: Supervisor, service: Service): Run<Array<ServiceFile>> =>
  Effect.gen(function* () {
    if (supervisor === "s6" || service.profile !== defaultProfile) return []
    const shared = yield* defaultResolution
    return (yield* (yield* Profiles).list)
      .filter(({ name }) => name !== defaultProfile && multiplexes(shared, name))
      .flatMap(({ name }) => filesFor(supervisor, { ...service, profile: name }))
  })

type Texts<Key extends string> = Readonly<Record<Key, string | undefined>>

export const install = (
  input: Texts<"supervisor" | "dir" | "user"> & Readonly<Record<"dryRun" | "force", boolean>>
): Run =>
  Effect.gen(function* () {
    const supervisor = supervisors.find((name) => name === (input.supervisor ?? usualSupervisor))
    if (supervisor === undefined)
      return yield* new UsageError({ message: `--supervisor must be one of ${supervisors.join(", ")}.` })
    const { environment, host } = yield* Launch
    const named =
      input.dir ?? usualDirectory(supervisor, input.user !== undefined, environment.XDG_CONFIG_HOME || "~/.config")
    if (named === undefined) return yield* new UsageError({ message: "s6 needs --dir, with its scan directory." })
    const directory = resolvePath(named, host)
    const { find, launchProfile } = yield* Profiles
    yield* refuseIfMultiplexed(launchProfile)
    const service = yield* serviceOf(yield* find(launchProfile), input.user)
    const files = filesFor(supervisor, service)
    if (input.dryRun) {
      yield* print(
        files
          .map(({ path, text }) => `${directory}/${path}:\n${text}`)
          .join("\n")
          .trimEnd()
      )
      return 0
    }
    const foreign = yield* foreignAmong(directory, files)
    if (foreign.length > 0 && !input.force) {
      const message = `Something else wrote ${foreign[0]}. Add --force to replace it, and keep it as .bak.`
      return yield* Effect.fail({ _tag: "ServiceExists", message })
    }
    yield* writeService(directory, files)
    const superseded = yield* installed(directory, yield* supersededBy(supervisor, service))
    const lines = [
      ...foreign.map((path) => `Kept the earlier file as ${path}.bak.`),
      ...files.map(({ path }) => `Wrote ${directory}/${path}.`),
      ...superseded.map((path) => `Stop and disable ${path}: this gateway serves that profile.`),
      `Start it with: ${startCommand(supervisor, service, directory)}`
    ]
    yield* print(lines.join("\n"))
    return 0
  })

/** The decision is the resolver's, as in `gateway run`, so no service is started only to be refused. */
export const boot = (input: Texts<"user"> & { readonly dir: string; readonly json: boolean }): Run =>
  Effect.gen(function* () {
    const directory = resolvePath(input.dir, (yield* Launch).host)
    const shared = yield* defaultResolution
    const { wish } = yield* GatewayHomes
    const slots = yield* Effect.forEach(yield* (yield* Profiles).list, (profile) =>
      Effect.gen(function* () {
        const isDefault = profile.name === defaultProfile
        const wanted = (yield* wish(profile)) ?? (isDefault ? "running" : "never started")
        const why = !isDefault && multiplexes(shared, profile.name) ? "served by the default's gateway" : wanted
        const service = serviceName("s6", profile.name)
        // It comes first, so that a scan in between starts nothing.
        yield* setDown(`${directory}/${service}`, why !== "running")
        yield* writeService(directory, filesFor("s6", yield* serviceOf(profile, input.user)))
        return { profile: profile.name, service, starts: why === "running", reason: why === "running" ? null : why }
      })
    )
    const rows = slots.map(({ service, reason }) => [service, reason === null ? "starts" : `down: ${reason}`])
    yield* input.json ? printJson(slots) : print(columns(rows).join("\n"))
    return 0
  }).pipe(Effect.provide(GatewayHomesFiles.layer))
