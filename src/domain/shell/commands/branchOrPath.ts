import { isExact } from "../../text/marks.js"
import type { Call } from "../Fact.js"
import { absolute } from "../places.js"
import { gitCall } from "./gitCall.js"
import { has, valuesOf } from "./options.js"

/** In `git checkout NAME`, only the disk tells whether that is a branch or a path. This is the path that it would be. */
export const branchOrPath = (call: Call): string | undefined => {
  if (call.program !== "git" || call.remote || !call.args.includes("checkout")) return undefined
  const { globals, verb, flags, operands, paths } = gitCall(call)
  if (verb !== "checkout" || operands.length !== 1 || paths.length > 0) return undefined
  if (has(flags, "-b -B -t --track --orphan --detach")) return undefined
  const path = [...valuesOf(globals, "-C"), ...operands].reduce((from, to) => absolute(to, from), call.cwd)
  return isExact(path) ? path : undefined
}
