/** Builds one profile's services. They share one resolution, which is what makes shown and run the same. */

import type { Stats } from "node:fs"
import { existsSync, statSync } from "node:fs"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { borrowsLogin, claudeLoginFile, liveToken } from "../../domain/agent/borrowedLogin.js"
import type { JsonObject } from "../../domain/config/AuthStore.js"
import { jsonFormat } from "../../domain/config/AuthStore.js"
import type { Edit } from "../../domain/config/edit.js"
import { applyEdit, fileFor } from "../../domain/config/edit.js"
import { describeProblem } from "../../domain/config/files/Problem.js"
import type { Dotenv } from "../../domain/config/files/parseDotenv.js"
import type { ConfigFiles, SourceFile } from "../../domain/config/files/SourceFile.js"
import { dotenvFormat, yamlFormat } from "../../domain/config/files/SourceFile.js"
import type { Managed } from "../../domain/config/Managed.js"
import { misnamedConfig } from "../../domain/config/misnamed.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { resolve } from "../../domain/config/resolve.js"
import type { FetchedSecrets } from "../../domain/config/secrets/fetched.js"
import type { Profile } from "../../domain/host/Profile.js"
import { filesOf, splitHome } from "../../domain/host/Profile.js"
import { toPolicy } from "../../domain/policy/TerminalPolicy.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import { SessionHistory } from "../../services/audit/SessionHistory.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import type { ManagedScope } from "../../services/config/ManagedScope.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { CronStore } from "../../services/cron/CronStore.js"
import type { Launch } from "../../services/Launch.js"
import type { Notices } from "../../services/Notices.js"
import type { ProfileServices } from "../../services/profile/Profiles.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import * as ConversationsSqlite from "../agent/ConversationsSqlite.js"
import { gatewayPids } from "../approvals/gatewayPids.js"
import * as AuditLogFile from "../audit/AuditLogFile.js"
import * as SessionHistorySqlite from "../audit/SessionHistorySqlite.js"
import * as CheckpointsFiles from "../checkpoints/CheckpointsFiles.js"
import { yamlCheckingOutline, yamlWithKeptOutline } from "../config/keptOutline.js"
import { projectReader } from "../config/projectRules.js"
import { fileReader, whileUnchanged } from "../config/watchFile.js"
import * as CronStoreFiles from "../cron/CronStoreFiles.js"
import { withLock } from "../os/lock.js"
import { readFile } from "../os/readFile.js"
import { replaceFile, writeTarget } from "../os/replaceFile.js"
import type { secretReader } from "../secrets/secretReader.js"
import { hasContainerHome } from "./hasContainerHome.js"

export interface ProcessServices {
  readonly launch: Launch["Type"]
  readonly managedScope: ManagedScope["Type"]
  readonly notices: Notices["Type"]
  /** Absent for the guard, which calls no secret manager. */
  readonly secretReader?: typeof secretReader
}

const statOf = (path: string): Stats | undefined => Option.getOrUndefined(Option.liftThrowable(() => statSync(path))())

/** A process started inside a profile's directory must not take that profile's `.env` for a project's. */
const startedInAProfile = ({ host }: Launch["Type"]): boolean => {
  const [here, root] = [statOf(splitHome(host.cwd).root), statOf(host.root)]
  return root !== undefined && here?.ino === root.ino && here.dev === root.dev
}

const allowsOthers = (path: string, bits: number): boolean => ((statOf(path)?.mode ?? 0) & bits) !== 0

const writeEdit = (profile: Profile, edit: Edit): ReturnType<ProfileConfig["Type"]["write"]> =>
  Effect.gen(function* () {
    const path = filesOf(profile.directory)[fileFor(edit.key)]
    const target = yield* writeTarget(path)
    return yield* withLock(
      target,
      Effect.gen(function* () {
        const bytes = yield* applyEdit(path, readFile(target), edit)
        if (bytes !== undefined) yield* replaceFile(target, bytes)
        return bytes !== undefined
      })
    )
  })

export const profileServices = (
  profile: Profile,
  isLaunchProfile: boolean,
  { launch, managedScope, notices, secretReader }: ProcessServices
): Context.Context<ProfileServices> => {
  const { host, environment, overlay, flags, startedAt } = launch
  const readConfig = fileReader(
    yamlFormat,
    filesOf(profile.directory).config,
    startedAt,
    launch.startsOften ? yamlWithKeptOutline : yamlCheckingOutline
  )
  const readEnv = fileReader(dotenvFormat, filesOf(profile.directory).env, startedAt)
  const readProject =
    isLaunchProfile && host.isService !== true && !startedInAProfile(launch)
      ? fileReader(dotenvFormat, `${host.cwd}/.env`, startedAt)
      : undefined
  const misnamed = misnamedConfig(profile.directory)
  const readAuth = fileReader(jsonFormat, `${profile.directory}/auth.json`, startedAt)
  const readLogin = fileReader(jsonFormat, `${host.home}/${claudeLoginFile}`, startedAt)

  const resolveFiles = (
    managed: Managed,
    config: ConfigFiles["config"],
    env: ConfigFiles["env"],
    project: SourceFile<Dotenv> | undefined,
    auth: SourceFile<JsonObject>,
    fetched?: FetchedSecrets,
    borrowedLogin?: string
  ): Resolution =>
    resolve({
      files: { config, env },
      managed,
      environment,
      auth: auth.content,
      fetched,
      borrowedLogin,
      launch: isLaunchProfile ? { project, overlay, flags } : undefined
    })
  const resolveOwn = whileUnchanged(resolveFiles)
  const resolveFetched = whileUnchanged(resolveFiles)
  const resolveBorrowing = whileUnchanged(resolveFiles)
  const borrows = whileUnchanged(borrowsLogin)
  const readSecrets = secretReader?.(profile, launch)
  let announced: Resolution | undefined
  const resolution = Effect.gen(function* () {
    const managed = yield* managedScope.read
    const config = yield* readConfig()
    const sources = [
      managed,
      config.state === "absent" && existsSync(misnamed.path) ? misnamed : config,
      yield* readEnv(),
      readProject && (yield* readProject()),
      yield* readAuth()
    ] as const
    const fromFiles = resolveOwn(...sources)
    const fetched = readSecrets && (yield* readSecrets(fromFiles))
    const own = fetched === undefined ? fromFiles : resolveFetched(...sources, fetched)
    const token = borrows(own) ? liveToken((yield* readLogin()).content, Date.now()) : undefined
    const resolved = token === undefined ? own : resolveBorrowing(...sources, fetched, token)
    if (resolved === announced) return resolved
    announced = resolved
    for (const warning of resolved.warnings) yield* notices.warn(describeProblem(warning))
    return resolved
  })
  /** A record is of the policy that has just been read, so the files need no second look. */
  const latest = Effect.suspend(() => (announced === undefined ? resolution : Effect.succeed(announced)))
  const policyOf = whileUnchanged((resolved: Resolution) =>
    toPolicy({
      resolution: resolved,
      profile,
      host,
      isLaunchProfile,
      hasContainerHome: hasContainerHome(profile, environment),
      exists: existsSync
    })
  )

  return Context.make(ProfileConfig, {
    profile,
    resolution,
    write: (edit) => writeEdit(profile, edit),
    envIsExposed: Effect.sync(
      () => allowsOthers(profile.directory, 0o011) && allowsOthers(filesOf(profile.directory).env, 0o044)
    )
  }).pipe(
    Context.add(TerminalScope, {
      profile: profile.name,
      policy: Effect.flatMap(resolution, policyOf),
      projectsAt: projectReader(host, startedAt),
      gatewayPids: Effect.sync(() => gatewayPids([profile.directory, host.root]))
    }),
    Context.add(SecretScope, {
      get: (name) => Effect.map(resolution, ({ variables }) => Option.fromNullable(variables.get(name)?.value)),
      redact: (text) => Effect.map(resolution, ({ redact }) => redact(text))
    }),
    Context.add(AuditLog, AuditLogFile.make(profile, latest, notices, launch.auditSink)),
    Context.add(Checkpoints, CheckpointsFiles.make(profile, host)),
    Context.add(CronStore, CronStoreFiles.make(profile)),
    Context.add(Conversations, ConversationsSqlite.make(profile)),
    Context.add(SessionHistory, SessionHistorySqlite.make(profile, host))
  )
}
