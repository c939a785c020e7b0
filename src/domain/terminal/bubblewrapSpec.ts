import { variableText } from "../config/secrets/variables.js"
import type { BubblewrapSpec } from "../sandbox/BubblewrapSpec.js"
import { resolvePath } from "../sandbox/paths.js"
import type { PolicyInput } from "./PolicyInput.js"
import { hostCwd, hostPath } from "./PolicyInput.js"
import { projectSpec } from "./projectSpec.js"

const isRelative = (path: string): boolean => !/^(\/|~(\/|$))/.test(path)

export const bubblewrapSpec = (input: PolicyInput): BubblewrapSpec => {
  const { settings, variables } = input.resolution
  const project = projectSpec(input, hostCwd(input))
  const writableKey = "terminal.bubblewrap_writable_paths"
  return {
    backend: "bubblewrap",
    project,
    network: settings["terminal.bubblewrap_network"],
    home: variableText(variables, "HOME") ?? input.host.home,
    path: variableText(variables, "PATH") ?? "",
    writable: settings[writableKey].map((path) => (isRelative(path) ? path : hostPath(input, writableKey, path))),
    // The list holds the entries of all layers, so `~` stands for every home that it may have meant.
    hidden: settings["terminal.bubblewrap_hidden_paths"].flatMap((path) =>
      isRelative(path) ? path : project.homes.map((home) => resolvePath(path, { cwd: "/", home }))
    ),
    pidsLimit: Math.ceil(settings["terminal.bubblewrap_pids_limit"]),
    sockets: ["SSH_AUTH_SOCK", "DOCKER_HOST", "CONTAINER_HOST"]
      .map((name) => variableText(variables, name)?.replace(/^unix:\/\//, "") ?? "")
      .filter((path) => path.startsWith("/"))
  }
}
