import type { Agent } from "../../domain/guard/Agent.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, repeated, valued } from "../core/CliCommand.js"
import { UsageError } from "../core/UsageError.js"

export const hookFlags = {
  sandbox: repeated("sandbox", "DIR", "Deny the agent's own shell tool in this project. May be repeated."),
  timeout: valued(
    "timeout",
    "SECONDS",
    "Block a call that is not judged by then. Keep it below the agent's own. Default: 20."
  )
}

/** `hookMain.ts` runs it, before the rest of the command line is loaded. */
export const hookCommand = (agent: Agent, title: string = agent): CliCommand =>
  defineCommand(hookFlags, {
    name: agent,
    summary: `Be ${title}'s pre-tool hook: its JSON on stdin, a verdict on stdout.`,
    details: "A call that cannot be judged is blocked, with exit status 2.",
    examples: [`hermes guard ${agent} < call.json`],
    run: () => new UsageError({ message: `Run it as \`hermes guard ${agent}\`.` })
  })
