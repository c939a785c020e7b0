/** One preview, from its sandbox to its list of changes. */
import { closeSync, openSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Scope from "effect/Scope"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { Preview, PreviewUnavailable } from "../../domain/sandbox/preview/Preview.js"
import type { CommandOutcome } from "../../domain/terminal/Command.js"
import type { Notices } from "../../services/Notices.js"
import type { PreviewRequest } from "../../services/preview/Previews.js"
import type { Sandbox } from "../../services/sandbox/Backends.js"
import type { RunError } from "../../services/sandbox/SandboxPool.js"
import { causeOf } from "../os/systemError.js"
import { Channel } from "../terminal/Channel.js"
import { SessionState } from "../terminal/SessionState.js"
import { ShellSlots } from "../terminal/ShellSlots.js"
import { listChanges } from "./listChanges.js"
import { openSandbox } from "./openSandbox.js"
import { scratchFolder } from "./scratchFolder.js"
import { findSite, unavailable } from "./site.js"

/** With no `state`, the channel hands over no credential file, and leaves those of other sandboxes alone. */
const policyOf = <E>({ policy, spec, cwd, variables }: PreviewRequest<E>): TerminalPolicy => ({
  ...policy,
  backend: spec.sandbox.backend,
  sandbox: spec.sandbox,
  cwd,
  environment: new Map(Array.from(variables, ([name, value]) => [name, Redacted.make(value)])),
  startupFiles: spec.projectAt === undefined ? policy.startupFiles : [],
  credentialFiles: { ...policy.credentialFiles, paths: [], state: "" }
})

const runIn = <E>(
  sandbox: Sandbox,
  request: PreviewRequest<E>,
  notices: Notices["Type"]
): Effect.Effect<CommandOutcome, RunError | E> => {
  const policy = policyOf(request)
  const host = { sandbox, key: "preview", backend: policy.backend, slots: new ShellSlots() }
  const channel = new Channel(host, new SessionState(), notices)
  const { command, stdin, stdout, stderr } = request
  return channel
    .run<E>(policy, {
      ...{ command, stdin, stdout, stderr, session: "preview", profile: policy.profile },
      policy: Effect.succeed(policy),
      checks: {
        beforeSandbox: () => Effect.succeed("go ahead"),
        beforeRun: (_, state) => Effect.as(request.beforeRun(state), "go ahead")
      }
    })
    .pipe(
      Effect.flatMap((outcome) => Effect.orDie(Effect.fromNullable(outcome))),
      Effect.ensuring(channel.close())
    )
}

/** An open folder keeps an overlay readable after its sandbox has ended. */
const keepOpen = (path: string): Effect.Effect<string, PreviewUnavailable, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.try({
      try: () => openSync(path, "r"),
      catch: (error) => unavailable({ reason: `cannot read the overlay through /proc (${causeOf(error)}).` })
    }),
    (descriptor) => Effect.sync(() => closeSync(descriptor))
  ).pipe(Effect.map((descriptor) => `/proc/self/fd/${descriptor}`))

export const runPreview = <E>(
  request: PreviewRequest<E>,
  notices: Notices["Type"]
): Effect.Effect<Preview, PreviewUnavailable | RunError | E> =>
  Effect.gen(function* () {
    const { spec, secrets } = request
    const site = yield* findSite(spec)
    const { root, outside = root } = site.location
    const folder = yield* scratchFolder(spec.sandbox.project.root, [root, outside])
    const scope = yield* Effect.scope
    // The sandbox ends first, so that no process of the command's can change what is being compared.
    const { outcome, views } = yield* Effect.scoped(
      Effect.gen(function* () {
        const opened = yield* openSandbox(spec, site, folder, secrets)
        const views = yield* Effect.forEach(opened.overlays, (overlay) =>
          Effect.map(Scope.extend(keepOpen(opened.root + overlay.path), scope), (merged) => ({ overlay, merged }))
        )
        return { views, outcome: yield* runIn(opened.sandbox, request, notices) }
      })
    )
    const listings = views.map(({ overlay, merged }) => listChanges(overlay, merged, root))
    return {
      ...outcome,
      changes: listings.flatMap(({ changes }) => changes).sort((left, right) => (left.path < right.path ? -1 : 1)),
      gaps: listings.some(({ hasHoles }) => hasHoles) ? ["some folders could not be read"] : []
    }
  }).pipe(Effect.scoped)
