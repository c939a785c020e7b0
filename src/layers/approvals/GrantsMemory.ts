import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Grants } from "../../services/approvals/Grants.js"

const none: ReadonlySet<string> = new Set()

export const layer: Layer.Layer<Grants> = Layer.sync(Grants, () => {
  const sessions = new Map<string | symbol, Map<string, ReadonlySet<string>>>()
  return {
    of: (session, profile) => Effect.sync(() => sessions.get(session)?.get(profile) ?? none),
    add: (session, profile, rules) =>
      Effect.sync(() => {
        const profiles = sessions.get(session) ?? new Map<string, ReadonlySet<string>>()
        sessions.set(session, profiles.set(profile, new Set([...(profiles.get(profile) ?? []), ...rules])))
      }),
    end: (session, profile) =>
      Effect.sync(() => {
        if (profile !== undefined) sessions.get(session)?.delete(profile)
        if (profile === undefined || sessions.get(session)?.size === 0) sessions.delete(session)
      })
  }
})
