import { resolvePath } from "../text/paths.js"
import type { Agent } from "./Agent.js"
import { agents } from "./Agent.js"
import type { AgentDisk } from "./AgentView.js"
import { guardedAgents } from "./kinds.js"
import { agentRuns } from "./runs.js"
import type { Machine } from "./settingsFiles.js"

/** Those whose program is on the PATH, or whose folder exists. Nothing is started. */
export const installedAgents = (machine: Machine, { exists }: Pick<AgentDisk, "exists">): Array<Agent> => {
  const { environment } = machine
  const directories = (environment.PATH ?? "").split(":").filter((directory) => directory.startsWith("/"))
  return agents.filter((agent) => {
    const { programs, folders } = agentRuns[agent]
    const traces = guardedAgents[agent].traces?.(environment) ?? { programs, folder: folders[0]?.path(environment) }
    return (
      (traces.folder !== undefined && exists(resolvePath(traces.folder, machine))) ||
      traces.programs.some((program) => directories.some((directory) => exists(`${directory}/${program}`)))
    )
  })
}
