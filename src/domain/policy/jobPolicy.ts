/** Where a scheduled job works, on a backend that makes one directory of the host writable. */

import * as Either from "effect/Either"
import { backendKind } from "../sandbox/kinds.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import type { PolicyUnavailable } from "../terminal/PolicyUnavailable.js"
import { isInside, resolvePath } from "../text/paths.js"
import type { TerminalPolicy } from "./TerminalPolicy.js"

type Result = Either.Either<TerminalPolicy, PolicyUnavailable>

export const projectOf = ({ sandbox }: Pick<TerminalPolicy, "sandbox">): string | undefined =>
  "project" in sandbox ? sandbox.project?.directory : undefined

/**
 * A job's project is its `workdir`, else `terminal.cwd`, else the profile's workspace, whichever process runs it. A
 * `workdir` inside the last two only moves the session: a command may have put a link there.
 */
export const jobPolicy = (
  input: PolicyInput,
  workdir: string | undefined,
  build: (input: PolicyInput) => Result
): Result => {
  const { resolution, host } = input
  const asService = { ...input, host: { ...host, isService: true } }
  return Either.flatMap(build(asService), (usual) => {
    if (workdir === undefined) return Either.right(usual)
    const project = projectOf(usual)
    const { projectAt } = backendKind(usual.backend)
    if (project === undefined || (projectAt && isInside(workdir, projectAt)))
      return Either.right({ ...usual, cwd: workdir })
    const path = resolvePath(workdir, host)
    if (isInside(path, project))
      return Either.right({ ...usual, cwd: (projectAt ?? project) + path.slice(project.length) })
    const settings = { ...resolution.settings, "terminal.cwd": path }
    return build({ ...asService, resolution: { ...resolution, settings } })
  })
}

/** Whether a job with that `workdir` could write more than jobs, or the session that has this policy, already can. */
export const widensReach = (policy: TerminalPolicy, workdir: string | undefined): boolean => {
  const projectFor = (directory: string | undefined): string | undefined =>
    Either.getOrUndefined(Either.map(policy.forJob(directory), projectOf))
  return ![projectFor(undefined), projectOf(policy)].includes(projectFor(workdir))
}
