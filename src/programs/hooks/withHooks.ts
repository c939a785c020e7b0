/** Runs the profile's shell hooks around one tool call. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { describeProblem } from "../../domain/config/files/Problem.js"
import type { Hook, HookEvent } from "../../domain/hooks/Hook.js"
import { argvOf, hookEnvironment, hooksOf, matches } from "../../domain/hooks/Hook.js"
import { approvalsFor, hookAction } from "../../domain/hooks/question.js"
import type { HookQuestion, HookReply } from "../../domain/hooks/reply.js"
import { readReply } from "../../domain/hooks/reply.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { HookHost } from "../../services/hooks/HookHost.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { admit, ran } from "../approvals/makeGate.js"
import type { ToolResult, ToolServices } from "../tools/Tool.js"
import { forModel } from "../tools/Tool.js"
import type { HookServices } from "./approveHook.js"
import { approveHook } from "./approveHook.js"

type Hooked<A> = Effect.Effect<A, never, HookServices | ToolServices>

const hooksFor = (event: HookEvent, tool: string): Hooked<Array<Hook>> =>
  Effect.gen(function* () {
    const { hooks, problems } = hooksOf(yield* (yield* ProfileConfig).resolution, event)
    for (const problem of problems) yield* (yield* Notices).warn(describeProblem(problem))
    return hooks.filter((hook) => matches(hook, tool))
  })

/** Law 4: under a broken policy nothing starts, and the call that a hook was to check is not made unchecked. */
const brokenPolicy: Hooked<HookReply | undefined> = Effect.flatMap(TerminalScope, ({ policy }) =>
  Effect.match(policy, { onFailure: ({ message }) => ({ block: message }), onSuccess: () => undefined })
)

const fire = (hook: Hook, tool: string, input: unknown, extra: object): Hooked<HookReply> =>
  Effect.gen(function* () {
    const before = yield* brokenPolicy
    if (before !== undefined) return before
    const config = yield* ProfileConfig
    const resolution = yield* config.resolution
    const { redact } = resolution
    if (redact(hook.command) !== hook.command) return { failure: "has a secret in its command, and was not started" }
    if (!(yield* approveHook(hook)))
      return hook.failsClosed && hook.event === "pre_tool_call" ? { failure: "is not approved" } : {}
    // The question may have been open for minutes.
    const after = yield* brokenPolicy
    if (after !== undefined) return after
    const { cwd, home } = (yield* Launch).host
    const { id } = yield* Session
    const payload = {
      hook_event_name: hook.event,
      tool_name: tool,
      tool_input: Predicate.isRecord(input) ? input : null,
      session_id: typeof id === "string" ? id : "",
      cwd,
      profile: config.profile.name,
      extra
    }
    const ending = yield* (yield* HookHost).run({
      argv: argvOf(hook, home),
      cwd,
      environment: hookEnvironment(resolution, config.profile.directory),
      input: `${JSON.stringify(payload, (_, value: unknown) => (typeof value === "string" ? redact(value) : value))}\n`,
      timeoutSeconds: hook.timeoutSeconds
    })
    return readReply(ending)
  })

const describeFailure = ({ event, command }: Hook, failure: string): Hooked<string> =>
  Effect.tap(forModel(`The ${event} hook \`${command}\` ${failure}.`), (text) =>
    Effect.flatMap(Notices, ({ warn }) => warn(text))
  )

/** Why the call is refused, if it is. The answer is recorded like any other. */
const refusalOf = (hook: Hook, question: HookQuestion, tool: string, input: unknown): Hooked<string | undefined> =>
  Effect.gen(function* () {
    const policy = Effect.map((yield* TerminalScope).policy, (now) => ({
      ...now,
      approvals: approvalsFor(hook, now.approvals)
    }))
    const close = yield* admit(hookAction(tool, input, question), policy)
    yield* close(ran)
    return undefined
  }).pipe(Effect.catchAll(({ message }) => forModel(message)))

/** Changed arguments go to `call` like the model's own, so the policy judges what is run. */
export const withHooks = (
  tool: string,
  given: unknown,
  call: (input: unknown) => Effect.Effect<ToolResult, never, ToolServices>
): Hooked<ToolResult> =>
  Effect.gen(function* () {
    let input = given
    const questions: Array<readonly [Hook, HookQuestion]> = []
    for (const hook of yield* hooksFor("pre_tool_call", tool)) {
      const { block, changes, failure, question } = yield* fire(hook, tool, input, {})
      if (block !== undefined) return { error: yield* forModel(block) }
      if (failure !== undefined) {
        const text = yield* describeFailure(hook, failure)
        if (hook.failsClosed) return { error: `${text} It fails closed, so nothing was done.` }
      }
      if (changes !== undefined) input = { ...(Predicate.isRecord(input) ? input : {}), ...changes }
      if (question !== undefined) questions.push([hook, question])
    }
    // Last, so that the person sees the arguments that are used, and is not asked about a call that is blocked.
    for (const [hook, question] of questions) {
      const error = yield* refusalOf(hook, question, tool, input)
      if (error !== undefined) return { error }
    }
    const startedAt = Date.now()
    const result = yield* call(input)
    const duration_ms = Date.now() - startedAt
    for (const hook of yield* hooksFor("post_tool_call", tool)) {
      const { failure } = yield* fire(hook, tool, input, { result: JSON.stringify(result), duration_ms })
      if (failure !== undefined) yield* describeFailure(hook, failure)
    }
    return result
  })
