/** Starts an MCP server as the one job of a session of its own, in which nobody can be asked. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import * as Runtime from "effect/Runtime"
import { serverCommand } from "../../domain/mcp/lastWords.js"
import type { SandboxedServer } from "../../domain/mcp/ServerSpec.js"
import { serverPolicy, withPlaceholders } from "../../domain/mcp/serverPolicy.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import type { ServerStart } from "../../services/mcp/ToolServers.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { startAdmitted } from "../terminal/jobs.js"
import type { CommandServices } from "../terminal/runCommand.js"
import { unjudged } from "../terminal/runCommand.js"
import { endSession, withSession } from "../terminal/withSession.js"

let starts = 0

export const sandboxedServer = Effect.fnUntraced(function* (
  name: string,
  server: SandboxedServer
): Effect.fn.Return<ServerStart, PolicyUnavailable, CommandServices> {
  const [scope, { surface }] = [yield* TerminalScope, yield* Session]
  const run = Runtime.runPromise(yield* Effect.interruptible(Effect.runtime<CommandServices>()))
  const policy = Effect.flatMap(scope.policy, (now) => serverPolicy(now, name, server))
  const current = yield* policy
  const { sandbox, environment } = current
  const command = serverCommand(server.argv.map((word) => withPlaceholders(word, current)))
  return {
    key: JSON.stringify([sandbox, Array.from(environment, ([variable, value]) => [variable, Redacted.value(value)])]),
    start: async (output) => {
      const id = `mcp:${name}:${++starts}`
      const close = (): Promise<void> => run(endSession(id))
      // Not the project, whose code `npx` and `python -m` would load.
      const options = { directory: server.cwd ?? "/", output: (chunk: Uint8Array) => Effect.sync(() => output(chunk)) }
      const started = await startAdmitted(command, options, unjudged).pipe(
        withSession({ id, surface }),
        Effect.provideService(TerminalScope, { ...scope, policy }),
        Effect.either,
        run
      )
      if (Either.isLeft(started)) return close().then(() => Promise.reject(new Error(started.left.message)))
      const job = started.right
      return {
        write: (data) => run(job.write(data)),
        closeInput: () => run(job.closeInput),
        ended: run(job.ended),
        close
      }
    }
  }
})
