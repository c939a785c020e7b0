/** The sandbox of a preview. It is the same on every backend, and has none of what the settings grant. */
import * as Either from "effect/Either"
import { isPinned } from "../../config/resolve.js"
import { variableText } from "../../config/secrets/variables.js"
import type { PolicyInput } from "../../terminal/PolicyInput.js"
import type { BubblewrapSpec } from "../bubblewrap/BubblewrapSpec.js"
import { bubblewrapSpec } from "../bubblewrap/BubblewrapSpec.js"
import { chosenBackend } from "../kinds.js"
import type { SandboxSpec } from "../SandboxSpec.js"
import { PreviewUnavailable } from "./Preview.js"

export interface PreviewSpec {
  readonly sandbox: BubblewrapSpec
  /** Where a container has the project. The preview has it there too, and of the host only the system's folders. */
  readonly projectAt: string | undefined
  /** The profile's harmless variables, such as PATH. */
  readonly variables: ReadonlyMap<string, string>
}

const harmless = /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_[A-Z]+|TERM|TZ)$/

/** `cwd` is where the command would run. It chooses the project where the backend has none. */
export const previewSpec = (
  input: PolicyInput,
  configured: SandboxSpec,
  cwd: string
): Either.Either<PreviewSpec, PreviewUnavailable> => {
  const { resolution } = input
  const backend = chosenBackend(input)
  const name = resolution.settings["terminal.backend"]
  const project = "project" in configured ? configured.project?.directory : undefined
  const projectAt = backend.runsOn === "own files" ? backend.projectAt : undefined
  const isMounted = backend
    .mounts?.(configured)
    .some(({ source, target }) => source === project && target === projectAt)
  if (backend.runsOn === "own files" && isMounted !== true) {
    const reason = `the files of the ${name} backend are not a project on this machine. To preview one that is, use the local or bubblewrap backend.`
    return Either.left(new PreviewUnavailable({ reason }))
  }
  if (projectAt !== undefined && isPinned(resolution, "terminal.backend")) {
    const reason = `a preview runs in bubblewrap, and your administrator pins terminal.backend to ${name}.`
    return Either.left(new PreviewUnavailable({ reason }))
  }
  const { proxied: _, ...usual } = bubblewrapSpec(input)
  const variables = new Map(
    [...resolution.variables.keys()]
      .filter((each) => harmless.test(each))
      .map((each) => [each, variableText(resolution.variables, each) ?? ""])
  )
  return Either.right({
    sandbox: {
      ...usual,
      project: { ...usual.project, directory: project ?? cwd, secretFiles: [] },
      network: false,
      writable: []
    },
    projectAt,
    variables: projectAt === undefined ? variables : variables.set("HOME", "/root")
  })
}
