import * as Effect from "effect/Effect"
import { printable } from "../../domain/text/printable.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { conformanceChecks } from "../../programs/sandbox/conformance/suite.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { painter, print, printJson } from "../core/output.js"

interface Result {
  readonly name: string
  readonly status: "ok" | "failed" | "skipped"
  readonly error: string | null
}

export const check = ({ json }: { readonly json: boolean }): Effect.Effect<number, Explained, CliServices> =>
  Effect.gen(function* () {
    const { backend, profile } = yield* (yield* TerminalScope).policy
    const paint = yield* painter
    const checks: Array<Result> = []
    // A backend that is down would fail each of the others in the same way, and slowly.
    let isDown = false
    for (const { name, run } of conformanceChecks) {
      if (isDown) {
        checks.push({ name, status: "skipped", error: null })
        continue
      }
      const failure = yield* Effect.match(run, { onSuccess: () => undefined, onFailure: (error) => error })
      isDown = failure?._tag === "BackendFailed" || failure?._tag === "PolicyUnavailable"
      checks.push({ name, status: failure ? "failed" : "ok", error: failure?.message ?? null })
      if (json) continue
      yield* print(`${failure ? paint("red", "failed") : paint("green", "ok    ")}  ${name}`)
      if (failure) yield* print(`        ${printable(failure.message)}`)
    }
    const passed = checks.filter(({ status }) => status === "ok").length
    const ok = passed === checks.length
    const summary = `${passed} of ${checks.length} checks passed on the ${backend} backend.${isDown ? " The rest did not run." : ""}`
    yield* json ? printJson({ ok, profile, backend, checks }) : print(summary)
    return ok ? 0 : 1
  }).pipe(withProfile())
