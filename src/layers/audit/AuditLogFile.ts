import { userInfo } from "node:os"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type { AuditEntry, Decided, Outcome } from "../../domain/audit/AuditEntry.js"
import { redactEntry } from "../../domain/audit/redactEntry.js"
import { shorten } from "../../domain/audit/shorten.js"
import { WriteFailed } from "../../domain/config/errors.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { redactCommand } from "../../domain/config/secrets/redact.js"
import type { Profile } from "../../domain/host/Profile.js"
import { defaultProfile } from "../../domain/host/Profile.js"
import { CommandRefused } from "../../domain/terminal/errors.js"
import { visible } from "../../domain/text/visible.js"
import type { AuditLog, AuditSink } from "../../services/audit/AuditLog.js"
import type { Notices } from "../../services/Notices.js"
import { randomHex } from "../os/random.js"
import { writing } from "../os/replaceFile.js"
import type { LogPlace } from "./appendLine.js"
import { appendLine } from "./appendLine.js"
import { rotate, rotateAtBytes } from "./rotation.js"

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

export const make = (
  profile: Profile,
  resolution: Effect.Effect<Resolution>,
  notices: Notices["Type"],
  sink?: AuditSink
): AuditLog["Type"] => {
  const path = `${profile.directory}/logs/audit.jsonl`
  // A deleted profile whose directory came back would exist again, without its policy.
  const place: LogPlace = { path, within: profile.name === defaultProfile ? "/" : profile.directory }

  const rotateOrWarn = Effect.catchAll(
    Effect.suspend(() => rotate(path)),
    ({ reason }) => notices.warn(`Cannot rotate the audit log ${path}: ${reason}. It grows until that is fixed.`)
  )

  const append = (entry: AuditEntry): Effect.Effect<void, WriteFailed> => {
    const line = visible(JSON.stringify(entry))
    const below = (limit: number): Effect.Effect<boolean, WriteFailed> =>
      writing(path, () => appendLine(place, line, limit))
    return Effect.flatMap(below(rotateAtBytes), (written) =>
      written ? Effect.void : Effect.zipRight(rotateOrWarn, below(Number.POSITIVE_INFINITY))
    )
  }

  const write = (entry: AuditEntry, isEnforced: boolean): Effect.Effect<void, WriteFailed> => {
    if (sink === undefined) return append(entry)
    const sent = Effect.catchAllCause(
      Effect.suspend(() => sink(entry)),
      (cause) =>
        new WriteFailed({
          path: "to the program's sink",
          reason: Cause.prettyErrors(cause)[0]?.message ?? "interrupted"
        })
    )
    if (!isEnforced) return sent
    // A sink that fails stops the action, which the file must then not show as allowed. It keeps nothing else out.
    if (entry.event === "decision" && entry.allowed) return Effect.zipRight(sent, append(entry))
    return Effect.flatMap(Effect.either(append(entry)), (appended) => Effect.zipRight(sent, appended))
  }

  const warn = ({ path, reason }: WriteFailed): Effect.Effect<void> =>
    notices.warn(`Cannot write the audit log ${path}: ${reason}. Commands go unrecorded until that is fixed.`)

  const refuse = ({ path, reason }: WriteFailed): CommandRefused =>
    new CommandRefused({
      reason: `the audit log ${path} cannot be written (${reason}), and the managed policy requires it. Fix that and retry.`
    })

  const recordOutcome =
    (decision: AuditEntry, isEnforced: boolean) =>
    ({ status, exit_code }: Outcome): Effect.Effect<void> =>
      Effect.catchAll(
        Effect.suspend(() =>
          write({ ...decision, time: new Date().toISOString(), event: "outcome", status, exit_code }, isEnforced)
        ),
        warn
      )

  return {
    record: (decided) =>
      Effect.flatMap(resolution, ({ redact, managed }) => {
        const decision = redactEntry(toEntry(profile, decided), (text) => shorten(redactCommand(redact(text))))
        const written = Effect.catchAll(write(decision, managed.enforce), (failure) =>
          managed.enforce && decided.allowed ? refuse(failure) : warn(failure)
        )
        return Effect.as(written, decided.allowed ? recordOutcome(decision, managed.enforce) : () => Effect.void)
      }),
    fault: writing(path, () => appendLine(place, "", 0)).pipe(
      Effect.match({
        onSuccess: () => undefined,
        onFailure: ({ reason }) => `Cannot write the audit log ${path}: ${reason}.`
      })
    ),
    read: Effect.gen(function* () {
      const { readPages } = yield* Effect.promise(() => import("./readPages.js"))
      // A value may have become a known secret since it was written.
      const { redact } = yield* resolution
      const pages = yield* readPages(path, notices)
      return pages.map((page) => Effect.map(page, (entries) => entries.map((entry) => redactEntry(entry, redact))))
    })
  }
}
