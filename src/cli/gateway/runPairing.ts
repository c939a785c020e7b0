import * as Effect from "effect/Effect"
import { chatPlatformNamed, chatPlatforms } from "../../domain/config/platformNames.js"
import { describeAccessRule } from "../../domain/gateway/authorize.js"
import type { Paired } from "../../domain/gateway/pairing.js"
import { approveCode, clearPending, listPending } from "../../domain/gateway/pairing.js"
import { closest, didYouMean } from "../../domain/text/closest.js"
import { visible } from "../../domain/text/visible.js"
import * as PairingsFiles from "../../layers/gateway/PairingsFiles.js"
import { revokeAccess } from "../../programs/gateway/revokeAccess.js"
import { hint } from "../../programs/profile/hint.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Pairings } from "../../services/gateway/Pairings.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { columns, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"

type Pairing<A> = Effect.Effect<A, Explained, CliServices | ProfileConfig | Pairings>
type Run<Input = unknown> = (input: Input & { readonly json: boolean }) => Effect.Effect<number, Explained, CliServices>

const done = (action: Pairing<void>): Effect.Effect<number, Explained, CliServices> =>
  action.pipe(Effect.as(0), withProfile(), Effect.provide(PairingsFiles.layer))

const refused = (message: string): Pairing<never> => Effect.fail({ _tag: "PairingRefused", message })

/** One of ours, or one of Hermes Agent's that has files here. */
const platformNamed = (word: string): Pairing<string> =>
  Effect.gen(function* () {
    const name =
      chatPlatformNamed(word) ?? (yield* (yield* Pairings).platforms).find((each) => each === word.toLowerCase())
    if (name !== undefined) return name
    const hint = didYouMean(closest(word, chatPlatforms)) || ` Use one of ${chatPlatforms.join(", ")}.`
    return yield* new UsageError({ message: `'${visible(word)}' is not a platform.${hint}` })
  })

const describe = ({ user, userName }: Paired): string => visible(userName === "" ? user : `${user} (${userName})`)

const toJson = (platform: string, { user, userName }: Paired): Readonly<Record<string, string>> => ({
  platform,
  user_id: user,
  user_name: userName
})

export const listPairings: Run = ({ json }) =>
  Effect.gen(function* () {
    const store = yield* Pairings
    const all = yield* Effect.forEach(yield* store.platforms, (platform) =>
      Effect.all({
        platform: Effect.succeed(platform),
        pending: store.change(platform, listPending),
        approved: store.approved(platform)
      })
    )
    const pending = all.flatMap(({ platform, pending }) => pending.map((each) => ({ platform, ...each })))
    const approved = all.flatMap(({ platform, approved }) => approved.map((each) => ({ platform, ...each })))
    if (json)
      return yield* printJson({
        pending: pending.map((each) => ({
          ...toJson(each.platform, each),
          request_id: each.id,
          created_at: each.since
        })),
        approved: approved.map((each) => ({ ...toJson(each.platform, each), approved_at: each.since }))
      })
    const age = (since: number): string => `${Math.max(0, Math.floor((Date.now() / 1000 - since) / 60))} min ago`
    const waiting = columns(
      pending.map((each) => [each.platform, each.id || "(by code only)", age(each.since), describe(each)]),
      "  "
    )
    const paired = columns(
      approved.map((each) => [each.platform, describe(each)]),
      "  "
    )
    yield* print(
      [
        waiting.length === 0 ? "No request is waiting." : "Waiting:",
        ...waiting,
        paired.length === 0 ? "Nobody is paired." : "Paired:",
        ...paired
      ].join("\n")
    )
  }).pipe(done)

export const approvePairing: Run<{ readonly platform: string; readonly code: string }> = (input) =>
  Effect.gen(function* () {
    const platform = yield* platformNamed(input.platform)
    const { name } = (yield* ProfileConfig).profile
    const result = yield* (yield* Pairings).change(platform, approveCode(input.code))
    if ("lockedFor" in result)
      return yield* refused(
        result.lockedFor > 0
          ? `Pairing on ${platform} is locked after five wrong codes. Try again in ${Math.ceil(result.lockedFor / 60)} min.`
          : `No request on ${platform} in profile '${name}' has that code. A code lasts an hour. Check -p, or ask the user to write again.`
      )
    yield* input.json
      ? printJson(toJson(platform, result))
      : print(`${describe(result)} can now talk to profile '${name}' on ${platform}.`)
  }).pipe(done)

export const revokePairing: Run<{ readonly platform: string; readonly user: string }> = (input) =>
  Effect.gen(function* () {
    const platform = yield* platformNamed(input.platform)
    const user = visible(input.user)
    const { removedFrom, remaining } = yield* revokeAccess(platform, input.user)
    const still = remaining && describeAccessRule(remaining)
    if (input.json)
      yield* printJson({ platform, user_id: input.user, removed_from: removedFrom, still_allowed_by: still ?? null })
    else if (removedFrom.length > 0) yield* print(`Took ${user} on ${platform} out of ${removedFrom.join(" and ")}.`)
    if (still !== undefined) return yield* refused(`${user} can still get in, by ${still}. Change that too.`)
    if (removedFrom.length === 0)
      return yield* refused(yield* hint(`${user} is not paired on ${platform}. \`hermes pairing list\` shows who is.`))
  }).pipe(done)

export const clearPairings: Run<{ readonly platform: string | undefined }> = (input) =>
  Effect.gen(function* () {
    const store = yield* Pairings
    const platforms = input.platform === undefined ? yield* store.platforms : [yield* platformNamed(input.platform)]
    const counts = yield* Effect.forEach(platforms, (platform) => store.change(platform, clearPending))
    const cleared = counts.reduce((sum, count) => sum + count, 0)
    yield* input.json ? printJson({ cleared }) : print(`Dropped ${cleared} request${cleared === 1 ? "" : "s"}.`)
  }).pipe(done)
