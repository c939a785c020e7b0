import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { portOf } from "../../domain/gateway/http.js"
import type { PlatformFailed } from "../../domain/gateway/Platform.js"
import { serveHealth } from "../../layers/gateway/http/health.js"
import { GatewayHomes } from "../../services/gateway/GatewayHomes.js"
import { UsageError } from "../core/UsageError.js"

/** Answers probes at HOST:PORT while the gateway runs. An IPv6 host needs no brackets, since a pod is told it without. */
export const withHealth =
  (address: string) =>
  <A, E, R>(
    gateway: Effect.Effect<A, E, R>
  ): Effect.Effect<
    A,
    E | UsageError | PlatformFailed,
    Exclude<Exclude<R, GatewayHomes>, Scope.Scope> | GatewayHomes
  > => {
    const [, host, digits = ""] = /^\[?(.+?)\]?:(\d+)$/.exec(address) ?? []
    const port = portOf(digits)
    if (host === undefined || !port)
      return new UsageError({ message: "--health takes HOST:PORT, such as 127.0.0.1:8640." })
    return Effect.scoped(Effect.provideServiceEffect(gateway, GatewayHomes, serveHealth({ host, port })))
  }
