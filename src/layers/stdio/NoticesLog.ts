import * as Effect from "effect/Effect"
import type { Notices } from "../../services/Notices.js"

/** Delivers each distinct warning once. */
export const once = (deliver: (text: string) => Effect.Effect<void>): Pick<Notices["Type"], "warn" | "warnings"> => {
  const delivered = new Set<string>()
  return {
    warn: (text) => Effect.suspend(() => (delivered.size === delivered.add(text).size ? Effect.void : deliver(text))),
    warnings: Effect.sync(() => [...delivered])
  }
}

/** Notices go to the Effect logger of whoever caused them. */
export const make = (): Notices["Type"] => ({
  ...once(Effect.logWarning),
  inform: Effect.logInfo,
  progress: (text) => (text === "" ? Effect.void : Effect.logDebug(text))
})
