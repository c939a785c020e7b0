/** A call of git, with the arguments after its verb read by that verb's own syntax. */
import type { Call } from "../Fact.js"
import type { Options } from "./options.js"
import { byName, parseOptions } from "./options.js"

export interface GitCall {
  /** Git's own flags, before the verb. */
  readonly globals: Options
  readonly verb: string
  readonly flags: Options
  /** Those before a `--`, and those after it. */
  readonly operands: ReadonlyArray<string>
  readonly paths: ReadonlyArray<string>
}

const valuedFlags = byName({
  checkout: "-b -B --orphan --conflict --pathspec-from-file",
  switch: "-c -C --create --force-create --orphan --conflict",
  restore: "-s --source --conflict --pathspec-from-file",
  reset: "--pathspec-from-file",
  clean: "-e --exclude"
})

export const gitCall = ({ args }: Call): GitCall => {
  const globals = parseOptions(args, { valued: "-C -c --git-dir --work-tree --namespace --config-env", stop: 0 })
  const [verb = "", ...rest] = globals.operands
  const flags = parseOptions(rest, { valued: valuedFlags(verb) ?? "", abbreviated: true })
  const dashes = rest.includes("--") ? rest.indexOf("--") : rest.length
  const before = flags.places.filter((at) => at < dashes).length
  return { globals, verb, flags, operands: flags.operands.slice(0, before), paths: flags.operands.slice(before) }
}
