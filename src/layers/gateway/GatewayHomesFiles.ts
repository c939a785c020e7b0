/** `gateway.lock`, `gateway.pid` and `gateway_state.json`, in Hermes Agent's shapes. */
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Scope from "effect/Scope"
import type { GatewayStatus, Holder } from "../../domain/gateway/GatewayStatus.js"
import type { Profile } from "../../domain/host/Profile.js"
import { profileAt, profileName } from "../../domain/host/Profile.js"
import { GatewayHomes } from "../../services/gateway/GatewayHomes.js"
import { Launch } from "../../services/Launch.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { gatewayPids } from "../approvals/gatewayPids.js"
import { readJson } from "../os/jsonFile.js"
import { withLock } from "../os/lock.js"
import { isRunning } from "../os/processes.js"
import { replaceFile, writeTarget, writing } from "../os/replaceFile.js"
import { pause } from "../os/within.js"
import { isLocked, lockFile } from "./fileLock.js"

const fromProc = (pid: number, file: string): string | undefined => {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, "utf8")
  } catch {
    return undefined
  }
}

/** In clock ticks since boot. With the id, it names one process for good. */
const startTimeOf = (pid: number): number | undefined => {
  const stat = fromProc(pid, "stat")
  return stat === undefined ? undefined : Number(stat.slice(stat.lastIndexOf(") ") + 2).split(" ")[19])
}

/** An id that a dead gateway left may be any other process's by now. */
const isGateway = (pid: number, startTime: unknown): boolean => {
  if (pid <= 0 || !isRunning(pid)) return false
  const now = startTimeOf(pid)
  if (typeof startTime === "number" && now !== undefined && now !== startTime) return false
  const command =
    fromProc(pid, "cmdline") ?? spawnSync("/bin/ps", ["-o", "command=", "-p", String(pid)], { encoding: "utf8" }).stdout
  return /gateway/.test(command ?? "") || (now !== undefined && now === startTime && command !== "")
}

const make = ({ host }: Launch["Type"], launchProfile: string): GatewayHomes["Type"] => {
  const record = {
    pid: host.pid,
    kind: "hermes-gateway",
    argv: process.argv.slice(1),
    start_time: startTimeOf(host.pid) ?? null
  }

  const holderOf = ({ name, directory }: Profile, isHeld: boolean): Holder | undefined => {
    const written = readJson(`${directory}/gateway.pid`) ?? {}
    // With no start time to go by, as on macOS, only the lock shows that one of ours lives.
    if (!isHeld && written.start_time === null && "launch_profile" in written) return undefined
    const pid = gatewayPids([directory]).find(
      (each) => (isHeld || each !== host.pid) && isGateway(each, written.start_time)
    )
    if (pid === undefined && !isHeld) return undefined
    const owner = profileName(String(written.launch_profile ?? name)) ?? name
    const state = stateOf(profileAt(host.root, owner))
    const isOurs = state.pid === written.pid && Predicate.isRecord(state.hermes_policy)
    const status = isOurs ? (state.hermes_policy as unknown as GatewayStatus) : undefined
    return { pid, launchProfile: owner, isSupervised: written.supervised === true, status }
  }

  const writeJson = (path: string, json: unknown): ReturnType<typeof replaceFile> =>
    Effect.flatMap(writeTarget(path), (target) => replaceFile(target, `${JSON.stringify(json)}\n`))

  const changeState = ({ directory }: Profile, fields: object): ReturnType<typeof replaceFile> => {
    const path = `${directory}/gateway_state.json`
    const change = Effect.suspend(() =>
      writeJson(path, { ...readJson(path), ...fields, updated_at: new Date().toISOString() })
    )
    return withLock(path, change)
  }

  const writeState = (profile: Profile, fields: object): ReturnType<typeof replaceFile> =>
    changeState(profile, { ...record, ...fields })

  const stateOf = ({ directory }: Profile): Readonly<Record<string, unknown>> =>
    readJson(`${directory}/gateway_state.json`) ?? {}

  const take = (profile: Profile): ReturnType<GatewayHomes["Type"]["claim"]> =>
    Effect.gen(function* () {
      const [lockPath, pidPath] = [`${profile.directory}/gateway.lock`, `${profile.directory}/gateway.pid`]
      const attempt = writing(lockPath, () => lockFile(lockPath, "exclusive"))
      // Whoever only looks holds the lock for an instant.
      const lock = yield* Effect.filterOrElse(attempt, Predicate.isNumber, () => Effect.zipRight(pause(100), attempt))
      if (lock === "held") return holderOf(profile, true)
      yield* Effect.addFinalizer(() => Effect.sync(() => fs.closeSync(lock)))
      const older = holderOf(profile, false)
      if (older !== undefined) return older
      yield* writeJson(pidPath, { ...record, launch_profile: launchProfile, supervised: host.supervised })
      yield* Effect.addFinalizer(() => Effect.ignore(writing(pidPath, () => fs.rmSync(pidPath))))
      const stopped = { gateway_state: "stopped", active_agents: 0, platforms: {}, hermes_policy: undefined }
      if (profile.name !== launchProfile) return undefined
      yield* writeState(profile, {
        ...stopped,
        gateway_state: "starting",
        desired_state: "running",
        restart_pid: undefined
      })
      yield* Effect.addFinalizer(() => Effect.ignore(writeState(profile, stopped)))
      return undefined
    }).pipe(Effect.uninterruptible)

  return {
    holder: (profile) => Effect.sync(() => holderOf(profile, isLocked(`${profile.directory}/gateway.lock`))),
    claim: (profile) =>
      Effect.gen(function* () {
        const scope = yield* Effect.scope
        const target = yield* writeTarget(`${profile.directory}/gateway.pid`)
        return yield* withLock(target, Effect.provideService(take(profile), Scope.Scope, scope))
      }),
    wish: (profile) =>
      Effect.sync(() => {
        const { desired_state: desired, gateway_state: last } = stateOf(profile)
        const state = desired ?? last
        return state === undefined
          ? undefined
          : /^(running|draining|degraded)$/.test(String(state))
            ? "running"
            : "stopped"
      }),
    terminate: (profile, pid, then) =>
      Effect.zipRight(
        changeState(profile, { desired_state: then, restart_pid: then === "running" ? pid : undefined }),
        writing(`a signal to process ${pid}`, () => void (isRunning(pid) && process.kill(pid, "SIGTERM")))
      ),
    isRestarting: (profile) => Effect.sync(() => stateOf(profile).restart_pid === host.pid),
    publish: (profile, status) =>
      writeState(profile, {
        gateway_state: status.state,
        active_agents: status.activeTurns,
        served_profiles: status.profiles,
        platforms: Object.fromEntries(
          status.bots
            .filter((bot) => bot.profile === profile.name)
            .map(({ platform, state }) => [platform, { state: state === "failed" ? "fatal" : state }])
        ),
        hermes_policy: status
      })
  }
}

export const layer: Layer.Layer<GatewayHomes, never, Launch | Profiles> = Layer.effect(
  GatewayHomes,
  Effect.zipWith(Launch, Profiles, (launch, { launchProfile }) => make(launch, launchProfile))
)
