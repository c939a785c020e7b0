import * as Effect from "effect/Effect"
import type { Holder } from "../../domain/gateway/GatewayStatus.js"
import { hintFor } from "../../domain/host/Profile.js"
import * as GatewayHomesFiles from "../../layers/gateway/GatewayHomesFiles.js"
import { GatewayHomes } from "../../services/gateway/GatewayHomes.js"
import { Profiles } from "../../services/profile/Profiles.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { columns, print, printJson } from "../core/output.js"

/** What `systemctl status` and init scripts give for a service that is not running. */
const notRunning = 3

/** A profile that another's gateway serves sees its own bots alone. */
const reportOn = (
  profile: string,
  holder: Holder | undefined
): Readonly<Record<string, unknown>> & { readonly bots: NonNullable<Holder["status"]>["bots"] } => {
  const isOwn = holder?.launchProfile === profile
  return {
    profile,
    running: holder !== undefined,
    pid: holder?.pid ?? null,
    served_by: holder?.launchProfile ?? null,
    state: holder === undefined ? "stopped" : (holder.status?.state ?? "running"),
    profiles: holder?.status?.profiles.filter((name) => isOwn || name === profile) ?? [],
    active_turns: holder?.status?.activeTurns ?? null,
    bots: holder?.status?.bots.filter((bot) => isOwn || bot.profile === profile) ?? []
  }
}

const headline = (profile: string, holder: Holder | undefined): string => {
  if (holder === undefined)
    return hintFor(profile, `No gateway serves profile '${profile}'. Start one with \`hermes gateway run\`.`)
  const { pid, launchProfile, status } = holder
  const process = pid === undefined ? "in a process that cannot be seen from here" : `as process ${pid}`
  if (status === undefined)
    return `A gateway holds profile '${profile}', ${process}. It is starting, or it is Hermes Agent's.`
  return `The gateway of '${launchProfile}' is ${status.state} ${process}. It serves ${status.profiles.join(", ")}.`
}

export const showStatus = ({ json }: { readonly json: boolean }): Effect.Effect<number, Explained, CliServices> =>
  Effect.gen(function* () {
    const { find, launchProfile } = yield* Profiles
    const holder = yield* (yield* GatewayHomes).holder(yield* find(launchProfile))
    const report = reportOn(launchProfile, holder)
    const rows = report.bots.map(({ profile, platform, state, detail }) => [profile, platform, state, detail])
    yield* json ? printJson(report) : print([headline(launchProfile, holder), ...columns(rows, "  ")].join("\n"))
    return holder === undefined ? notRunning : 0
  }).pipe(Effect.provide(GatewayHomesFiles.layer))
