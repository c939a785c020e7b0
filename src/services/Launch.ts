import * as Context from "effect/Context"
import type { Override } from "../domain/config/ConfigLayer.js"
import type { Host } from "../domain/host/Host.js"
import type { AuditSink } from "./audit/AuditLog.js"

/** What the process was started with, captured once. It is not authority: only `withProfile` gives that. */
export class Launch extends Context.Tag("hermes/Launch")<
  Launch,
  {
    readonly host: Host
    readonly environment: Readonly<Record<string, string>>
    /** The profile named by `-p`, the library's option or `HERMES_HOME`. Absent means the active one. */
    readonly profile: string | undefined
    /** Weaker than the profile's `config.yaml`. */
    readonly overlay: ReadonlyArray<Override>
    /** Stronger than the profile's `config.yaml`. */
    readonly flags: ReadonlyArray<Override>
    /** `/etc/hermes`, unless the embedding program says otherwise. */
    readonly systemDirectory: string
    /** Takes the place of the audit file, unless the managed policy is enforced: then it gets each entry as well. */
    readonly auditSink?: AuditSink | undefined
    /** The process serves one command of many, so it keeps what would make the next one start sooner. */
    readonly startsOften?: boolean | undefined
    /** Milliseconds since the epoch. */
    readonly startedAt: number
  }
>() {}
