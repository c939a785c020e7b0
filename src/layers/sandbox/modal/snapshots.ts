/** Sharing a persistent sandbox between processes. The last to leave saves its files and stops it. */
import * as Effect from "effect/Effect"
import type { Sandbox as Machine } from "modal"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { isRunning, processSpace } from "../../os/processes.js"
import { randomHex } from "../../os/random.js"
import { unlessMissing } from "./failed.js"
import type { Ledger, Subject } from "./ledger.js"
import { allLedgers, amend } from "./ledger.js"
import { findMachine, terminate } from "./machine.js"

const snapshotSeconds = 300

/** Deletes the superseded snapshots that no sandbox runs from. One that fails stays listed for the next time. */
export const deleteSuperseded = (subject: Subject, { superseded }: Ledger): Effect.Effect<void, BackendFailed> => {
  const inUse = new Set(allLedgers(subject.account).map(({ runsFrom }) => runsFrom))
  return Effect.forEach(
    superseded.filter((id) => !inUse.has(id)),
    (id) =>
      Effect.andThen(
        subject.account.call("delete a snapshot", ({ images }) => images.delete(id).catch(unlessMissing)),
        amend(subject, (ledger) => ({ ...ledger, superseded: ledger.superseded.filter((other) => other !== id) }))
      ),
    { discard: true }
  )
}

const withSnapshot = (ledger: Ledger, taken: NonNullable<Ledger["snapshot"]>): Ledger => {
  const [kept, dropped] =
    (ledger.snapshot?.takenAt ?? 0) > taken.takenAt ? [ledger.snapshot, taken] : [taken, ledger.snapshot]
  // A sandbox in which nothing changed may yield the same image again.
  const superseded = [...ledger.superseded, ...(dropped ? [dropped.imageId] : [])].filter((id) => id !== kept?.imageId)
  return { ...ledger, snapshot: kept, superseded }
}

/**
 * A snapshot takes too long to hold the lock for. So whoever opens the sandbox meanwhile is noticed afterwards, by the
 * count of `openings`, and takes over. If the snapshot fails the sandbox stays up, for another try.
 */
export const saveAndStop = (subject: Subject, machine: Machine, before: Ledger): Effect.Effect<void, BackendFailed> =>
  Effect.gen(function* () {
    const { account } = subject
    // Later than the last one, even if the clock was set back.
    const takenAt = Math.max(Date.now(), (before.snapshot?.takenAt ?? 0) + 1)
    const { imageId } = yield* account.call(
      "take a snapshot",
      () => machine.snapshotFilesystem({ timeoutMs: snapshotSeconds * 1000, ttlMs: null }),
      { seconds: snapshotSeconds + 5 }
    )
    yield* amend(subject, (ledger) => withSnapshot(ledger, { imageId, takenAt }))
    const stopped = yield* amend(subject, (ledger) =>
      ledger.openings === before.openings
        ? Effect.as(terminate(account, machine, true), { ...ledger, runsFrom: undefined })
        : ledger
    )
    yield* Effect.ignore(deleteSuperseded(subject, stopped))
  }).pipe(Effect.ensuring(Effect.sync(() => machine.detach())))

const mayLive = (user: string): boolean => {
  const [pid, space] = user.split("@")
  return space !== processSpace() || isRunning(Number(pid))
}

/** Gives the name to leave by. */
export const join = (subject: Subject): Effect.Effect<string, BackendFailed> =>
  Effect.suspend(() => {
    const user = [process.pid, processSpace(), randomHex(12)].join("@")
    return Effect.as(
      amend(subject, (ledger) => ({ ...ledger, users: [...ledger.users, user], openings: ledger.openings + 1 })),
      user
    )
  })

/** The ledger's lock makes exactly one of two that leave at once the last. */
export const leave = (
  subject: Subject,
  user: string,
  isHeldElsewhere: Effect.Effect<boolean>
): Effect.Effect<void, BackendFailed> =>
  Effect.gen(function* () {
    const left = yield* amend(subject, (ledger) =>
      Effect.map(isHeldElsewhere, (isHeld) => ({
        ...ledger,
        users: isHeld ? ledger.users.filter((other) => other !== user && mayLive(other)) : []
      }))
    )
    if (left.users.length > 0) return
    const machine = yield* findMachine(subject)
    if (machine === undefined) return
    yield* saveAndStop(subject, machine, left).pipe(
      // A process that came and went meanwhile may have saved and stopped it under us.
      Effect.catchAll((error) =>
        Effect.flatMap(
          amend(subject, (ledger) => ledger),
          ({ openings }) => (openings > left.openings ? Effect.void : error)
        )
      )
    )
  })
