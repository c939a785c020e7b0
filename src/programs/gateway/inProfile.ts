import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { GatewayLog } from "../../services/gateway/GatewayLog.js"
import { withProfile } from "../profile/withProfile.js"
import { meteredFor } from "../telemetry/metrics.js"
import type { GatewayServices, InProfile } from "./RoutedMessage.js"

export interface Failure {
  readonly message: string
}

export const explainingDefects = <A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E | Failure, R> =>
  Effect.catchAllDefect(work, (defect) =>
    Effect.fail({ message: `Internal error: ${Cause.squash(Cause.die(defect))}. Please report it.` })
  )

export const logFailure = ({ message }: Failure): Effect.Effect<void, never, InProfile> =>
  Effect.flatMap(GatewayLog, ({ warn }) => warn(message))

/** Whatever goes wrong is logged, and ends only this work. A profile that was deleted meanwhile gets nothing done. */
export const inProfile = (
  profile: string,
  work: Effect.Effect<void, Failure, InProfile>
): Effect.Effect<void, never, GatewayServices> =>
  work.pipe(explainingDefects, Effect.catchAll(logFailure), meteredFor(profile), withProfile(profile), Effect.ignore)
