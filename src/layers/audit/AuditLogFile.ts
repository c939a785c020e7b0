import { userInfo } from "node:os"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type { AuditEntry, Decided, Outcome } from "../../domain/audit/AuditEntry.js"
import { copiesOf } from "../../domain/audit/copies.js"
import { redactEntry } from "../../domain/audit/redactEntry.js"
import { shorten } from "../../domain/audit/shorten.js"
import type { WriteFailed } from "../../domain/config/errors.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { redactCommand } from "../../domain/config/secrets/redact.js"
import type { Profile } from "../../domain/host/Profile.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { CommandRefused } from "../../domain/terminal/errors.js"
import { visible } from "../../domain/text/visible.js"
import type { AuditLog, AuditPage, AuditSink } from "../../services/audit/AuditLog.js"
import type { Notices } from "../../services/Notices.js"
import { randomHex } from "../os/random.js"
import { appendEntry, rotate, withOpenLog } from "./appendEntry.js"
import { whileLocked } from "./appendLock.js"
import { claimSending, stateOf } from "./copyFiles.js"
import type { LogPlace } from "./logFiles.js"
import { logOf } from "./logFiles.js"

/** From the user database, as anyone can set `USER`. In a container there may be no entry. */
const lookUpAccount = (): string => {
  try {
    return userInfo().username
  } catch {
    return `uid ${process.getuid?.()}`
  }
}

let account: string | undefined

const accountName = (): string => {
  account ??= lookUpAccount()
  return account
}

/** Field by field, so that the order is fixed and nothing else that the caller's object holds gets in. */
const toEntry = (profile: Profile, decided: Decided): AuditEntry => ({
  time: new Date().toISOString(),
  event: "decision",
  id: randomHex(16),
  user: decided.user ?? accountName(),
  profile: profile.name,
  surface: decided.surface,
  session: decided.session,
  backend: decided.backend,
  command: decided.command,
  cwd: decided.cwd,
  verdict: decided.verdict,
  allowed: decided.allowed,
  rule: decided.rule,
  rules: decided.rules,
  decided_by: decided.decided_by,
  rule_source: decided.rule_source,
  checkpoint: decided.checkpoint,
  status: decided.allowed ? null : "refused",
  exit_code: null
})

/** What could not take an entry, and why. */
interface Unrecorded {
  readonly target: string
  readonly reason: string
}

const reader = Effect.promise(() => import("./readLog.js"))

export const make = (
  profile: Profile,
  resolution: Effect.Effect<Resolution>,
  notices: Notices["Type"],
  sink?: AuditSink
): AuditLog["Type"] => {
  // A deleted profile whose directory came back would exist again, without its policy.
  const within = profile.name === defaultProfile ? "/" : profile.directory
  const place: LogPlace = { folder: `${profile.directory}/logs`, within }
  const inFile = ({ reason }: WriteFailed): Unrecorded => ({ target: logOf(place), reason })

  /** Nothing expires while the settings cannot be read. */
  const rotateOrWarn = ({ settings, problems }: Resolution): Effect.Effect<void> =>
    whileLocked(place, () => rotate(place)).pipe(
      Effect.zipRight(Effect.promise(() => import("./tidyArchives.js"))),
      Effect.flatMap(({ tidyArchives }) =>
        tidyArchives(place, problems.length === 0 ? settings["audit.retention_days"] : 0, copiesOf(settings))
      ),
      Effect.catchAll(({ path, reason }) =>
        notices.warn(`Cannot rotate the audit log at ${path}: ${reason}. It grows until that is fixed.`)
      )
    )

  const append = (entry: AuditEntry, resolved: Resolution): Effect.Effect<void, Unrecorded> => {
    const [json, copies] = [visible(JSON.stringify(entry)), copiesOf(resolved.settings)]
    const write = whileLocked(place, () => ({
      isFull: appendEntry(place, json),
      needsSender: copies.length > 0 && claimSending(place)
    }))
    const startSender = async (): Promise<void> => (await import("./startSender.js")).startSender({ place, copies })
    return Effect.matchEffect(write, {
      onFailure: (error) => Effect.fail(inFile(error)),
      onSuccess: ({ isFull, needsSender }) => {
        const rotated = isFull ? rotateOrWarn(resolved) : Effect.void
        return needsSender ? Effect.zipRight(Effect.promise(startSender), rotated) : rotated
      }
    })
  }

  const write = (entry: AuditEntry, resolved: Resolution): Effect.Effect<void, Unrecorded> => {
    if (sink === undefined) return append(entry, resolved)
    const sent = Effect.catchAllCause(
      Effect.suspend(() => sink(entry)),
      (cause) =>
        Effect.fail({ target: "to the program's sink", reason: Cause.prettyErrors(cause)[0]?.message ?? "interrupted" })
    )
    if (!resolved.managed.enforce && copiesOf(resolved.settings).length === 0) return sent
    // Under `enforce`, a sink that fails stops the action, which the file must then not show as allowed.
    if (resolved.managed.enforce && entry.event === "decision" && entry.allowed)
      return Effect.zipRight(sent, append(entry, resolved))
    return Effect.flatMap(Effect.either(append(entry, resolved)), (appended) => Effect.zipRight(sent, appended))
  }

  const warn = ({ target, reason }: Unrecorded): Effect.Effect<void> =>
    notices.warn(`Cannot write the audit log ${target}: ${reason}. Commands go unrecorded until that is fixed.`)

  const refuse = ({ target, reason }: Unrecorded): CommandRefused =>
    new CommandRefused({
      reason: `the audit log ${target} cannot be written (${reason}), and the managed policy requires it. Fix that and retry.`
    })

  const recordOutcome =
    (decision: AuditEntry, resolved: Resolution) =>
    ({ status, exit_code }: Outcome): Effect.Effect<void> =>
      Effect.catchAll(
        Effect.suspend(() =>
          write({ ...decision, time: new Date().toISOString(), event: "outcome", status, exit_code }, resolved)
        ),
        warn
      )

  /** A value may have become a known secret since it was written. */
  const redacted = (page: AuditPage): AuditPage =>
    Effect.zipWith(page, resolution, (entries, { redact }) => entries.map((entry) => redactEntry(entry, redact)))

  return {
    record: (decided) =>
      Effect.flatMap(resolution, (resolved) => {
        const { redact, managed } = resolved
        const decision = redactEntry(toEntry(profile, decided), (text) => shorten(redactCommand(redact(text))))
        const written = Effect.catchAll(write(decision, resolved), (failure) =>
          managed.enforce && decided.allowed ? refuse(failure) : warn(failure)
        )
        return Effect.as(written, decided.allowed ? recordOutcome(decision, resolved) : () => Effect.void)
      }),
    fault: Effect.match(
      whileLocked(place, () => withOpenLog(place, () => {})),
      { onSuccess: () => undefined, onFailure: ({ path, reason }) => `Cannot write the audit log ${path}: ${reason}.` }
    ),
    read: Effect.flatMap(reader, ({ readPages }) =>
      Effect.map(readPages(place, notices), (pages) => pages.map(redacted))
    ),
    follow: Effect.map(reader, ({ followLog }) => redacted(followLog(place))),
    verify: Effect.flatMap(reader, ({ verifyLog }) => verifyLog(place)),
    copies: ({ send }) =>
      Effect.gen(function* () {
        const copies = copiesOf((yield* resolution).settings)
        if (send) yield* Effect.promise(async () => (await import("./sendCopies.js")).sendCopies({ place, copies }))
        return copies.map((copy) => stateOf(place, copy))
      })
  }
}
