import * as Effect from "effect/Effect"
import type { Check } from "../../domain/config/Check.js"
import type { Agent } from "../../domain/guard/Agent.js"
import { agentNames, agents, isAgent } from "../../domain/guard/Agent.js"
import { closest, didYouMean } from "../../domain/text/closest.js"
import type { Launch } from "../../services/Launch.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, operand, optionalOperand, toggle, valued } from "../core/CliCommand.js"
import { UsageError } from "../core/UsageError.js"

const setUp = Effect.promise(() => import("./setUp.js"))

const choices = `${agents.slice(0, -1).join(", ")} or ${agents.at(-1)}`

/** For the help and the completions. The executable hands these words to `hookMain.ts`, and never to the parser. */
const hook = (agent: Agent): CliCommand =>
  defineCommand(
    {
      sandbox: valued("sandbox", "DIR", "Deny the agent's own shell tool in this project. May be repeated."),
      timeout: valued(
        "timeout",
        "SECONDS",
        "Block a call that is not judged by then. Keep it below the agent's own. Default: 20."
      )
    },
    {
      name: agent,
      summary: `Be ${agentNames[agent]}'s pre-tool hook: its JSON on stdin, a verdict on stdout.`,
      details: "A call that cannot be judged is blocked, with exit status 2.",
      examples: [`hermes guard ${agent} < call.json`],
      run: () => new UsageError({ message: `Run it as \`hermes guard ${agent}\`.` })
    }
  )

const noSuchAgent = (word: string): UsageError =>
  new UsageError({ message: `AGENT must be ${choices}.${didYouMean(closest(word, agents))}` })

const status: CliCommand = defineCommand(
  { json, agent: optionalOperand("AGENT") },
  {
    name: "status",
    summary: "Say whether each installed hook runs in this folder, and list the --sandbox projects.",
    details: "The exit status is 1 if an agent would not run its hook, or if AGENT has none.",
    examples: ["hermes guard status", "hermes guard status gemini --json"],
    run: ({ agent, json }) =>
      agent === undefined || isAgent(agent)
        ? Effect.flatMap(setUp, ({ showStatus }) => showStatus(agent, json))
        : noSuchAgent(agent)
  }
)

const setUpCommand = (
  name: "install" | "uninstall",
  sandboxHelp: string,
  text: Pick<CliCommand, "summary" | "examples">
): CliCommand =>
  defineCommand(
    {
      dryRun: toggle("dry-run", "Show the changes, and make none."),
      system: toggle("system", "Use the agent's administrator-level settings."),
      sandbox: toggle("sandbox", sandboxHelp),
      agent: operand("AGENT")
    },
    {
      ...text,
      name,
      details: `AGENT is ${choices}. All else in its settings stays as it is.`,
      run: ({ agent, ...flags }) =>
        isAgent(agent)
          ? Effect.flatMap(setUp, ({ changeHook }) => changeHook(name, { agent, ...flags }))
          : noSuchAgent(agent)
    }
  )

export const guard: CliCommand = defineCommand(
  {},
  {
    name: "guard",
    summary: "Put another agent's commands and file tools under this policy.",
    examples: ["hermes guard install claude", "hermes guard install codex --sandbox", "hermes guard status"],
    subcommands: [
      setUpCommand("install", "Also register the MCP server for this project, and turn the agent's shell away in it.", {
        summary: "Add the hook to an agent's settings.",
        examples: ["hermes -p work guard install claude --dry-run", "sudo hermes guard install cursor --system"]
      }),
      setUpCommand("uninstall", "Take back only what `install --sandbox` did for this project.", {
        summary: "Take back what `install` added.",
        examples: ["hermes guard uninstall gemini"]
      }),
      status,
      ...agents.map(hook)
    ],
    run: () => new UsageError({ message: `Name install, uninstall, status, ${choices}. See \`hermes guard --help\`.` })
  }
)

/** Adds a line for each installed hook to what `doctor` found. */
export const withHookChecks = <A extends { readonly checks: ReadonlyArray<Check> }>(
  diagnosis: A
): Effect.Effect<A, never, Launch> =>
  Effect.map(
    Effect.flatMap(setUp, ({ hookChecks }) => hookChecks),
    (found) => ({ ...diagnosis, checks: [...diagnosis.checks, ...found] })
  )
