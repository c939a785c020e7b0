import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { describeSandbox } from "../../domain/sandbox/SandboxSpec.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"

/** Where commands run, in one sentence for a prompt. When the policy is unavailable there is no hint, never a guess. */
export const describeTerminal: Effect.Effect<Option.Option<string>, never, TerminalScope | SecretScope> = Effect.gen(
  function* () {
    const { backend, sandbox } = yield* (yield* TerminalScope).policy
    return Option.some(
      yield* (yield* SecretScope).redact(`Commands run on the ${backend} backend: ${describeSandbox(sandbox)}.`)
    )
  }
).pipe(Effect.catchTag("PolicyUnavailable", () => Effect.succeedNone))
