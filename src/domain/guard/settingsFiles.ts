/** Which file holds an agent's hook. */

import { systemDirectories } from "../host/agentSettingsPlaces.js"
import { resolvePath } from "../text/paths.js"
import type { Agent } from "./Agent.js"
import { guardedAgents } from "./kinds.js"

export interface Machine {
  readonly cwd: string
  readonly home: string
  /** The directory of the profile that `hermes` was started with. */
  readonly profile?: string
  readonly isMac: boolean
  readonly environment: Readonly<Record<string, string>>
}

export const userHookFile = (agent: Agent, machine: Machine): string =>
  resolvePath(guardedAgents[agent].userFile(machine.environment, machine.profile), machine)

/** `HERMES_SYSTEM_ROOT` stands for `/`, as when an image or a package is built. */
export const systemPath = (path: string, machine: Machine): string =>
  resolvePath((machine.environment.HERMES_SYSTEM_ROOT ?? "") + resolvePath(path, machine), machine)

type SystemAgent = keyof typeof systemDirectories

const hasSystemFile = (agent: Agent): agent is SystemAgent => Object.hasOwn(systemDirectories, agent)

export const systemHookFile = (agent: SystemAgent, machine: Machine): string => {
  const { name, variable } = guardedAgents[agent].systemFile ?? {}
  const usual = `${systemDirectories[agent][machine.isMac ? "darwin" : "linux"]}/${name}`
  return systemPath((variable && machine.environment[variable]) || usual, machine)
}

export const beside = (file: string, name: string): string => `${file.slice(0, file.lastIndexOf("/"))}/${name}`

/** The file for the hook. A new file must not hide the hooks of an older one. Some agents have no administrator's file. */
export const hookFile = (
  agent: Agent,
  isSystem: boolean,
  machine: Machine,
  read: (path: string) => string | undefined
): string | undefined => {
  if (isSystem) return hasSystemFile(agent) ? systemHookFile(agent, machine) : undefined
  const usual = userHookFile(agent, machine)
  const others = (guardedAgents[agent].fallbackFiles ?? []).map((name) => beside(usual, name))
  if (others.length === 0 || read(usual) !== undefined) return usual
  return others.find((path) => read(path)?.includes('"hooks"')) ?? usual
}
