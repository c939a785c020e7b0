import * as Effect from "effect/Effect"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { causeOf } from "../../os/systemError.js"

export const failed = (reason: string): BackendFailed => new BackendFailed({ backend: "ssh", reason })

export const attempt = <A>(action: () => A, explain: (cause: string) => string): Effect.Effect<A, BackendFailed> =>
  Effect.try({ try: action, catch: (error) => failed(explain(causeOf(error))) })

/** A failure of the network, which unlike a refused login or host key may pass by itself. */
export class Unreachable {
  readonly _tag = "Unreachable"
  constructor(readonly reason: string) {}
}
