/** Which file holds an agent's hook. */

import { systemDirectories } from "../host/agentSettingsPlaces.js"
import { resolvePath } from "../text/paths.js"
import type { Agent } from "./Agent.js"
import { guardedAgents } from "./kinds.js"

export interface Machine {
  readonly cwd: string
  readonly home: string
  readonly isMac: boolean
  readonly environment: Readonly<Record<string, string>>
}

export const userHookFile = (agent: Agent, machine: Machine): string =>
  resolvePath(guardedAgents[agent].userFile(machine.environment), machine)

/** `HERMES_SYSTEM_ROOT` stands for `/`, as when an image or a package is built. */
export const systemPath = (path: string, machine: Machine): string =>
  resolvePath((machine.environment.HERMES_SYSTEM_ROOT ?? "") + resolvePath(path, machine), machine)

export const systemHookFile = (agent: Agent, machine: Machine): string => {
  const { name, variable } = guardedAgents[agent].systemFile
  const usual = `${systemDirectories[agent][machine.isMac ? "darwin" : "linux"]}/${name}`
  return systemPath((variable && machine.environment[variable]) || usual, machine)
}

export const beside = (file: string, name: string): string => `${file.slice(0, file.lastIndexOf("/"))}/${name}`
