/** The tools table for an MCP server. Each call enters the profile anew, so a change of policy counts at once. */
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import manifest from "../../../package.json" with { type: "json" }
import type { Answer, ApprovalRequest } from "../../domain/approvals/Approval.js"
import { redactCommand } from "../../domain/config/secrets/redact.js"
import { visible } from "../../domain/text/visible.js"
import type { Call, Connection, Handlers, ToolListing } from "../../layers/mcp/Handlers.js"
import type { Hermes } from "../../layers/Node.js"
import { callWithHooks, inputSchemaOf, tools, usableTools } from "../../programs/agent/tools.js"
import { sentContent } from "../../programs/mcp/sentContent.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { describeTerminal } from "../../programs/terminal/describeTerminal.js"
import { endEverywhere, withSession } from "../../programs/terminal/withSession.js"
import type { Tool } from "../../programs/tools/Tool.js"
import type { Ask } from "../../services/approvals/Approver.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"

const toListing = (tool: Tool): ToolListing => {
  const { name, title, description, effect } = tool
  return { name, title, description, effect, inputSchema: inputSchemaOf(tool) }
}

const longestShown = 4000

/** Of a long command, the risky parts are what must not be left out. */
const shown = ({ command, concerns }: ApprovalRequest, hide: (text: string) => string): string => {
  if (command.length <= longestShown) return hide(command)
  const parts = concerns.slice(0, 8).map(({ start, end }) => hide(command.slice(start, end)).slice(0, 1000))
  return [`${hide(command).slice(0, 500)}…`, `(${command.length} characters in all. The risky parts:)`, ...parts].join(
    "\n"
  )
}

const describe = (request: ApprovalRequest, redact: (text: string) => string): string =>
  [
    `Allow this on the ${request.backend} backend, in ${visible(redact(request.cwd))}?`,
    "",
    ...shown(request, (text) => redactCommand(redact(text)))
      .split("\n")
      .map((line) => `    ${visible(line)}`),
    "",
    ...new Set(request.concerns.map(({ key, reason }) => `${key}: ${reason}`))
  ].join("\n")

const approverFor =
  (ask: NonNullable<Call["ask"]>, redact: Effect.Effect<(text: string) => string>): Ask =>
  (request) =>
    Effect.gen(function* () {
      const question = { message: describe(request, yield* redact), choices: request.choices }
      return ((yield* Effect.promise((signal) => ask(question, signal))) as Answer | undefined) ?? "deny"
    })

const aborted = (signal: AbortSignal): Effect.Effect<never> =>
  Effect.async((resume) => {
    const interrupt = (): void => resume(Effect.interrupt)
    if (signal.aborted) interrupt()
    else signal.addEventListener("abort", interrupt, { once: true })
  })

export const makeHandlers: Effect.Effect<Handlers, never, Hermes | Scope.Scope> = Effect.map(
  FiberSet.makeRuntimePromise<Hermes>(),
  (run): Handlers => {
    const connect = async (): Promise<Connection> => {
      const id = `mcp-${crypto.randomUUID()}`
      const hint = await run(describeTerminal.pipe(withProfile(), Effect.orElseSucceed(Option.none<string>)))
      return {
        instructions: Option.getOrUndefined(hint),
        listed: () =>
          run(
            usableTools.pipe(
              withSession({ id, surface: "mcp" }),
              withProfile(),
              Effect.orElseSucceed(() => tools),
              Effect.map((usable) => usable.map(toListing))
            )
          ),
        call: ({ name, input, signal, ask }) =>
          Effect.flatMap(ProfileConfig, ({ resolution }) => {
            const approver =
              ask &&
              approverFor(
                ask,
                Effect.map(resolution, ({ redact }) => redact)
              )
            return withSession({ id, surface: "mcp", approver })(callWithHooks(name, input))
          }).pipe(
            withProfile(),
            Effect.catchAll(({ message }) => Effect.succeed({ error: `terminal policy unavailable: ${message}` })),
            (call) => run(Effect.raceFirst(call, aborted(signal)))
          ),
        sent: (path, maxBytes) =>
          run(sentContent(path, maxBytes).pipe(withSession({ id, surface: "mcp" }), withProfile())),
        close: () => run(endEverywhere(id))
      }
    }
    return { version: manifest.version, names: tools.map(({ name }) => name), connect }
  }
)
