import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Managed } from "../../domain/config/Managed.js"

/** The administrator's directory. It only reads: file permissions are what enforce it. */
export class ManagedScope extends Context.Tag("hermes/ManagedScope")<
  ManagedScope,
  {
    /** The same object for as long as nothing has changed. */
    readonly read: Effect.Effect<Managed>
    /** The directory and its files, as far as this user can write to them. */
    readonly writable: Effect.Effect<ReadonlyArray<string>>
  }
>() {}
