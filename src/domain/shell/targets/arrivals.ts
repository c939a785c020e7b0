/** Where a line puts things that a survey of the disk, taken before it runs, would not see there. */
import { marks } from "../../text/marks.js"
import { gitCall } from "../commands/gitCall.js"
import { has } from "../commands/options.js"
import type { Call, FileUse } from "../Fact.js"
import { absolute } from "../places.js"

export interface Arrival {
  /** It may be a glob, or unknown. */
  readonly path: string
  readonly call: Call | undefined
  /** Otherwise what arrives has left its old place. */
  readonly isLink: boolean
}

const links = (call: Call | undefined): boolean =>
  call?.program === "ln" || (call?.program === "cp" && has(call.options, "-s --symbolic-link -l --link"))

const compressor = /^(p?[ig]gz|gzip|gunzip|bzip2|bunzip2|(un)?(xz|lzma)|lzip|(un)?compress|zstd|unzstd)$/

/** A compressor removes its input, and writes beside it under a name with one extension more or less. */
const compressedBy = ({ program, options }: Call): Array<string> => {
  const keeps = program.endsWith("zstd") ? !has(options, "--rm") : has(options, "-c -k -l -t --stdout --keep")
  const isInverse = /^[bg]?un/.test(program) || has(options, "-d --decompress")
  const suffix = has(options, "-S --suffix") ? marks.star : `.${marks.star}`
  return (keeps ? [] : options.operands).map((path) =>
    isInverse ? path.replace(/\.t[gbx]z2?$/, ".tar.gz").replace(/\.[^./]*$/, "") : path + suffix
  )
}

const movedByGit = (call: Call): ReadonlyArray<string> => {
  const { globals, verb, operands, paths } = gitCall(call)
  if (verb !== "mv" && !(verb === "worktree" && operands[0] === "move")) return []
  return globals.flags.length > 0 ? [marks.plainText] : [...operands, ...paths].slice(-1)
}

/** Those that its uses of files do not name. */
const newNamesOf = (call: Call): ReadonlyArray<string> => {
  if (call.program === "git") return movedByGit(call)
  if (/^((file-|p)?rename(\.ul)?|mmv)$/.test(call.program)) return [marks.plainText]
  return compressor.test(call.program) ? compressedBy(call) : []
}

export const arrivalsOf = (calls: ReadonlyArray<Call>, changed: ReadonlyArray<FileUse>): Array<Arrival> => {
  const movers = new Set(changed.flatMap(({ action, call }) => (action === "move" || links(call) ? [call] : [])))
  return [
    ...changed.flatMap(({ action, call, path }) =>
      action === "write" && movers.has(call) ? { path, call, isLink: links(call) } : []
    ),
    ...calls.flatMap((call) =>
      newNamesOf(call).map((name) => ({ path: absolute(name, call.cwd), call, isLink: false }))
    )
  ]
}
