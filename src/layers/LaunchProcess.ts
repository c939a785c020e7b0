import { userInfo } from "node:os"
import { resolve } from "node:path"
import * as Option from "effect/Option"
import type { Override } from "../domain/config/ConfigLayer.js"
import { forServerPolicy } from "../domain/guard/hookEnvironment.js"
import { splitHome } from "../domain/host/Profile.js"
import { resolvePath } from "../domain/text/paths.js"
import type { AuditSink } from "../services/audit/AuditLog.js"
import type { Launch } from "../services/Launch.js"

export interface LaunchOptions {
  /** The launch profile: the one that inherits `environment`, `cwd` and `overlay`. Default: the active profile. */
  readonly profile?: string | undefined
  /** Default: `process.env`, as it is when the layer is built. */
  readonly environment?: Readonly<Record<string, string | undefined>> | undefined
  /** Default: the process's working directory. */
  readonly cwd?: string | undefined
  /** Settings by dotted key. They beat the profile's `.env`, and lose to its `config.yaml`. */
  readonly overlay?: Readonly<Record<string, unknown>> | undefined
  /** The managed directory when `HERMES_MANAGED_DIR` is unset, and the place of the marker that disables it. Default: `/etc/hermes`. */
  readonly systemDirectory?: string | undefined
  /** Gets each audit entry in place of `logs/audit.jsonl`. Under an enforced managed policy, the file is still written. */
  readonly auditSink?: AuditSink | undefined
}

/** What only the command line has. */
export interface CommandLine {
  readonly overlay: ReadonlyArray<Override>
  readonly flags: ReadonlyArray<Override>
  readonly isService?: boolean | undefined
  readonly startsOften?: boolean | undefined
}

const orElse = <A>(attempt: () => A, fallback: A): A =>
  Option.getOrElse(Option.liftThrowable(attempt)(), () => fallback)

const toOverrides = (overlay: LaunchOptions["overlay"] = {}): Array<Override> =>
  Object.entries(overlay)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([key, value]) => ({ key, value: typeof value === "string" ? value : JSON.stringify(value), via: "overlay" }))

/** The only place that reads `process.env` for policy. Nothing anywhere changes a variable in it. */
export const capture = (options: LaunchOptions, commandLine?: CommandLine): Launch["Type"] => {
  const environment: Readonly<Record<string, string>> = Object.fromEntries(
    Object.entries(forServerPolicy(options.environment ?? process.env)).filter(
      (entry): entry is [string, string] => entry[1] !== undefined
    )
  )
  // A user with no entry in the database, and a working directory that was deleted, both occur in containers.
  const accountHome = orElse(() => userInfo().homedir, "/")
  const home = environment.HOME || accountHome
  const cwd = resolvePath(options.cwd ?? ".", { cwd: orElse(() => process.cwd(), environment.PWD ?? home), home })
  const { root, profile } = splitHome(resolvePath(environment.HERMES_HOME?.trim() || "~/.hermes", { cwd, home }))
  const isService = commandLine?.isService === true
  const managed = environment.HERMES_MANAGED_DIR?.trim()
  return {
    host: {
      cwd: isService ? home : cwd,
      home,
      accountHome,
      root,
      uid: process.getuid?.() ?? 0,
      gid: process.getgid?.() ?? 0,
      pid: process.pid,
      isService,
      program: [process.execPath, ...process.argv.slice(1, 2)].join(" "),
      supervised: !/^\s*(|0|false|no|off)\s*$/i.test(environment.HERMES_SUPERVISED_CHILD ?? "")
    },
    environment: isService && managed ? { ...environment, HERMES_MANAGED_DIR: resolve(cwd, managed) } : environment,
    profile: options.profile ?? profile,
    overlay: commandLine?.overlay ?? toOverrides(options.overlay),
    flags: commandLine?.flags ?? [],
    systemDirectory: options.systemDirectory ?? "/etc/hermes",
    auditSink: options.auditSink,
    startsOften: commandLine?.startsOften,
    startedAt: Date.now()
  }
}
