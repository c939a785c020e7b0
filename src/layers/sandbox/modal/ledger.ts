/** What Modal cannot tell us of a persistent sandbox: which image is its snapshot, and who still uses it. A file each. */
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Ownership } from "../../../domain/sandbox/SandboxRecord.js"
import { withLock } from "../../os/lock.js"
import { replaceFile, writeTarget, writing } from "../../os/replaceFile.js"
import type { Account } from "./account.js"
import { failed } from "./failed.js"

const Ledger = Schema.Struct({
  version: Schema.Literal(1),
  digest: Schema.String.pipe(Schema.pattern(/^[0-9a-f]{32}$/)),
  installation: Schema.String,
  owner: Schema.String,
  environmentId: Schema.String,
  image: Schema.String,
  /** The processes that have it open, as `pid@space@random`. */
  users: Schema.Array(Schema.String),
  /** Counts every opening. If it grew during a snapshot, that may lack someone's files. */
  openings: Schema.Number,
  /** The image that the sandbox started from. It is there until the sandbox has been saved and stopped. */
  runsFrom: Schema.optional(Schema.String),
  snapshot: Schema.optional(Schema.Struct({ imageId: Schema.String, takenAt: Schema.Number })),
  /** Snapshots that are still to be deleted. */
  superseded: Schema.Array(Schema.String)
})

export type Ledger = typeof Ledger.Type

/** One sandbox of one account. */
export interface Subject extends Ownership {
  readonly account: Account
}

const read = (path: string): Ledger | undefined =>
  Option.liftThrowable(() => readFileSync(path, "utf8"))().pipe(
    Option.flatMap(Schema.decodeOption(Schema.parseJson(Ledger))),
    Option.getOrUndefined
  )

/** Those of the account's environment. One that cannot be read fails only its own sandbox. */
export const allLedgers = ({ spec, environmentId }: Account): Array<Ledger> =>
  Option.getOrElse(Option.liftThrowable(() => readdirSync(spec.ledgers))(), () => [])
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => read(`${spec.ledgers}/${name}`) ?? [])
    .filter((ledger) => ledger.environmentId === environmentId)

const isBlank = ({ users, runsFrom, snapshot, superseded }: Ledger): boolean =>
  users.length + superseded.length === 0 && runsFrom === undefined && snapshot === undefined

/** Changes the ledger under its lock, and gives the result. `change` must end well before a lock counts as abandoned. */
export const amend = (
  { account: { spec, environmentId }, digest, installation, owner }: Subject,
  change: (ledger: Ledger) => Ledger | Effect.Effect<Ledger, BackendFailed>
): Effect.Effect<Ledger, BackendFailed> =>
  Effect.gen(function* () {
    const path = yield* writeTarget(`${spec.ledgers}/${digest}.${encodeURIComponent(environmentId)}.json`)
    const identity = { version: 1, digest, installation, owner, environmentId, image: spec.image } as const
    const locked = Effect.gen(function* () {
      const old = existsSync(path) ? read(path) : { ...identity, users: [], openings: 0, superseded: [] }
      if (old === undefined)
        return yield* failed(
          `${path} is unreadable, damaged or from a newer hermes. Restore it, or delete it to start again from the image.`
        )
      const changed = change(old)
      const ledger = Effect.isEffect(changed) ? yield* changed : changed
      if (isBlank(ledger)) yield* writing(path, () => rmSync(path, { force: true }))
      else if (ledger !== old) yield* replaceFile(path, `${JSON.stringify(ledger, undefined, 2)}\n`)
      return ledger
    })
    return yield* withLock(path, locked)
  }).pipe(Effect.catchTag("WriteFailed", (error) => failed(`it cannot record its snapshots. ${error.message}`)))
