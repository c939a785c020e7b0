/** Which variables a previewed command gets. */
import { classify } from "../../config/secrets/classify.js"
import type { Exports } from "../../terminal/ShellState.js"
import { unattended } from "../childEnvironment.js"
import type { PreviewSpec } from "./PreviewSpec.js"

export interface RealVariables {
  /** What the real command would have. */
  readonly exports: Exports
  /** Those that it has by a grant. */
  readonly granted: ReadonlyArray<string>
  readonly redact: (text: string) => string
}

export interface PreviewVariables {
  readonly given: Exports
  /** Those that the command names, and does not get. */
  readonly withheld: ReadonlyArray<string>
}

/** The home is read-only, and compilers fail without a cache. */
const cache = ["XDG_CACHE_HOME", "/tmp/.cache"] as const

/** Without its variable, `rm -r "$OUT"` would be another command. So it gets those that it names, unless they are secret. */
export const previewVariables = (
  command: string,
  { variables, projectAt }: PreviewSpec,
  { exports, granted, redact }: RealVariables
): PreviewVariables => {
  const given = new Map([...variables, ...unattended, cache])
  const named = Array.from(command.matchAll(/\$\{?[#!]?([A-Za-z_]\w*)/g), ([, name = ""]) => name)
  // A session may have activated a virtual environment. A container's PATH means nothing here.
  const wanted = new Set([...named.filter((name) => !given.has(name)), ...(projectAt === undefined ? ["PATH"] : [])])
  const withheld: Array<string> = []
  for (const name of wanted) {
    const value = exports.get(name)
    if (value === undefined) continue
    if (!granted.includes(name) && classify(name, value) === "plain" && redact(value) === value) given.set(name, value)
    else if (!given.has(name)) withheld.push(name)
  }
  return { given, withheld }
}
