/** Whether an installed hook runs, as `guard status` and `doctor` report it. */
import type { Check } from "../config/Check.js"
import type { Agent } from "./Agent.js"
import { agentNames } from "./Agent.js"

interface Report {
  readonly status: Check["status"]
  /** Whole sentences: the cause, and then the fix. */
  readonly problems: ReadonlyArray<string>
}

/** A project of `install --sandbox`. */
export interface SandboxStatus extends Report {
  readonly project: string
  /** Absent where the server follows a pin, or is missing. */
  readonly backend: string | null
}

export interface HookStatus extends Report {
  readonly agent: Agent
  readonly scope: "user" | "system"
  readonly file: string
  /** Whether the agent, started in this folder, would get its verdicts. */
  readonly runs: boolean
  readonly sandboxed: ReadonlyArray<SandboxStatus>
}

const describeProject = (agent: Agent, { project, backend, problems }: SandboxStatus): string =>
  problems.length > 0
    ? `${agentNames[agent]}'s --sandbox project ${project}: ${problems.join(" ")}`
    : `${agentNames[agent]}'s commands in ${project} run on the ${backend ?? "pinned"} backend.`

export const asChecks = ({ agent, file, runs, status, problems, sandboxed }: HookStatus): Array<Check> => {
  const state = runs ? "runs and answers: it passes a harmless command, and blocks a destructive one." : "does not run."
  return [
    { area: "guard", status, message: [`${agentNames[agent]}'s hook in ${file} ${state}`, ...problems].join(" ") },
    ...sandboxed.map((each): Check => ({ area: "guard", status: each.status, message: describeProject(agent, each) }))
  ]
}
