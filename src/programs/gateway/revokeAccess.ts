import * as Effect from "effect/Effect"
import type { AccessRule } from "../../domain/gateway/authorize.js"
import { authorize } from "../../domain/gateway/authorize.js"
import { sameId } from "../../domain/gateway/identity.js"
import { revokeUser } from "../../domain/gateway/pairing.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Pairings } from "../../services/gateway/Pairings.js"
import type { Notices } from "../../services/Notices.js"
import { changeSetting } from "../config/changeSetting.js"

export interface Revocation {
  /** `pairing`, and the variables that named the user. */
  readonly removedFrom: ReadonlyArray<string>
  /** What lets the user in all the same. */
  readonly remaining: AccessRule | undefined
}

/** Hermes Agent copies each paired user into the platform's allowlist, so the pairing file alone would not be enough. */
export const revokeAccess = Effect.fnUntraced(function* (
  platform: string,
  user: string
): Effect.fn.Return<
  Revocation,
  { readonly _tag: string; readonly message: string },
  ProfileConfig | Pairings | Notices
> {
  const config = yield* ProfileConfig
  const removedFrom = (yield* (yield* Pairings).change(platform, revokeUser(user))) ? ["pairing"] : []
  const before = yield* config.resolution
  for (const { source, via: name, value } of before.leaves.get(`${platform}.allow_from`)?.counted ?? []) {
    if (source !== "env" || name === undefined || !Array.isArray(value)) continue
    const listed: ReadonlyArray<string> = value
    const others = listed.filter((each) => !sameId(platform, each, user))
    if (others.length === listed.length) continue
    yield* changeSetting(name, others.length === 0 ? undefined : others.join(","))
    removedFrom.push(name)
  }
  const resolution = yield* config.resolution
  return { removedFrom, remaining: authorize({ resolution, platform, paired: [] }, user) }
})
