/** Which directories of the host decide whose project rules apply. */
import * as Either from "effect/Either"
import { chosenBackend, sandboxSpec } from "../sandbox/kinds.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { defaultProject, hostCwd, workingDirectory } from "../terminal/PolicyInput.js"
import { isInside } from "../text/paths.js"

export interface ProjectDirectories {
  /** Where sessions start. Its rules hold wherever a command goes from there. */
  readonly start: string
  /** Where a directory of the sandbox is on the host, if it is there at all. */
  readonly onHost: (directory: string) => string | undefined
}

export const projectDirectories = (input: PolicyInput): ProjectDirectories => {
  const { runsOn, projectAt } = chosenBackend(input)
  if (runsOn === "host") return { start: hostCwd(input, workingDirectory(input)), onHost: (directory) => directory }
  if (runsOn !== "own files") return { start: hostCwd(input), onHost: (directory) => directory }
  const spec = Either.getOrUndefined(sandboxSpec(input))
  const mounted = spec !== undefined && "project" in spec ? spec.project?.directory : undefined
  return {
    start: mounted ?? defaultProject(input),
    onHost: (directory) =>
      mounted !== undefined && projectAt !== undefined && isInside(directory, projectAt)
        ? mounted + directory.slice(projectAt.length)
        : undefined
  }
}
