import * as Effect from "effect/Effect"
import type { Check } from "../../domain/config/Check.js"
import { agentNames, agents, isAgent } from "../../domain/guard/Agent.js"
import { closest, didYouMean } from "../../domain/text/closest.js"
import type { Launch } from "../../services/Launch.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, optionalOperand, toggle } from "../core/CliCommand.js"
import { UsageError } from "../core/UsageError.js"
import { hookCommand } from "./hookCommand.js"

const setUp = Effect.promise(() => import("./setUp.js"))

const choices = `${agents.slice(0, -1).join(", ")} or ${agents.at(-1)}`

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
  text: Pick<CliCommand, "summary" | "examples">,
  without: string
): CliCommand =>
  defineCommand(
    {
      dryRun: toggle("dry-run", "Show the changes, and make none."),
      system: toggle("system", "Use the agent's administrator-level settings."),
      sandbox: toggle("sandbox", sandboxHelp),
      agent: optionalOperand("AGENT")
    },
    {
      ...text,
      name,
      details: `AGENT is ${choices}. Its other settings are preserved. ${without}`,
      run: ({ agent, ...flags }) =>
        agent === undefined || isAgent(agent)
          ? Effect.flatMap(setUp, ({ changeHooks }) => changeHooks(name, agent, flags))
          : noSuchAgent(agent)
    }
  )

export const guard: CliCommand = defineCommand(
  {},
  {
    name: "guard",
    summary: "Put another agent's commands and file tools under this policy.",
    examples: ["hermes guard install", "hermes guard install codex --sandbox", "hermes guard status"],
    subcommands: [
      setUpCommand(
        "install",
        "Also register the MCP server for this project, and deny the agent's built-in shell tool there.",
        {
          summary: "Add the hook to an agent's settings.",
          examples: ["hermes -p work guard install claude --dry-run", "sudo hermes guard install cursor --system"]
        },
        "Without AGENT, it guards every agent that is installed."
      ),
      setUpCommand(
        "uninstall",
        "Remove only what `install --sandbox` did for this project.",
        {
          summary: "Remove what `install` added.",
          examples: ["hermes guard uninstall gemini"]
        },
        "Without AGENT, it removes every installed hook."
      ),
      status,
      ...agents.map((agent) => hookCommand(agent, agentNames[agent]))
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
