import * as Either from "effect/Either"
import { variableText } from "../../config/secrets/variables.js"
import { hostCwd, hostPath, workingDirectory } from "../../terminal/PolicyInput.js"
import type { BackendKind } from "../BackendKind.js"
import { homeVariables } from "./commandHome.js"

export interface LocalSpec {
  readonly backend: "local"
  /** Where to look for bash. */
  readonly path: string
}

export const local: BackendKind<LocalSpec> = {
  spec: ({ resolution }) => Either.right({ backend: "local", path: variableText(resolution.variables, "PATH") ?? "" }),
  describe: () => "this machine, with no sandbox",
  runsOn: "host",
  contains: () => false,
  directory: (input) => hostCwd(input, workingDirectory(input)),
  variables: (input) => {
    const temp = input.resolution.settings["terminal.temp_dir"]
    const fixed = {
      HERMES_HOME: input.profile.directory,
      ...(temp ? { TMPDIR: hostPath(input, "terminal.temp_dir", temp) } : {}),
      ...homeVariables(input)
    }
    return { fixed, forwarded: [], isFirm: () => true }
  },
  networkKey: undefined,
  headline: [],
  openKeys: []
}
