import * as Effect from "effect/Effect"
import type { PolicySurface } from "../../domain/policy/PolicyPage.js"
import { resolvePath } from "../../domain/text/paths.js"
import { visible } from "../../domain/text/visible.js"
import { mayExist } from "../../layers/os/attempt.js"
import { probeTargets } from "../../layers/policy/probeTargets.js"
import { availableResolution } from "../../programs/config/readSettings.js"
import type { Shown, Verified } from "../../programs/policy/showPolicy.js"
import { showPolicy, verifyPolicy } from "../../programs/policy/showPolicy.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import type { CommandServices } from "../../programs/terminal/runCommand.js"
import { withSession } from "../../programs/terminal/withSession.js"
import { Notices } from "../../services/Notices.js"
import { warnOfLostOverlay } from "../config/overlay.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { complain, painter, print, printJson } from "../core/output.js"
import { renderPage } from "./renderPage.js"

const verify = (shown: Shown): Effect.Effect<Array<Verified>, Explained, CommandServices> => {
  const { profile, host } = shown.policy.network.madeFrom()
  const { write, hidden } = shown.page.files
  const from = { cwd: write[0]?.path ?? host.cwd, home: host.home }
  const targets = probeTargets(
    profile.directory,
    host.home,
    hidden.map(({ value }) => resolvePath(value, from))
  )
  return Effect.scoped(Effect.flatMap(targets, (found) => verifyPolicy(shown, found)))
}

export const runPolicy = (
  surface: PolicySurface,
  options: { readonly json: boolean; readonly verify: boolean; readonly program: string | undefined }
): Effect.Effect<number, Explained, CliServices> =>
  Effect.gen(function* () {
    const shown = yield* showPolicy({ surface, program: options.program, exists: mayExist })
    const resolution = yield* availableResolution
    yield* warnOfLostOverlay(resolution)
    yield* Effect.forEach(shown.policy.warnings, (yield* Notices).warn)
    const paint = yield* painter
    if (!options.json) yield* print(resolution.redact(renderPage(shown.page, paint)))
    const verified = options.verify ? yield* verify(shown) : undefined
    if (options.json) yield* printJson({ ...shown.page, verified })
    else if (verified !== undefined) {
      const lines = verified.map(
        ({ claim, holds }) => `  ${holds ? paint("green", "ok    ") : paint("red", "FAILED")}  ${visible(claim)}`
      )
      yield* print(["", "Tried there, a command:", ...lines].join("\n"))
    }
    return verified?.some(({ holds }) => !holds) ? 1 : 0
  }).pipe(
    withSession({ surface: "exec" }),
    withProfile(),
    Effect.catchIf(
      ({ _tag }) => _tag === "PolicyUnavailable" || _tag === "BackendFailed",
      ({ message }) => Effect.as(complain(message), 125)
    )
  )

export { policySurfaces } from "../../domain/policy/PolicyPage.js"
