import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Projects } from "../../domain/approvals/OwnRule.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"

/** One profile's terminal policy, as its files say now. It starts no process. */
export class TerminalScope extends Context.Tag("hermes/TerminalScope")<
  TerminalScope,
  {
    readonly profile: string
    readonly policy: Effect.Effect<TerminalPolicy, PolicyUnavailable>
    /** The projects' rules that hold in these directories of the host, as their files say now. */
    readonly projectsAt: (directories: ReadonlyArray<string>) => Effect.Effect<Projects>
    /** The gateways that the profile's files, and the root's, say are running. */
    readonly gatewayPids: Effect.Effect<ReadonlyArray<number>>
  }
>() {}
