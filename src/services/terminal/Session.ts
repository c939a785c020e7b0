import * as Context from "effect/Context"

/** Names one conversation. Its directory, exports and shell live in the pool, apart for each profile. */
export class Session extends Context.Tag("hermes/Session")<Session, { readonly id: string | symbol }>() {}
