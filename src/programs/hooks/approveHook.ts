import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Answer } from "../../domain/approvals/Approval.js"
import type { Hook } from "../../domain/hooks/Hook.js"
import { acceptsAll } from "../../domain/hooks/Hook.js"
import { commandFor } from "../../domain/host/Profile.js"
import type { Ask } from "../../services/approvals/Approver.js"
import { Approver } from "../../services/approvals/Approver.js"
import { Grants } from "../../services/approvals/Grants.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { HookHost } from "../../services/hooks/HookHost.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import { Session } from "../../services/terminal/Session.js"

export type HookServices = HookHost | Approver | Grants | Session | ProfileConfig | Notices | Launch

const askAbout = Effect.fnUntraced(function* (
  ask: Ask,
  { event, command }: Hook
): Effect.fn.Return<Answer | "preview" | "timeout", never, HookServices> {
  const { profile, resolution } = yield* ProfileConfig
  const timeoutSeconds = (yield* resolution).settings["approvals.timeout"]
  const { cwd } = (yield* Launch).host
  const reason = `Your config names this as a ${event} hook. It runs on this machine, as you, outside any sandbox.`
  return yield* Effect.suspend(() =>
    ask({
      ...{ command, cwd, timeoutSeconds, profile: profile.name, backend: "local" },
      concerns: [{ rule: "hook", key: "shell hook", reason, safer: undefined, start: 0, end: command.length }],
      choices: ["once", "session", "always", "deny"]
    })
  ).pipe(
    Effect.timeout(Duration.seconds(timeoutSeconds)),
    Effect.catchAllCause((cause) =>
      Cause.isInterruptedOnly(cause) ? Effect.interrupt : Effect.succeed("deny" as const)
    )
  )
})

/** Whether the hook may run. Neither YOLO nor `approvals.mode` has a say: those are about the agent's commands. */
export const approveHook = Effect.fnUntraced(function* (hook: Hook): Effect.fn.Return<boolean, never, HookServices> {
  const { profile, resolution } = yield* ProfileConfig
  const host = yield* HookHost
  if (hook.isManaged || acceptsAll(yield* resolution) || (yield* host.isListed(profile, hook))) return true
  const { warn } = yield* Notices
  const { ask } = yield* Approver
  const { id } = yield* Session
  const grants = yield* Grants
  const name = `${hook.event} hook \`${hook.command}\``
  const [allowed, refused] = [`allowed ${name}`, `refused ${name}`]
  const earlier = yield* grants.of(id, profile.name)
  if (earlier.has(allowed)) return true
  const answer = ask === undefined || earlier.has(refused) ? undefined : yield* askAbout(ask, hook)
  const keep = grants.add(id, profile.name, [allowed])
  if (answer === "session") yield* keep
  else if (answer === "always")
    yield* Effect.catchAll(host.list(profile, hook), ({ message }) =>
      Effect.andThen(keep, warn(`The approval holds for this session only. ${message}`))
    )
  else if (answer !== "once") {
    // Otherwise the question would come again at every tool call.
    if (answer !== undefined) yield* grants.add(id, profile.name, [refused])
    yield* warn(
      `The ${name} is not approved, so it does not run. Approve it in a new \`${commandFor(profile.name)} chat\`, or set hooks_auto_accept.`
    )
    return false
  }
  return true
})
