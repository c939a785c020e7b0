import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { WriteFailed } from "../../domain/config/errors.js"
import type { GatewayStatus, Holder } from "../../domain/gateway/GatewayStatus.js"
import type { Profile } from "../../domain/host/Profile.js"

/** Which process serves a profile. It uses Hermes Agent's lock and files, so neither product starts beside the other. */
export class GatewayHomes extends Context.Tag("hermes/GatewayHomes")<
  GatewayHomes,
  {
    readonly holder: (profile: Profile) => Effect.Effect<Holder | undefined>
    /** Holds the home until the scope closes or the process dies. If another has it, that one is the result. */
    readonly claim: (profile: Profile) => Effect.Effect<Holder | undefined, WriteFailed, Scope.Scope>
    /** Whether the operator last wanted the profile's own gateway to run. A machine that shuts down changes nothing. */
    readonly wish: (profile: Profile) => Effect.Effect<"running" | "stopped" | undefined>
    /** Sends the holder SIGTERM. With `running`, it finds `isRestarting` true. */
    readonly terminate: (profile: Profile, pid: number, then: "running" | "stopped") => Effect.Effect<void, WriteFailed>
    readonly isRestarting: (profile: Profile) => Effect.Effect<boolean>
    readonly publish: (profile: Profile, status: GatewayStatus) => Effect.Effect<void, WriteFailed>
  }
>() {}
